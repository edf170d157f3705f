//! The session page's terminal tab, and the socket that it draws from.

use askama::Template;
use beeuni_api::{Reply, Socket, terminals::AttachTerminal};

use crate::{Result, respond::render, terminal::emulate, visit::Visit};

#[derive(Template)]
#[template(path = "terminal.html")]
struct TerminalPanel;

/// It holds nothing of the session's: its script asks the API for the terminals.
pub async fn show(_: Visit) -> Result {
    render(&TerminalPanel)
}

pub async fn attach(visit: Visit) -> Result {
    let attach =
        AttachTerminal { session_id: visit.session_id()?, terminal_id: visit.path.parse("terminalId")?, offset: None };
    let socket = match visit.call(attach).await {
        Ok(terminal) => emulate(terminal, visit.query.has("theme", "dark")),
        // A script cannot read a refused handshake, so one who has access is told within the socket.
        Err(problem) if matches!(problem.status, 404 | 409) => Socket::serve(async |_| Err(problem)),
        Err(problem) => return Err(problem),
    };
    Ok(socket.into_response())
}
