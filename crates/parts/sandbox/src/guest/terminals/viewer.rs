//! One connection to a terminal. Each reads from its own offset, so a slow or lost one holds up no other.

use std::{
    io,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::Instant,
};

use bytes::Bytes;
use tokio::io::{ReadHalf, WriteHalf};

use super::shell::{Shell, State};
use crate::{
    Connection, Error,
    protocol::{receive, send},
    terminal::{Event, Input, Size},
};

const MAX_VIEWERS: usize = 8;
const MAX_EVENT_BYTES: u64 = 8 << 10;

pub(super) struct Viewer {
    shell: Arc<Shell>,
    number: u64,
    start: Progress,
}

/// What a viewer has been told.
#[derive(Clone, Copy)]
struct Progress {
    offset: u64,
    replay_end: u64,
    size: Option<Size>,
    answers_queries: Option<bool>,
}

impl Viewer {
    pub(super) fn join(shell: Arc<Shell>, offset: u64) -> Result<Self, Error> {
        static JOINED: AtomicU64 = AtomicU64::new(0);
        let replay_end = shell.state.borrow().backlog.end();
        if offset > replay_end {
            let detail =
                format!("This terminal has printed only {replay_end} bytes. Give a smaller `offset`, or none.");
            return Err(Error::Invalid(detail));
        }
        if shell.state.borrow().viewers.len() >= MAX_VIEWERS {
            let detail = format!(
                "This terminal has {MAX_VIEWERS} viewers, which is the limit. Leave it elsewhere, or open another."
            );
            return Err(Error::Limit(detail));
        }
        let number = JOINED.fetch_add(1, Ordering::Relaxed);
        shell.state.send_modify(|state| {
            state.viewers.push(number);
            state.delivered = state.delivered.max(offset);
        });
        Ok(Self { shell, number, start: Progress { offset, replay_end, size: None, answers_queries: None } })
    }

    pub(super) async fn serve(self, mut connection: Connection) -> io::Result<()> {
        send(&mut connection, &Ok::<_, Error>(())).await?;
        let (input, output) = tokio::io::split(connection);
        tokio::select! {
            outcome = self.listen(input) => outcome,
            outcome = self.show(output) => outcome,
        }
    }

    async fn listen(&self, mut input: ReadHalf<Connection>) -> io::Result<()> {
        loop {
            match receive(&mut input).await? {
                Input::Resize(size) => self.shell.resize(size),
                Input::Keys(keys) => {
                    self.shell.state.send_modify(|state| state.viewers.sort_by_key(|number| *number == self.number));
                    // It fails for a shell that is exiting, whose last output is still to be shown.
                    let _ = self.shell.write(&keys).await;
                }
            }
        }
    }

    async fn show(&self, mut output: WriteHalf<Connection>) -> io::Result<()> {
        let (mut state, mut progress) = (self.shell.state.subscribe(), self.start);
        loop {
            let event = progress.next(&state.borrow_and_update(), self.number);
            let Some(event) = event else {
                state.changed().await.map_err(io::Error::other)?;
                continue;
            };
            send(&mut output, &event).await?;
            match event {
                Event::Exited { .. } => return Ok(()),
                Event::Position { .. } => {
                    let shell = self.shell.clone();
                    tokio::spawn(async move { shell.redraw().await });
                }
                _ => self.shell.state.send_modify(|state| state.delivered = state.delivered.max(progress.offset)),
            }
        }
    }
}

impl Drop for Viewer {
    fn drop(&mut self) {
        self.shell.state.send_modify(|state| {
            state.viewers.retain(|number| *number != self.number);
            state.last_viewed = Instant::now();
        });
    }
}

impl Progress {
    fn next(&mut self, State { backlog, viewers, exit_code, .. }: &State, viewer: u64) -> Option<Event> {
        if self.offset < backlog.start() {
            self.offset = backlog.start();
            (self.size, self.answers_queries) = (None, None);
            return Some(Event::Position { offset: self.offset, modes: backlog.modes() });
        }
        let (size, output) = backlog.at(self.offset);
        if self.size.replace(size) != Some(size) {
            return Some(Event::Resized(size));
        }
        let replay_left = self.replay_end.checked_sub(self.offset).filter(|left| *left > 0);
        // Two answers to one query would make the second arrive as typing.
        let answers_queries = viewers.last() == Some(&viewer);
        if replay_left.is_none() && self.answers_queries.replace(answers_queries) != Some(answers_queries) {
            return Some(Event::Live { answers_queries });
        }
        let length = (output.len() as u64).min(MAX_EVENT_BYTES).min(replay_left.unwrap_or(u64::MAX));
        self.offset += length;
        match length {
            0 => exit_code.map(|exit_code| Event::Exited { exit_code }),
            _ => Some(Event::Output(Bytes::copy_from_slice(&output[..length as usize]))),
        }
    }
}
