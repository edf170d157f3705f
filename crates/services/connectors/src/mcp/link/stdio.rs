//! A line for each message, on a command's standard input and output.

use std::{future::pending, io, sync::Arc};

use beeuni_sandbox::Connection;
use bytes::Bytes;
use futures_util::{FutureExt, future::BoxFuture};
use http::HeaderMap;
use tokio::{
    io::{AsyncWriteExt, BufReader},
    sync::mpsc,
};
use tokio_util::task::AbortOnDropHandle;

use super::{
    Link,
    frames::{TOO_LARGE, next_line},
    switchboard::Switchboard,
};
use crate::mcp::message::{Fault, Outcome, Outgoing};
use crate::room::Room;

const QUEUED_LINES: usize = 16;
const END_OF_INPUT: Bytes = Bytes::new();

pub(in crate::mcp) struct Stdio {
    /// A task writes them, so that a call which is given up leaves no half of a line.
    lines: mpsc::Sender<Bytes>,
    switchboard: Arc<Switchboard>,
    _relaying: AbortOnDropHandle<()>,
}

impl Stdio {
    /// `why_ended` is awaited once the command's output has ended.
    pub(in crate::mcp) fn open(
        connection: Connection,
        why_ended: impl Future<Output = String> + Send + 'static,
    ) -> Self {
        let ((lines, queued), switchboard) = (mpsc::channel(QUEUED_LINES), Arc::<Switchboard>::default());
        let (replies, board) = (lines.clone(), switchboard.clone());
        let relaying = tokio::spawn(async move {
            let _ = board.end.set(match relay(connection, queued, &replies, &board).await {
                Err(error) if error.kind() == TOO_LARGE => format!("The command was stopped: {error}."),
                _ => why_ended.await,
            });
        });
        Self { lines, switchboard, _relaying: AbortOnDropHandle::new(relaying) }
    }
}

async fn relay(
    connection: Connection,
    mut queued: mpsc::Receiver<Bytes>,
    replies: &mpsc::Sender<Bytes>,
    switchboard: &Switchboard,
) -> io::Result<()> {
    let (output, mut input) = tokio::io::split(connection);
    let writing = async {
        while let Some(line) = queued.recv().await.filter(|line| *line != END_OF_INPUT) {
            let _ = input.write_all(&line).await;
        }
        let _ = input.shutdown().await;
        pending().await
    };
    let reading = async {
        let mut output = BufReader::new(output);
        while let Some(line) = next_line(&mut output, 0, &mut Room::default()).await? {
            for reply in switchboard.deliver(&line) {
                let _ = replies.send(reply.line).await;
            }
        }
        Ok(())
    };
    tokio::select! {
        never = writing => never,
        ended = reading => ended,
    }
}

impl Link for Stdio {
    fn tell(&self, message: Outgoing) -> BoxFuture<'_, Result<(), Fault>> {
        async {
            if self.lines.send(message.line).await.is_err() {
                return Err(Fault::Closed(self.switchboard.end.wait().await.clone()));
            }
            Ok(())
        }
        .boxed()
    }

    fn ask(&self, request: Outgoing) -> BoxFuture<'_, Outcome> {
        self.switchboard.ask(request.id, self.tell(request)).boxed()
    }

    fn ended(&self) -> BoxFuture<'_, ()> {
        self.switchboard.end.wait().map(drop).boxed()
    }

    fn hang_up(&self, _: HeaderMap) -> BoxFuture<'_, ()> {
        let _ = self.lines.try_send(END_OF_INPUT);
        async {}.boxed()
    }
}
