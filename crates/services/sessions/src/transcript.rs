//! The transcript as people read it: messages, with each tool call joined to its output.

use std::{collections::HashMap, sync::Arc, time::Duration};

use beeuni_api::{
    clip, page_size,
    sessions::{MAX_WAIT_SECONDS, Message, ReadTranscript, Role, SessionEvent, SessionState, ToolCall, Transcript},
    turn::{self, Entry, ToolResult},
};
use beeuni_core::{Call, Result, Routes};
use beeuni_db::{Query, Sql, params, sql};
use serde_json::Value;

use crate::{
    Sessions,
    entries::{Backwards, Record, Stored},
    row::Row,
};

const MAX_PAGE_BYTES: usize = 2_000_000;
pub(crate) const DEFAULT_TOOL_BYTES: u32 = 16_000;

pub(crate) fn mount(routes: &mut Routes, sessions: &Arc<Sessions>) {
    routes.of(sessions).add(read_transcript);
}

async fn read_transcript(sessions: Arc<Sessions>, call: Call<ReadTranscript>) -> Result<Transcript> {
    const QUEUED: Sql = sql!(
        "SELECT substr(text, 1, 200) AS text, created_at, (SELECT email FROM users WHERE user_id = author_id) AS author
         FROM queued_messages WHERE session_id = $1 ORDER BY position"
    );
    let Call { proof, input, .. } = call;
    let db = &sessions.core.db;
    let patience = Duration::from_secs(input.wait_seconds.unwrap_or(0).min(MAX_WAIT_SECONDS).into());
    let row = sessions.wait_for(proof.session_id, patience, Row::is_at_rest).await?;
    if !patience.is_zero() {
        sessions.core.recheck(&proof).await?;
    }

    let limit = page_size(input.limit, 10, 100) as usize;
    let tool_bytes = input.max_tool_bytes.unwrap_or(DEFAULT_TOOL_BYTES).min(1_000_000);
    let newest = input.before.map_or(row.last_seq, |before| before.saturating_sub(1).min(row.last_seq));
    let mut records = Backwards::from(row.session_id, newest);
    let (mut messages, mut outputs, mut bytes, mut omitted_older) = (Vec::new(), HashMap::new(), 0, 0);
    while messages.len() < limit
        && let Some(stored) = records.next(db).await?
    {
        let messages_before = stored.messages_before;
        match present(stored, tool_bytes) {
            SessionEvent::ToolResult { tool_call_id, output, is_error } => {
                outputs.insert(tool_call_id, (output, is_error));
            }
            SessionEvent::Message(mut message) => {
                for call in &mut message.tool_calls {
                    if let Some((output, is_error)) = outputs.remove(&call.tool_call_id) {
                        (call.output, call.is_error) = (Some(output), is_error);
                    }
                }
                bytes += serde_json::to_vec(&message)?.len();
                if bytes > MAX_PAGE_BYTES && !messages.is_empty() {
                    break;
                }
                omitted_older = messages_before;
                messages.push(message);
            }
            _ => {}
        }
    }
    messages.reverse();

    let queued = if row.queued > 0 { db.all(QUEUED, params![row.session_id]).await? } else { Vec::new() };
    let SessionState { status, turn, last_turn_error, waiting_for, .. } = sessions.state(&row);
    let (title, last_event_id) = (row.title(), row.last_seq.to_string());
    Ok(Transcript { title, status, turn, messages, omitted_older, queued, last_turn_error, waiting_for, last_event_id })
}

/// A record as a message or a tool result.
pub(crate) fn present(Stored { seq, created_at, record, author, .. }: Stored, tool_bytes: u32) -> SessionEvent {
    let mut tool_calls = Vec::new();
    let (role, text) = match record.0 {
        Record::Entry(Entry::ToolResult(ToolResult { call_id, text, is_error, .. })) => {
            let output = clip(&text, tool_bytes as usize).into_owned();
            return SessionEvent::ToolResult { tool_call_id: call_id, output, is_error };
        }
        Record::Entry(Entry::User { text }) => (Role::User, text),
        Record::Entry(Entry::Assistant(answer)) => {
            tool_calls.extend(answer.tool_calls().map(|call| present_call(call, tool_bytes as usize)));
            (Role::Assistant, answer.text())
        }
        Record::Entry(Entry::Question { text, .. }) => (Role::Assistant, text),
        Record::Entry(Entry::Compaction { summary, .. }) => {
            (Role::System, format!("The conversation was compacted. The agent goes on from this summary:\n\n{summary}"))
        }
        Record::Entry(Entry::Notice { text }) | Record::Note(text) => (Role::System, text),
    };
    SessionEvent::Message(Message { message_id: seq, role, author, text, tool_calls, created_at })
}

fn present_call(call: &turn::ToolCall, most: usize) -> ToolCall {
    let mut input = serde_json::from_str(&call.arguments).unwrap_or_else(|_| call.arguments.as_str().into());
    shorten_strings(&mut input, most);
    ToolCall { tool_call_id: call.id.clone(), name: call.name.clone(), input, output: None, is_error: false }
}

fn shorten_strings(value: &mut Value, most: usize) {
    match value {
        Value::String(text) => *text = clip(text, most).into_owned(),
        Value::Array(items) => items.iter_mut().for_each(|item| shorten_strings(item, most)),
        Value::Object(fields) => fields.values_mut().for_each(|field| shorten_strings(field, most)),
        _ => {}
    }
}
