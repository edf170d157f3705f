//! A session's events as HTML, for conversation.js.
//!
//! Only a stored record has an id. So a stream that resumes sends the answer under way from its start.

use std::{slice, time::Duration};

use askama::Template;
use beeuni_api::{
    Event, Events, Reply,
    sessions::{FollowSession, ReadTranscript, SessionEvent, SessionStatus, Transcript, TurnState},
};
use futures_util::{
    StreamExt, TryStreamExt,
    stream::{self, BoxStream, ReadyChunks},
};
use serde_json::{Value, json};

use super::{Footer, Messages, tool_call::ToolOutput};
use crate::{Result, markdown::Markdown, respond::html, visit::Visit};

/// The answer under way is sent whole each time, so it is sent no more often than eyes can follow.
const DRAFT_PAUSE: Duration = Duration::from_millis(30);
const DRAFT_BYTES_PER_PAUSE: usize = 8 << 10;
const MAX_BATCH: usize = 256;

#[derive(Template)]
#[template(source = r#"{% import "ui.html" as ui %}{{ ui::session_state(self.0) }}"#, ext = "html")]
struct Badge<'a>(&'a Transcript);

struct Relay {
    visit: Visit,
    batches: ReadyChunks<BoxStream<'static, Result<Event<SessionEvent>>>>,
    draft: String,
}

/// A refusal is an event too, since a browser shows a script nothing of a stream that failed to open.
pub async fn follow(visit: Visit) -> Result {
    let updates = stream::once(Relay::open(visit)).map_ok(|relay| stream::try_unfold(relay, Relay::next));
    let updates = updates.try_flatten().map_ok(|batch| stream::iter(batch).map(Ok)).try_flatten();
    Ok(Events::new(updates).into_response())
}

impl Relay {
    async fn open(visit: Visit) -> Result<Self> {
        let after = visit.query.filled("after").map(Into::into);
        let Events(events) = visit.call(FollowSession { session_id: visit.session_id()?, after }).await?;
        Ok(Self { visit, batches: events.ready_chunks(MAX_BATCH), draft: String::new() })
    }

    async fn next(mut self) -> Result<Option<(Vec<Event<Value>>, Self)>> {
        if !self.draft.is_empty() {
            let pauses = 1 + self.draft.len() / DRAFT_BYTES_PER_PAUSE;
            tokio::time::sleep(DRAFT_PAUSE * pauses.min(30) as u32).await;
        }
        let Some(batch) = self.batches.next().await else { return Ok(None) };
        let (mut updates, mut is_draft_new, mut is_state_new) = (Vec::new(), false, false);
        for event in batch {
            let Event { id, data } = event?;
            match data {
                SessionEvent::TextDelta { text } => {
                    self.draft += &text;
                    is_draft_new = true;
                }
                SessionEvent::TextReset => {
                    self.draft.clear();
                    is_draft_new = true;
                }
                SessionEvent::Message(message) => {
                    self.draft.clear();
                    // What `state` last read may have come and gone with no event of its own.
                    is_state_new = true;
                    let html = html(&Messages(slice::from_ref(&message)))?;
                    updates.push(Event { id, data: json!({ "type": "message", "html": html }) });
                }
                SessionEvent::ToolResult { tool_call_id, output, is_error } => {
                    let html = html(&ToolOutput { output: &output, is_error })?;
                    updates.push(Event { id, data: json!({ "type": "result", "call": tool_call_id, "html": html }) });
                }
                SessionEvent::State(_) => is_state_new = true,
            }
        }
        if is_draft_new {
            let html = Markdown::answer(&self.draft).to_string();
            updates.push(Event { id: None, data: json!({ "type": "draft", "html": html }) });
        }
        if is_state_new {
            updates.push(Event { id: None, data: state(&self.visit).await? });
        }
        Ok(Some((updates, self)))
    }
}

/// The event only counts the queued messages, and the transcript has their words.
async fn state(visit: &Visit) -> Result<Value> {
    let session_id = visit.session_id()?;
    let read = ReadTranscript { session_id, limit: Some(1), before: None, wait_seconds: None, max_tool_bytes: None };
    let now = visit.call(read).await?;
    Ok(json!({
        "type": "state",
        "title": now.title,
        "html": html(&Footer(&now))?,
        "badge": html(&Badge(&now))?,
        "isRunning": now.status == SessionStatus::Running,
        "isWorking": now.turn != TurnState::Idle,
    }))
}
