//! Sessions: starting one, talking to its agent, and reading what it did.

use std::num::NonZeroU32;

use beeuni_api::{
    Client, Name, Problem, ProjectId, SessionId, Timestamp, keep_start,
    sessions::{self, ReadTranscript, Session, SessionPage, SessionStatus, Transcript},
};
use serde::Serialize;
use serde_json::json;

use crate::{
    output::{Output, count_to_drop},
    tool::{Hints, tool},
};

/// How much of each tool input and output `read_session` shows.
const TOOL_BYTES: u32 = 2000;

tool! {
    /// Start a session: an AI agent with its own Linux sandbox and git branch of the project. Returns session_id at
    /// once; follow the work with read_session. To use the sandbox yourself, set run_agent to false.
    StartSession: "start_session", "Start a session", Hints::DELEGATES,
    arguments: {
        project_id: ProjectId,
        /// The whole task. The agent has not seen this conversation.
        #[schemars(required)]
        prompt: Option<String>,
        /// A title.
        name: Option<Name>,
        /// One from the project's beeuni.yaml, if not the default.
        agent: Option<String>,
        run_agent: Option<bool>,
    },

    /// Send a session's agent a follow-up, or the answer to its question. It is queued, and a stopped session wakes.
    /// Get the reply with read_session.
    SendMessage: "send_message", "Message a session", Hints::DELEGATES,
    arguments: { session_id: SessionId, text: String },

    /// Read a session's status and newest messages, with the agent's tool calls. Until turn is idle the agent is still
    /// working: call again. waiting_for is what it needs from a person; last_turn_error says why a turn failed.
    ReadSession: "read_session", "Read a session", Hints::READS,
    arguments: {
        session_id: SessionId,
        /// Messages. Default 10, at most 100.
        limit: Option<NonZeroU32>,
        /// First wait up to this long, at most 45, for the turn to end.
        wait_seconds: Option<u32>,
    },

    /// List your own and shared sessions in a project, newest first.
    ListSessions: "list_sessions", "List sessions", Hints::READS,
    arguments: {
        project_id: ProjectId,
        /// Default 20, at most 200.
        limit: Option<NonZeroU32>,
        /// The last page's next_cursor.
        cursor: Option<SessionId>,
    },
}

pub(super) async fn start_session(client: Client, arguments: StartSession) -> Result<Output, Problem> {
    let StartSession { project_id, prompt, name, agent, run_agent } = arguments;
    let prompt = prompt.filter(|prompt| !prompt.trim().is_empty());
    if prompt.is_none() && run_agent != Some(false) {
        return Err(Problem::invalid_input(
            "`prompt` is missing. Give the agent's task, or set `run_agent` to false to use the sandbox yourself.",
        ));
    }
    let session =
        client.call(sessions::StartSession { project_id, prompt, name, agent, model: None, run_agent }).await?;
    Ok(Output::json(&json!({ "session_id": session.session_id, "url": session.url, "branch": session.branch })))
}

pub(super) async fn send_message(client: Client, arguments: SendMessage) -> Result<Output, Problem> {
    let SendMessage { session_id, text } = arguments;
    Output::passed_on(client.call_undecoded(sessions::SendMessage { session_id, text }).await?).await
}

pub(super) async fn read_session(client: Client, arguments: ReadSession) -> Result<Output, Problem> {
    let ReadSession { session_id, limit, wait_seconds } = arguments;
    let (limit, max_tool_bytes) = (limit.map(u32::from), Some(TOOL_BYTES));
    let transcript =
        client.call(ReadTranscript { session_id, limit, before: None, wait_seconds, max_tool_bytes }).await?;
    Ok(Output::fitted(transcript, shorten_transcript))
}

/// Gives up the least useful first: the queue's tail, old messages, the last one's early calls, and then its end.
fn shorten_transcript(Transcript { messages, omitted_older, queued, .. }: &mut Transcript, excess: usize) {
    const ENDING: &str = "…[cut: call_api GET /v1/sessions/{sessionId}/messages has more]";
    match &mut messages[..] {
        _ if queued.len() > 3 => queued.truncate(3),
        [] => {}
        [only] if only.tool_calls.is_empty() => {
            // Escapes make a text's JSON longer than the text, so the excess alone could take all of it.
            let chars = only.text.chars().count();
            if keep_start(&mut only.text, chars.saturating_sub(excess + ENDING.len()).max(chars / 2)) {
                only.text += ENDING;
            }
        }
        [only] => drop(only.tool_calls.drain(..count_to_drop(only.tool_calls.iter(), excess))),
        [older @ .., _] => {
            let dropped = count_to_drop(older.iter(), excess);
            messages.drain(..dropped);
            *omitted_older += dropped as u64;
        }
    }
}

#[derive(Serialize)]
struct Listed {
    session_id: SessionId,
    title: String,
    status: SessionStatus,
    agent: String,
    owner: String,
    branch: String,
    created_at: Timestamp,
    updated_at: Timestamp,
}

#[derive(Serialize)]
struct Listing {
    sessions: Vec<Listed>,
    next_cursor: Option<SessionId>,
}

pub(super) async fn list_sessions(client: Client, arguments: ListSessions) -> Result<Output, Problem> {
    let ListSessions { project_id, limit, cursor } = arguments;
    let asked = sessions::ListSessions {
        project_id,
        query: None,
        mine: None,
        deleted: None,
        limit: limit.map(u32::from),
        cursor,
    };
    let SessionPage { sessions, next_cursor } = client.call(asked).await?;
    let sessions = sessions.into_iter().map(|session| {
        let Session { session_id, title, status, agent, owner, branch, created_at, updated_at, .. } = session;
        Listed { session_id, title, status, agent, owner, branch, created_at, updated_at }
    });
    let listing = Listing { sessions: sessions.collect(), next_cursor };
    Ok(Output::fitted(listing, |Listing { sessions, next_cursor }, excess| {
        sessions.truncate(sessions.len() - count_to_drop(sessions.iter().rev(), excess));
        *next_cursor = sessions.last().map(|session| session.session_id);
    }))
}
