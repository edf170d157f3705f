//! Opening, listing, attaching to and closing terminals.

use std::{future::pending, sync::Arc};

use beeuni_api::{
    Done, Problem, SessionId, Socket, TerminalId,
    socket::{self, Message, Receiver, Sender},
    terminals::{
        AttachTerminal, CloseTerminal, ListTerminals, OpenTerminal, Size, Terminal, TerminalControl, TerminalEvent,
        TerminalList,
    },
};
use beeuni_core::{Call, Result, Routes};
use beeuni_sandbox::{
    Error,
    terminal::{self, Display, Event, Input, Keyboard, Summary},
};
use beeuni_sandboxes::problem;

use super::{Awake, Sandboxes};

pub(super) fn mount(routes: &mut Routes, sandboxes: &Arc<Sandboxes>) {
    routes.of(sandboxes).add(list_terminals).add(open_terminal).add(attach_terminal).add(close_terminal);
}

async fn list_terminals(sandboxes: Arc<Sandboxes>, Call { proof, .. }: Call<ListTerminals>) -> Result<TerminalList> {
    let summaries = match sandboxes.if_running(proof.session_id).await? {
        Some(sandbox) => sandbox.guest.terminals().await.map_err(problem)?,
        None => Vec::new(),
    };
    let describe = |Summary { id, program, size, viewers }| {
        Some(Terminal { terminal_id: id.parse().ok()?, program, columns: size.columns, rows: size.rows, viewers })
    };
    Ok(TerminalList { terminals: summaries.into_iter().filter_map(describe).collect() })
}

async fn open_terminal(
    sandboxes: Arc<Sandboxes>,
    Call { proof, input, writer, .. }: Call<OpenTerminal>,
) -> Result<Terminal> {
    let (terminal_id, size) = (TerminalId::generate(), fitted(input.columns, input.rows));
    writer.record_before_effect(terminal_id).await?;
    let sandbox = sandboxes.reach(proof.session_id).await?;
    let environment = sandboxes.environment(&sandbox, proof.session_id).await?;
    sandbox.guest.open_terminal(terminal_id.to_string(), size, environment).await.map_err(problem)?;
    Ok(Terminal { terminal_id, program: "bash".into(), columns: size.columns, rows: size.rows, viewers: 0 })
}

async fn close_terminal(
    sandboxes: Arc<Sandboxes>,
    Call { proof, input, writer, .. }: Call<CloseTerminal>,
) -> Result<Done> {
    writer.record_before_effect(input.terminal_id).await?;
    let sandbox = sandboxes.holding(proof.session_id, input.terminal_id).await?;
    sandbox.guest.close_terminal(input.terminal_id.to_string()).await.map_err(about(input.terminal_id))?;
    Ok(Done {})
}

async fn attach_terminal(
    sandboxes: Arc<Sandboxes>,
    Call { proof, input, writer, .. }: Call<AttachTerminal>,
) -> Result<Socket> {
    // What is typed is no part of the record: it can hold a secret.
    writer.record_before_effect(input.terminal_id).await?;
    let sandbox = sandboxes.holding(proof.session_id, input.terminal_id).await?;
    let attached = sandbox.guest.attach_terminal(input.terminal_id.to_string(), input.offset.unwrap_or(0)).await;
    let (keyboard, display) = attached.map_err(about(input.terminal_id))?;
    Ok(Socket::serve(|Socket { sender, receiver }| async move {
        let _awake = sandbox;
        tokio::select! {
            outcome = pass_input(receiver, keyboard) => outcome,
            outcome = pass_output(display, &sender) => outcome,
            // A program that reads nothing would keep the end of the input from being seen.
            () = sender.closed() => Ok(()),
        }
    }))
}

impl Sandboxes {
    /// A terminal does not outlast its sandbox, so asking for one starts nothing.
    async fn holding(&self, session_id: SessionId, terminal_id: TerminalId) -> Result<Awake> {
        Ok(self.if_running(session_id).await?.ok_or_else(|| terminal_id.not_found())?)
    }
}

async fn pass_input(mut receiver: Receiver, mut keyboard: Keyboard) -> Result<(), Problem> {
    while let Some(message) = receiver.receive().await? {
        let input = match message {
            Message::Binary(keys) => Input::Keys(keys),
            Message::Text(text) => {
                let TerminalControl::Resize(Size { columns, rows }) = socket::parse(&text)?;
                Input::Resize(fitted(Some(columns), Some(rows)))
            }
        };
        if keyboard.send(&input).await.is_err() {
            // The output tells how it ended.
            return pending().await;
        }
    }
    Ok(())
}

async fn pass_output(mut display: Display, sender: &Sender) -> Result<(), Problem> {
    let stopped = |_| {
        let detail = "The sandbox has stopped, and its terminals with it. Open another to start it again.";
        Problem::conflict(detail).with_code("sandbox_stopped")
    };
    loop {
        let message = match display.next().await.map_err(stopped)? {
            Event::Output(output) => Message::Binary(output),
            Event::Position { offset, modes } => Message::json(&TerminalEvent::Position { offset, modes }),
            Event::Resized(size) => {
                Message::json(&TerminalEvent::Resized(Size::fitted(Some(size.columns), Some(size.rows))))
            }
            Event::Live { answers_queries } => Message::json(&TerminalEvent::Live { answers_queries }),
            Event::Exited { exit_code } => {
                return sender.send(Message::json(&TerminalEvent::Exited { exit_code })).await;
            }
        };
        sender.send(message).await?;
    }
}

fn fitted(columns: Option<u16>, rows: Option<u16>) -> terminal::Size {
    let Size { columns, rows } = Size::fitted(columns, rows);
    terminal::Size { columns, rows }
}

fn about(terminal_id: TerminalId) -> impl Fn(Error) -> Problem {
    move |error| if matches!(error, Error::NotFound(_)) { terminal_id.not_found() } else { problem(error) }
}
