//! Terminals in a session's sandbox. Each runs a shell, and outlives the connections of those who view it.

mod sieve;

use serde::{Deserialize, Serialize};
pub use sieve::{Piece, Sieve};

use crate::{
    Done, SessionId, Socket, TerminalId, can,
    operation::{operation, types},
};

pub const MAX_COLUMNS: u16 = 500;
pub const MAX_ROWS: u16 = 200;

operation! {
    /// List the open terminals of a session, oldest first. A stopped sandbox has none.
    ListTerminals: GET "/v1/sessions/{sessionId}/terminals",
    input: { session_id: SessionId },
    output: TerminalList,
    requires: can::UseSandbox,
    credentials: Any,
    audit: "terminal.list",

    /// Open a terminal for a person, with an interactive shell in a session's sandbox.
    OpenTerminal: POST "/v1/sessions/{sessionId}/terminals",
    input: {
        session_id: SessionId,
        /// 80 by default, 500 at most.
        columns: Option<u16>,
        /// 24 by default, 200 at most.
        rows: Option<u16>,
    },
    output: Terminal,
    requires: can::UseSandbox,
    credentials: Any,
    audit: "terminal.open",

    /// Attach to a terminal over a WebSocket. Binary messages are its input and output. Text messages are JSON with a
    /// `type`: the client sends `resize` (`columns`, `rows`), and the server `position` (`offset`, `modes`), `resized`
    /// (`columns`, `rows`), `live` (`answers_queries`) and `exited` (`exit_code`).
    AttachTerminal: GET "/v1/sessions/{sessionId}/terminals/{terminalId}/socket",
    input: {
        session_id: SessionId,
        terminal_id: TerminalId,
        /// The bytes of output that the client already has. Without it, all that is kept is replayed.
        offset: Option<u64>,
    },
    output: Socket,
    requires: can::UseSandbox,
    credentials: Any,
    audit: "terminal.attach",

    /// Close a terminal, which hangs up on its shell.
    CloseTerminal: DELETE "/v1/sessions/{sessionId}/terminals/{terminalId}",
    input: { session_id: SessionId, terminal_id: TerminalId },
    output: Done,
    requires: can::UseSandbox,
    credentials: Any,
    audit: "terminal.close",
}

types! {
    Terminal {
        terminal_id: TerminalId,
        /// The name of the program in the foreground.
        program: String,
        columns: u16,
        rows: u16,
        /// How many are attached.
        viewers: u32,
    }
    TerminalList { terminals: Vec<Terminal> }

    #[derive(Copy, Eq)]
    Size { columns: u16, rows: u16 }
}

impl Size {
    /// What is unknown or 0 is taken to be 80 by 24, and what is too large is cut to the limit.
    pub fn fitted(columns: Option<u16>, rows: Option<u16>) -> Self {
        let fit = |given: Option<u16>, usual, most| given.filter(|count| *count > 0).unwrap_or(usual).clamp(2, most);
        Self { columns: fit(columns, 80, MAX_COLUMNS), rows: fit(rows, 24, MAX_ROWS) }
    }
}

/// A text message to a terminal.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum TerminalControl {
    Resize(Size),
}

/// A text message from a terminal, in its place among the output.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum TerminalEvent {
    /// Output was missed, and goes on from this offset. `modes` sets a terminal up as that output left it.
    Position {
        offset: u64,
        modes: String,
    },
    Resized(Size),
    /// The replay is over. Only the viewer who last came or typed answers queries, so it comes again when that changes.
    Live {
        answers_queries: bool,
    },
    Exited {
        exit_code: i32,
    },
}
