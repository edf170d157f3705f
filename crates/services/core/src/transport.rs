//! The two ways into the pipeline: a connection, or a client within the process.

use std::{
    convert::Infallible,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use beeuni_api::{
    Body, Client, Kind, Operation, Problem, Request, RequestId, Response, SessionId, Transport, UserId, audit::Outcome,
    server::ServeMcp, socket::Handshake,
};
use futures_util::future::BoxFuture;
use http::header;
use hyper::{server::conn::http1, service::service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::io::{AsyncRead, AsyncWrite};

use crate::{Caller, Core, self_wakes};

const LINGER: Duration = Duration::from_secs(10);

/// Where the server itself knows a request to come from. It travels beside the request, so no header can forge it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Channel {
    Network,
    /// The API port inside this session's sandbox.
    Sandbox(SessionId),
    /// The built-in agent, during a turn of this session.
    Agent(SessionId),
}

impl Channel {
    pub fn of(request: &Request) -> Self {
        request.extensions().get().copied().unwrap_or(Self::Network)
    }

    pub(crate) fn session_id(self) -> Option<SessionId> {
        match self {
            Self::Network => None,
            Self::Sandbox(session_id) | Self::Agent(session_id) => Some(session_id),
        }
    }
}

struct InProcess {
    core: Arc<Core>,
    channel: Channel,
    /// Who made the enclosing request. That authentication serves its first call and no later one.
    caller: Option<Arc<Caller>>,
    has_called: AtomicBool,
}

impl Transport for InProcess {
    fn send(&self, mut request: Request) -> BoxFuture<'_, Result<Response, Problem>> {
        request.extensions_mut().insert(self.channel);
        if let Some(caller) = self.caller.as_ref().filter(|_| !self.has_called.swap(true, Ordering::Relaxed)) {
            request.extensions_mut().insert(caller.clone());
        }
        Box::pin(async move { Ok(self.core.answer(request).await) })
    }

    fn audit_tool_call(&self, tool: &'static str, outcome: Outcome) {
        let Some(caller) = self.caller.as_ref().filter(|_| self.core.audit.has_room().is_ok()) else { return };
        let writer = self.core.audit.writer(RequestId::generate(), ServeMcp::SPEC.audit_action, Some(tool));
        writer.identify(caller.clone());
        writer.conclude(outcome);
    }
}

impl Core {
    /// Answers HTTP on a connection until it closes.
    pub async fn serve_connection(
        self: Arc<Self>,
        connection: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
        channel: Channel,
    ) {
        let core = &self;
        let service = service_fn(|request: http::Request<hyper::body::Incoming>| async move {
            let mut request = request.map(Body::from_http);
            request.extensions_mut().insert(channel);
            let handshake = Handshake::of(&request);
            Ok::<_, Infallible>(Handshake::answer(handshake, core.answer(request).await))
        });
        let mut serving = http1::Builder::new()
            .timer(TokioTimer::new())
            .serve_connection(TokioIo::new(connection), service)
            .with_upgrades();
        if let Err(error) = self_wakes::absorb(&mut serving).await {
            tracing::debug!("a connection ended: {error}");
        }
        let Some(mut connection) = serving.into_parts().map(|parts| parts.io.into_inner()) else { return };
        // Closed on a body that was refused unread, it would be reset, and the sender would never see the refusal.
        let _ = tokio::time::timeout(LINGER, tokio::io::copy(&mut connection, &mut tokio::io::sink())).await;
    }

    /// A client that takes every step that HTTP does, without the socket. It has no credential yet.
    pub fn client(self: &Arc<Self>, channel: Channel) -> Client {
        Client::new(Arc::new(InProcess { core: self.clone(), channel, caller: None, has_called: false.into() }))
    }

    /// A client that calls as the holder of the request's bearer token, which must be good, and who that is.
    pub async fn client_of_bearer(self: &Arc<Self>, request: &Request) -> Result<(Client, UserId), Problem> {
        let caller = self.authenticate(request, Kind::Raw).await?;
        let (user_id, channel) = (caller.user_id, Channel::of(request));
        let transport = InProcess { core: self.clone(), channel, caller: Some(caller), has_called: false.into() };
        let token = request.headers().get(header::AUTHORIZATION).into_iter().cloned();
        let with_token = |client: Client, token| client.with_header(header::AUTHORIZATION, token);
        Ok((token.fold(Client::new(Arc::new(transport)), with_token), user_id))
    }
}
