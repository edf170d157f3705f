//! Messages on their way to a session. They arrive in order and once each, however often the connection drops.

use std::{collections::VecDeque, future::pending};

use beeuni_api::{
    Client, Problem, RequestId, SessionId,
    sessions::{IDEMPOTENCY_KEY, SendMessage, Session, StartSession},
};
use futures_util::{FutureExt, future::BoxFuture};
use http::HeaderValue;

use crate::{feed::Pauses, http::is_passing};

#[derive(Clone)]
pub enum Recipient {
    Session(SessionId),
    /// The first message starts it.
    New(StartSession),
}

pub struct Outbox {
    client: Client,
    recipient: Recipient,
    pub unsent: VecDeque<String>,
    /// Of the first of them.
    delivery: Option<BoxFuture<'static, Result<Option<Session>, Problem>>>,
}

impl Outbox {
    pub fn new(client: Client, recipient: Recipient) -> Self {
        Self { client, recipient, unsent: VecDeque::new(), delivery: None }
    }

    /// Ends when a message has arrived, with the session if it started one. A refused message stays in `unsent`.
    pub async fn deliver(&mut self) -> Result<Option<Session>, Problem> {
        let Some(text) = self.unsent.front() else { return pending().await };
        let start = || send(self.client.clone(), self.recipient.clone(), text.clone()).boxed();
        let outcome = self.delivery.get_or_insert_with(start).await;
        self.delivery = None;
        let started = outcome?;
        self.unsent.pop_front();
        if let Some(session) = &started {
            self.recipient = Recipient::Session(session.session_id);
        }
        Ok(started)
    }
}

async fn send(client: Client, recipient: Recipient, text: String) -> Result<Option<Session>, Problem> {
    let key = HeaderValue::from_str(RequestId::generate().as_str());
    let client = client.with_header(IDEMPOTENCY_KEY, key.map_err(|error| Problem::internal(error.to_string()))?);
    let mut pauses = Pauses::default();
    loop {
        let sent = match recipient.clone() {
            Recipient::Session(session_id) => {
                client.call(SendMessage { session_id, text: text.clone() }).await.map(|_| None)
            }
            Recipient::New(start) => client.call(StartSession { prompt: Some(text.clone()), ..start }).await.map(Some),
        };
        match sent {
            Err(problem) if is_passing(&problem) => pauses.wait().await,
            outcome => return outcome,
        }
    }
}
