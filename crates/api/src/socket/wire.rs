//! A socket as a WebSocket, at either end.

use std::{pin::pin, time::Duration};

use futures_util::{
    SinkExt, StreamExt,
    stream::{SplitSink, SplitStream},
};
use http::{HeaderValue, StatusCode, header, request::Builder};
use hyper::upgrade::{OnUpgrade, Upgraded};
use hyper_util::rt::TokioIo;
use serde::{Deserialize, Serialize};
use tokio::time::{Instant, MissedTickBehavior, interval_at, timeout};
use tokio_tungstenite::{
    WebSocketStream,
    tungstenite::{
        Error, Message as Frame,
        handshake::{client::generate_key, derive_accept_key},
        protocol::{Role, WebSocketConfig},
    },
};

use super::{MAX_MESSAGE_BYTES, Message, Receiver, Sender, Socket, lost};
use crate::{Problem, Request, Response};

/// Proxies close a connection that stays silent for long.
const PING: Duration = Duration::from_secs(15);
const LONGEST_SILENCE: Duration = Duration::from_secs(45);
const READ_BUFFER_BYTES: usize = 16 << 10;

type WebSocket = WebSocketStream<TokioIo<Upgraded>>;

/// A failure is the last text message, since a closing frame has no room for it.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Failure {
    problem: Problem,
}

/// A request's wish to become a WebSocket.
pub struct Handshake {
    accept_key: HeaderValue,
    upgrade: OnUpgrade,
}

impl Handshake {
    pub(crate) fn ask(request: Builder) -> Builder {
        request
            .header(header::CONNECTION, "Upgrade")
            .header(header::UPGRADE, "websocket")
            .header(header::SEC_WEBSOCKET_VERSION, "13")
            .header(header::SEC_WEBSOCKET_KEY, generate_key())
    }

    /// Refuses a request that does not ask for a WebSocket.
    pub fn require(request: &Request) -> Result<(), Problem> {
        Self::key_of(request).map(drop).ok_or_else(not_a_websocket)
    }

    fn key_of(request: &Request) -> Option<&HeaderValue> {
        let protocol = request.headers().get(header::UPGRADE);
        let is_asked = protocol.is_some_and(|protocol| protocol.as_bytes().eq_ignore_ascii_case(b"websocket"));
        request.headers().get(header::SEC_WEBSOCKET_KEY).filter(|_| is_asked)
    }

    /// Leaves the request as it is, so that a handler may take the connection over by itself.
    pub fn of(request: &Request) -> Option<Self> {
        let accept_key = derive_accept_key(Self::key_of(request)?.as_bytes()).try_into().ok()?;
        Some(Self { accept_key, upgrade: request.extensions().get::<OnUpgrade>()?.clone() })
    }

    /// Moves the socket that a response carries, if it carries one, onto the connection.
    pub fn answer(handshake: Option<Self>, mut response: Response) -> Response {
        let Some(socket) = Socket::take_from(&mut response) else { return response };
        let Some(Self { accept_key, upgrade }) = handshake else { return not_a_websocket().to_response() };
        tokio::spawn(async move {
            if let Ok(connection) = upgrade.await {
                let _ = carry(connection, Role::Server, socket).await;
            }
        });
        *response.status_mut() = StatusCode::SWITCHING_PROTOCOLS;
        response.headers_mut().extend([
            (header::CONNECTION, HeaderValue::from_static("Upgrade")),
            (header::UPGRADE, HeaderValue::from_static("websocket")),
            (header::SEC_WEBSOCKET_ACCEPT, accept_key),
        ]);
        response
    }
}

fn not_a_websocket() -> Problem {
    Problem::invalid_input(
        "This route is a WebSocket, which `call_api` and `beeuni api` cannot open. Use `run_command`, or in a \
         terminal `beeuni sessions shell` or `beeuni sessions forward`. A proxy in front of Beeuni must pass on the \
         `Upgrade` and `Connection` headers.",
    )
    .with_code("websocket_required")
}

pub(super) async fn connect(response: Response) -> Result<Socket, Problem> {
    let connection = hyper::upgrade::on(response).await.map_err(lost)?;
    Ok(Socket::serve(|socket| carry(connection, Role::Client, socket)))
}

async fn carry(connection: Upgraded, role: Role, Socket { sender, receiver }: Socket) -> Result<(), Problem> {
    let mut config = WebSocketConfig::default().read_buffer_size(READ_BUFFER_BYTES);
    if role == Role::Server {
        config = config.max_message_size(Some(MAX_MESSAGE_BYTES)).max_frame_size(Some(MAX_MESSAGE_BYTES));
    }
    let (mut outgoing, incoming) =
        WebSocket::from_raw_socket(TokioIo::new(connection), role, Some(config)).await.split();
    let mut reading = pin!(read(incoming, role, sender));
    let outcome = tokio::select! {
        outcome = &mut reading => outcome,
        // What is still on its way here is read to the end, or closing would reset the connection.
        _ = write(&mut outgoing, receiver) => timeout(LONGEST_SILENCE, reading).await.unwrap_or(Ok(())),
    };
    let farewell = async {
        if let Some(problem) = outcome.clone().err().filter(|problem| problem.status().is_client_error()) {
            outgoing.send(frame(Err(problem))).await?;
        }
        outgoing.close().await
    };
    let _ = timeout(Duration::from_secs(1), farewell).await;
    outcome
}

/// Both ends ping, so a peer that is only holding back is still heard from.
async fn read(mut incoming: SplitStream<WebSocket>, role: Role, sender: Sender) -> Result<(), Problem> {
    loop {
        let frame = timeout(LONGEST_SILENCE, incoming.next()).await.map_err(|_| lost("the other end fell silent"))?;
        let message = match frame.unwrap_or(Err(Error::ConnectionClosed)) {
            Ok(Frame::Binary(bytes)) => Message::Binary(bytes),
            Ok(Frame::Text(text)) => match serde_json::from_str(&text) {
                Ok(Failure { problem }) if role == Role::Client => return Err(problem),
                _ => Message::Text(text.as_str().to_owned()),
            },
            Ok(Frame::Close(_)) => return Ok(()),
            Ok(_) => continue,
            Err(Error::Capacity(cause)) => return Err(Problem::too_large(format!("{cause}. Send less at once."))),
            Err(cause) => return Err(lost(cause)),
        };
        let _ = sender.send(message).await;
    }
}

async fn write(outgoing: &mut SplitSink<WebSocket, Frame>, mut receiver: Receiver) -> Result<(), Error> {
    let mut pings = interval_at(Instant::now() + PING, PING);
    pings.set_missed_tick_behavior(MissedTickBehavior::Delay);
    loop {
        tokio::select! {
            received = receiver.receive() => match received.transpose() {
                Some(received) => outgoing.send(frame(received)).await?,
                None => return outgoing.send(Frame::Close(None)).await,
            },
            _ = pings.tick() => outgoing.send(Frame::Ping(Default::default())).await?,
        }
    }
}

fn frame(message: Result<Message, Problem>) -> Frame {
    match message.unwrap_or_else(|problem| Message::json(&Failure { problem })) {
        Message::Text(text) => Frame::text(text),
        Message::Binary(bytes) => Frame::Binary(bytes),
    }
}
