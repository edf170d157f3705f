//! An operation's output that goes both ways: a WebSocket over HTTP, and a pair of channels within the process.

mod pipe;
mod wire;

use std::sync::{Arc, Mutex};

use bytes::Bytes;
pub use pipe::pipe;
use serde::{Serialize, de::DeserializeOwned};
use tokio::sync::mpsc;
pub use wire::Handshake;

use crate::{Body, Kind, Problem, Reply, Response};

/// The most that one message to the server holds.
pub const MAX_MESSAGE_BYTES: usize = 1 << 20;
/// The code of the problem that ends a socket whose connection broke. Another may be opened.
pub const CONNECTION_LOST: &str = "connection_lost";
/// Few, so that a slow reader soon holds the sender back.
const MESSAGES_ON_THE_WAY: usize = 2;

#[derive(Clone, Debug, PartialEq)]
pub enum Message {
    Text(String),
    Binary(Bytes),
}

impl Message {
    pub fn json(value: &impl Serialize) -> Self {
        Self::Text(serde_json::to_string(value).unwrap_or_default())
    }
}

/// Reads a text message.
pub fn parse<T: DeserializeOwned>(text: &str) -> Result<T, Problem> {
    serde_json::from_str(text).map_err(|error| {
        let cause: String = error.to_string().chars().take(300).collect();
        Problem::invalid_input(format!("Bad message: {cause}. /v1/openapi.json describes what this socket takes."))
    })
}

/// One end of a two-way stream of messages. Dropping it closes it, after what was sent has arrived.
pub struct Socket {
    pub sender: Sender,
    pub receiver: Receiver,
}

#[derive(Clone)]
pub struct Sender(mpsc::Sender<Result<Message, Problem>>);

pub struct Receiver(mpsc::Receiver<Result<Message, Problem>>);

impl Sender {
    /// Waits while the other end is behind, and fails once it has closed.
    pub async fn send(&self, message: Message) -> Result<(), Problem> {
        self.0.send(Ok(message)).await.map_err(|_| lost("the other end has closed"))
    }

    pub async fn closed(&self) {
        self.0.closed().await;
    }
}

impl Receiver {
    /// `None` once the other end has closed, and an error if it failed. Safe to use in `select!`.
    pub async fn receive(&mut self) -> Result<Option<Message>, Problem> {
        self.0.recv().await.transpose()
    }
}

impl Socket {
    fn pair() -> (Self, Self) {
        let [(to_far, from_near), (to_near, from_far)] = [(); 2].map(|()| mpsc::channel(MESSAGES_ON_THE_WAY));
        let end = |sender, receiver| Self { sender: Sender(sender), receiver: Receiver(receiver) };
        (end(to_far, from_far), end(to_near, from_near))
    }

    /// Runs `serve` on one end, and returns the other. If it fails, the problem is the last that its peer receives.
    pub fn serve<F>(serve: impl FnOnce(Self) -> F) -> Self
    where
        F: Future<Output = Result<(), Problem>> + Send + 'static,
    {
        let (near, far) = Self::pair();
        let last_word = near.sender.0.clone();
        let serving = serve(near);
        tokio::spawn(async move {
            if let Err(problem) = serving.await {
                let _ = last_word.send(Err(problem)).await;
            }
        });
        far
    }

    /// Takes the socket that a response within the process carries.
    pub fn take_from(response: &mut Response) -> Option<Self> {
        response.extensions_mut().remove::<Carried>()?.0.lock().ok()?.take()
    }
}

/// What travels beside a response must be `Clone`.
#[derive(Clone)]
struct Carried(Arc<Mutex<Option<Socket>>>);

impl Reply for Socket {
    const KIND: Kind = Kind::Socket;

    fn into_response(self) -> Response {
        let mut response = Response::new(Body::empty());
        response.extensions_mut().insert(Carried(Arc::new(Mutex::new(Some(self)))));
        response
    }

    async fn from_response(mut response: Response) -> Result<Self, Problem> {
        match Self::take_from(&mut response) {
            Some(socket) => Ok(socket),
            None => wire::connect(response).await,
        }
    }
}

fn lost(cause: impl std::fmt::Display) -> Problem {
    Problem::unavailable(format!("The connection broke off ({cause}). Try again.")).with_code(CONNECTION_LOST)
}
