//! Wakes those who wait for something to change, so that nobody polls. A signal says only "look again".

use std::{collections::HashMap, sync::Arc};

use parking_lot::Mutex;
use tokio::sync::watch;

#[derive(Clone, Default)]
pub struct Signals(Arc<Mutex<HashMap<String, watch::Sender<()>>>>);

impl Signals {
    /// Subscribe first and read the state second, so that no change falls between the two.
    pub fn subscribe(&self, topic: &str) -> Subscription {
        let receiver = self.0.lock().entry(topic.to_owned()).or_default().subscribe();
        Subscription { signals: self.clone(), topic: topic.to_owned(), receiver: Some(receiver) }
    }

    /// Call it after the change has committed.
    pub fn notify(&self, topic: &str) {
        if let Some(sender) = self.0.lock().get(topic) {
            sender.send_replace(());
        }
    }
}

pub struct Subscription {
    signals: Signals,
    topic: String,
    receiver: Option<watch::Receiver<()>>,
}

impl Subscription {
    /// Returns once the topic has been notified since the last return, or since subscribing.
    pub async fn changed(&mut self) {
        if let Some(receiver) = &mut self.receiver {
            // The sender stays for as long as any receiver does.
            let _ = receiver.changed().await;
        }
    }
}

impl Drop for Subscription {
    fn drop(&mut self) {
        let mut topics = self.signals.0.lock();
        self.receiver = None;
        if topics.get(&self.topic).is_some_and(watch::Sender::is_closed) {
            topics.remove(&self.topic);
        }
    }
}
