//! The part of the protocol that is about terminals, and the server's side of it.

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use tokio::io::{ReadHalf, WriteHalf};

use crate::{
    Connection, Error, Guest,
    protocol::{self, receive, send},
};

#[derive(Serialize, Deserialize)]
pub(crate) enum Request {
    Open {
        id: String,
        size: Size,
        environment: Vec<(String, String)>,
    },
    List,
    /// After the answer, frames of [`Input`] and [`Event`] follow.
    Attach {
        id: String,
        offset: u64,
    },
    Close {
        id: String,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Size {
    pub columns: u16,
    pub rows: u16,
}

#[derive(Serialize, Deserialize)]
pub struct Summary {
    pub id: String,
    /// The one in the foreground.
    pub program: String,
    pub size: Size,
    pub viewers: u32,
}

#[derive(Serialize, Deserialize)]
pub enum Input {
    Keys(Bytes),
    Resize(Size),
}

#[derive(Serialize, Deserialize)]
pub enum Event {
    Output(Bytes),
    /// The output before this offset is no longer kept. `modes` sets a terminal up as it left it.
    Position {
        offset: u64,
        modes: String,
    },
    Resized(Size),
    /// The replay is over, or another viewer has begun or ceased to be the one that answers.
    Live {
        answers_queries: bool,
    },
    Exited {
        exit_code: i32,
    },
}

pub struct Keyboard(WriteHalf<Connection>);

pub struct Display(ReadHalf<Connection>);

impl Keyboard {
    /// Waits while the terminal's program reads no more.
    pub async fn send(&mut self, input: &Input) -> Result<(), Error> {
        Ok(send(&mut self.0, input).await?)
    }
}

impl Display {
    pub async fn next(&mut self) -> Result<Event, Error> {
        Ok(receive(&mut self.0).await?)
    }
}

impl Guest {
    /// `environment` is added to the guest's own variables.
    pub async fn open_terminal(&self, id: String, size: Size, environment: Vec<(String, String)>) -> Result<(), Error> {
        self.ask(protocol::Request::Terminal(Request::Open { id, size, environment })).await
    }

    /// Oldest first.
    pub async fn terminals(&self) -> Result<Vec<Summary>, Error> {
        self.ask(protocol::Request::Terminal(Request::List)).await
    }

    /// Its output is shown from `offset` on.
    pub async fn attach_terminal(&self, id: String, offset: u64) -> Result<(Keyboard, Display), Error> {
        let ((), connection) = self.exchange(protocol::Request::Terminal(Request::Attach { id, offset }), &[]).await?;
        let (display, keyboard) = tokio::io::split(connection);
        Ok((Keyboard(keyboard), Display(display)))
    }

    pub async fn close_terminal(&self, id: String) -> Result<(), Error> {
        self.ask(protocol::Request::Terminal(Request::Close { id })).await
    }
}
