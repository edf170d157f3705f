//! Streamable HTTP: a POST for each message, whose reply is the answer, or a stream of events that leads to it.

use std::{sync::OnceLock, time::Duration};

use beeuni_net::Incoming as Body;
use bytes::Bytes;
use futures_util::{FutureExt, future::BoxFuture};
use http::{HeaderMap, HeaderValue, Method, Response};

use super::{
    Endpoint, Link,
    endpoint::has_events,
    frames::{Events, TOO_LARGE},
};
use crate::{
    exchange::{Failure, MAX_REPLY_BYTES, read_whole},
    mcp::message::{Fault, Incoming, Outcome, Outgoing},
};

const SESSION_ID: &str = "mcp-session-id";
const MIN_RESUME_DELAY: Duration = Duration::from_millis(100);
/// How long a stream gets to end once it has answered, which lets its connection be used again.
const LAST_EVENTS: Duration = Duration::from_secs(1);

pub(in crate::mcp) struct Streamable {
    endpoint: Endpoint,
    session_id: OnceLock<HeaderValue>,
}

fn unanswered(how: &str) -> Fault {
    Failure::Unfinished(format!("The server gave no answer: {how}.")).into()
}

impl Streamable {
    pub(in crate::mcp) fn new(endpoint: &Endpoint) -> Self {
        Self { endpoint: endpoint.clone(), session_id: OnceLock::new() }
    }

    fn in_session(&self, mut headers: HeaderMap) -> HeaderMap {
        if let Some(session_id) = self.session_id.get() {
            headers.insert(SESSION_ID, session_id.clone());
        }
        headers
    }

    async fn post(&self, message: Outgoing) -> Result<Response<Body>, Fault> {
        self.endpoint.post(Outgoing { headers: self.in_session(message.headers), ..message }).await
    }

    async fn request(&self, request: Outgoing) -> Outcome {
        let (id, is_handshake, headers) = (request.id, request.is_handshake, request.headers.clone());
        let reply = self.post(request).await?;
        if let Some(session_id) = reply.headers().get(SESSION_ID).filter(|_| is_handshake) {
            self.session_id.get_or_init(|| session_id.clone());
        }
        if has_events(&reply) {
            return self.follow(reply.into_body(), id, headers).await;
        }
        let reply = read_whole(reply, MAX_REPLY_BYTES).await?;
        self.find_answer(reply.body(), id, &headers).await.unwrap_or(Err(Fault::Garbled))
    }

    /// A server may end a stream early, and give the rest to a client that names the last event that it had.
    async fn follow(&self, stream: Body, id: Option<u64>, headers: HeaderMap) -> Outcome {
        let (mut events, mut last_event, mut delay) = (Events::of(stream), None, MIN_RESUME_DELAY);
        loop {
            let how = match events.next().await {
                Ok(Some(event)) => {
                    if let Some(outcome) = self.find_answer(&event.data, id, &headers).await {
                        let rest = async move { while let Ok(Some(_)) = events.next().await {} };
                        tokio::spawn(tokio::time::timeout(LAST_EVENTS, rest));
                        return outcome;
                    }
                    last_event = event.id.and_then(|id| HeaderValue::try_from(id).ok()).or(last_event);
                    delay = event.retry.unwrap_or(delay).max(MIN_RESUME_DELAY);
                    continue;
                }
                Ok(None) => "its stream ended".into(),
                Err(error) if error.kind() == TOO_LARGE => {
                    return Err(unanswered(&error.to_string()));
                }
                Err(error) => format!("its stream broke off ({error})"),
            };
            let mut resuming = self.in_session(headers.clone());
            resuming.insert("last-event-id", last_event.clone().ok_or_else(|| unanswered(&how))?);
            tokio::time::sleep(delay).await;
            // The request has been taken, so no refusal here may pass for one of it.
            let resumed = self.endpoint.listen(resuming).await.ok().filter(has_events);
            events = Events::of(resumed.ok_or_else(|| unanswered(&how))?.into_body());
        }
    }

    async fn find_answer(&self, bytes: &[u8], wanted: Option<u64>, headers: &HeaderMap) -> Option<Outcome> {
        for message in Incoming::read(bytes) {
            match message {
                Incoming::Answer { id, outcome } if id == wanted || (id.is_none() && outcome.is_err()) => {
                    return Some(outcome);
                }
                Incoming::Answer { .. } => {}
                Incoming::Question { reply } => drop(self.tell(Outgoing { headers: headers.clone(), ..reply }).await),
            }
        }
        None
    }
}

impl Link for Streamable {
    fn tell(&self, message: Outgoing) -> BoxFuture<'_, Result<(), Fault>> {
        async { self.post(message).await.map(drop) }.boxed()
    }

    fn ask(&self, request: Outgoing) -> BoxFuture<'_, Outcome> {
        self.request(request).boxed()
    }

    fn hang_up(&self, headers: HeaderMap) -> BoxFuture<'_, ()> {
        async {
            if self.session_id.get().is_some() {
                let _ = self.endpoint.send(Method::DELETE, self.in_session(headers), Bytes::new()).await;
            }
        }
        .boxed()
    }
}
