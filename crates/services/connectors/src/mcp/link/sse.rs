//! The older transport over HTTP: one stream of events from the server, and a POST for each message to it.

use std::{io, sync::Arc};

use futures_util::{FutureExt, future::BoxFuture};
use http::HeaderMap;
use tokio_util::task::AbortOnDropHandle;

use super::{Endpoint, Link, endpoint::has_events, frames::Events, switchboard::Switchboard};
use crate::{
    exchange::{Failure, MAX_REPLY_BYTES, read_whole},
    mcp::message::{Fault, Outcome, Outgoing},
};

pub(in crate::mcp) struct Sse {
    inbox: Endpoint,
    switchboard: Arc<Switchboard>,
    _listening: AbortOnDropHandle<()>,
}

impl Sse {
    pub(in crate::mcp) async fn open(endpoint: &Endpoint) -> Result<Self, Fault> {
        let reply = Some(endpoint.listen(HeaderMap::new()).await?).filter(has_events).ok_or(Fault::Garbled)?;
        let mut events = Events::of(reply.into_body());
        let named = loop {
            let event = events.next().await.ok().flatten().ok_or(Fault::Garbled)?;
            if event.name == b"endpoint" {
                break endpoint.url.join(&String::from_utf8_lossy(&event.data));
            }
        };
        let url = named.ok().filter(|url| url.origin() == endpoint.url.origin()).ok_or_else(|| {
            Failure::Refused(
                "The server wants its messages sent to another origin than its own. Check the address.".into(),
            )
        })?;

        let (inbox, switchboard) = (Endpoint { url, ..endpoint.clone() }, Arc::<Switchboard>::default());
        let listening = tokio::spawn(listen(events, inbox.clone(), switchboard.clone()));
        Ok(Self { inbox, switchboard, _listening: AbortOnDropHandle::new(listening) })
    }
}

async fn listen(mut events: Events, inbox: Endpoint, switchboard: Arc<Switchboard>) {
    let listening = async {
        while let Some(event) = events.next().await? {
            for reply in switchboard.deliver(&event.data) {
                let _ = inbox.post(reply).await;
            }
        }
        io::Result::Ok(())
    };
    let _ = switchboard.end.set(match listening.await {
        Ok(()) => "The server closed its event stream before it answered.".into(),
        Err(error) => format!("The server's event stream broke off: {error}."),
    });
}

impl Link for Sse {
    fn tell(&self, message: Outgoing) -> BoxFuture<'_, Result<(), Fault>> {
        // Read to its end, so that the connection can be used again.
        async { Ok(read_whole(self.inbox.post(message).await?, MAX_REPLY_BYTES).await.map(drop)?) }.boxed()
    }

    fn ask(&self, request: Outgoing) -> BoxFuture<'_, Outcome> {
        self.switchboard.ask(request.id, self.tell(request)).boxed()
    }

    fn ended(&self) -> BoxFuture<'_, ()> {
        self.switchboard.end.wait().map(drop).boxed()
    }
}
