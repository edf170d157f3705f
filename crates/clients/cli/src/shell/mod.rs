//! Joins this terminal to one in a session's sandbox, for as long as its shell runs and through lost connections.

mod keyboard;
mod screen;

use std::{future::pending, time::Duration};

use beeuni_api::{
    Problem, SessionId, Socket, TerminalId,
    socket::{Message, Sender},
    terminals::{AttachTerminal, ListTerminals, OpenTerminal, Size, TerminalControl},
};
use serde::Serialize;
use tokio::{sync::mpsc::UnboundedReceiver, time::sleep};

use self::{keyboard::Keyboard, screen::Screen};
use crate::{
    context::Cli,
    failure::{Failure, Result},
    signals::told_to_end,
};

const HOW_TO_LEAVE: &str = "Type Enter ~ . to leave it running.";
/// Windows has no signal for a resize.
const SIZE_CHECK: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(3);
/// How long the last keys may take to reach the server.
const FAREWELL: Duration = Duration::from_secs(1);

pub enum Which {
    /// The newest that nobody is viewing, or else a new one.
    Latest,
    New,
    This(TerminalId),
}

#[derive(Serialize)]
pub struct Ended {
    pub terminal_id: TerminalId,
    /// Absent if it was left running.
    pub exit_code: Option<i32>,
}

/// Reads standard input itself until it returns, and leaves the terminal as it found it.
pub async fn run(cli: &Cli, session_id: SessionId, which: Which) -> Result<Ended> {
    cli.terminal().ok_or_else(|| {
        Failure::Usage("A shell needs a terminal. From a script, run commands with `beeuni sessions exec`.".into())
    })?;
    let terminal_id = choose(cli, session_id, which).await?;
    let attach = AttachTerminal { session_id, terminal_id, offset: None };
    let socket = cli.call(attach.clone()).await?;
    cli.note(&format!("This is a shell in the session's sandbox. {HOW_TO_LEAVE}"))?;

    let (_keyboard, keys, left) = Keyboard::take()?;
    let mut link = Link { cli, attach, screen: Screen::new(&cli.streams.stdout), keys };
    let exit_code = tokio::select! {
        exit_code = link.keep_up(socket) => exit_code?,
        () = async { _ = left.await; sleep(FAREWELL).await } => None,
        code = told_to_end() => return Err(Failure::Exit(code)),
    };
    Ok(Ended { terminal_id, exit_code })
}

async fn choose(cli: &Cli, session_id: SessionId, which: Which) -> Result<TerminalId> {
    let open = match which {
        Which::This(terminal_id) => return Ok(terminal_id),
        Which::New => Vec::new(),
        Which::Latest => cli.call(ListTerminals { session_id }).await?.terminals,
    };
    if let Some(unviewed) = open.iter().rfind(|terminal| terminal.viewers == 0) {
        return Ok(unviewed.terminal_id);
    }
    let Size { columns, rows } = own_size();
    Ok(cli.call(OpenTerminal { session_id, columns: Some(columns), rows: Some(rows) }).await?.terminal_id)
}

fn own_size() -> Size {
    let (columns, rows) = crossterm::terminal::size().ok().unzip();
    Size::fitted(columns, rows)
}

struct Link<'a> {
    cli: &'a Cli,
    attach: AttachTerminal,
    screen: Screen<'a>,
    /// What is typed while there is no connection waits here. It closes when the person leaves.
    keys: UnboundedReceiver<Vec<u8>>,
}

impl Link<'_> {
    async fn keep_up(&mut self, mut socket: Socket) -> Result<Option<i32>> {
        loop {
            let shown = tokio::select! {
                shown = self.screen.show(socket.receiver) => shown,
                never = async { _ = pass_keys(&mut self.keys, socket.sender).await; pending().await } => never,
            };
            match shown {
                Ok(exit_code) if exit_code.is_some() || self.keys.is_closed() => return Ok(exit_code),
                Err(Failure::Problem(problem)) if may_pass(&problem) => {}
                Err(failure) => return Err(failure),
                Ok(_) => {}
            }
            socket = self.reconnect().await?;
        }
    }

    async fn reconnect(&mut self) -> Result<Socket> {
        let (mut pause, mut has_said) = (Duration::from_millis(50), false);
        loop {
            sleep(pause).await;
            match self.cli.client.call(AttachTerminal { offset: Some(self.screen.offset), ..self.attach }).await {
                Err(problem) if may_pass(&problem) => pause = LONGEST_PAUSE.min(pause * 2),
                outcome => return Ok(outcome?),
            }
            if pause > Duration::from_millis(500) && !std::mem::replace(&mut has_said, true) {
                self.screen.remark(&format!("The connection is lost. Reconnecting… {HOW_TO_LEAVE}"))?;
            }
        }
    }
}

fn may_pass(problem: &Problem) -> bool {
    problem.status().is_server_error()
}

async fn pass_keys(keys: &mut UnboundedReceiver<Vec<u8>>, sender: Sender) -> std::result::Result<(), Problem> {
    let (mut told, mut checks) = (None, tokio::time::interval(SIZE_CHECK));
    loop {
        let typed = tokio::select! {
            typed = keys.recv() => match typed {
                None => return Ok(()),
                typed => typed,
            },
            _ = checks.tick() => None,
        };
        // A terminal that several view has the size of whoever types.
        let size = own_size();
        if told.replace(size) != Some(size) || typed.is_some() {
            sender.send(Message::json(&TerminalControl::Resize(size))).await?;
        }
        if let Some(typed) = typed {
            sender.send(Message::Binary(typed.into())).await?;
        }
    }
}
