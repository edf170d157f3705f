//! Where all answers come on one stream, gives each to the request that waits for it.

use std::collections::HashMap;

use parking_lot::Mutex;
use tokio::sync::{SetOnce, oneshot};

use crate::{
    exchange::Failure,
    mcp::message::{Fault, Incoming, Outcome, Outgoing},
};

#[derive(Default)]
pub(super) struct Switchboard {
    waiting: Mutex<HashMap<Option<u64>, oneshot::Sender<Outcome>>>,
    /// Why the stream ended.
    pub(super) end: SetOnce<String>,
}

impl Switchboard {
    pub(super) async fn ask(&self, id: Option<u64>, sending: impl Future<Output = Result<(), Fault>>) -> Outcome {
        if let Some(cause) = self.end.get() {
            return Err(Fault::Closed(cause.clone()));
        }
        let (line, answer) = oneshot::channel();
        {
            let mut waiting = self.waiting.lock();
            waiting.retain(|_, line| !line.is_closed());
            waiting.insert(id, line);
        }
        sending.await?;
        tokio::select! {
            biased;
            Ok(outcome) = answer => outcome,
            cause = self.end.wait() => Err(Failure::Unfinished(cause.clone()).into()),
        }
    }

    /// Gives the replies to the server's own requests.
    pub(super) fn deliver(&self, bytes: &[u8]) -> impl Iterator<Item = Outgoing> + use<'_> {
        Incoming::read(bytes).filter_map(|message| match message {
            Incoming::Question { reply } => Some(reply),
            Incoming::Answer { id, outcome } => {
                let _ = self.waiting.lock().remove(&id)?.send(outcome);
                None
            }
        })
    }
}
