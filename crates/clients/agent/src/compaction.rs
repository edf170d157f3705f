//! Replaces a long history by notes on it.
//!
//! The model is given the history as one plain text, which can be cut to any size. So compaction works even when the
//! conversation itself no longer fits.

use beeuni_api::{
    Problem,
    providers::{Conversation, FailureKind, Message, Model},
    turn::{Entry, Stop, Turn},
};

use crate::{
    history::{self, BYTES_PER_TOKEN},
    model::{self, Audience},
    text::clip,
};

/// Of a tool's input or result. The agent can read a file or run a command again.
const MAX_TOOL_BYTES: usize = 3000;
const MAX_LAST_STEPS_BYTES: usize = 12_000;
const MAX_TRIES: usize = 4;

/// Leaves room for the next answer, and for error in the estimate.
pub(crate) fn is_due(conversation: &Conversation, model: &Model) -> bool {
    let room = model.max_output_tokens.max(model.context_window / 5);
    let has_worked = conversation.messages.iter().any(|message| matches!(message, Message::Assistant(_)));
    has_worked && history::tokens(conversation) > model.context_window.saturating_sub(room).into()
}

/// Returns nothing if the person interrupts.
pub(crate) async fn compact(turn: &Turn, model: &Model) -> Result<Option<Entry>, Problem> {
    let record: String = turn.history.iter().map(render).collect();
    let mut room = (model.context_window / 2) as usize * BYTES_PER_TOKEN;
    let mut cause = format!("{} wrote no summary. Send a message to try again.", model.id);
    for _ in 0..MAX_TRIES {
        let conversation = Conversation {
            system: include_str!("../prompts/compaction.md").into(),
            messages: vec![Message::User {
                text: format!("<record>\n{}</record>\n\nWrite the notes.", clip(&record, room)),
            }],
            tools: Vec::new(),
        };
        match model::ask(turn, model, &conversation, Audience::Nobody).await? {
            Ok(answer) if answer.stop == Stop::Interrupted => return Ok(None),
            Ok(answer) if answer.stop == Stop::Refusal || answer.text().trim().is_empty() => {}
            Ok(answer) => {
                let summary = answer.text() + &verbatim(&turn.history, &record, room / 4);
                return Ok(Some(Entry::Compaction { summary, usage: answer.usage }));
            }
            Err(failure) => {
                cause = failure.message;
                if failure.kind != FailureKind::ContextOverflow {
                    break;
                }
                room = room.min(record.len()) / 2;
            }
        }
    }
    Err(model::failed(format!("The conversation is too long, and could not be summarised. {cause}")))
}

/// What no summary should put in other words: the person's last message, and the steps just taken.
fn verbatim(history: &[Entry], record: &str, room: usize) -> String {
    let mut text = String::new();
    if !matches!(history.last(), Some(Entry::User { .. })) {
        let start = record.len().saturating_sub(MAX_LAST_STEPS_BYTES.min(room / 2));
        text += &format!("\n\n# The last steps\n\n…{}", &record[record.ceil_char_boundary(start)..]);
    }
    if let Some(Entry::User { text: asked }) = history.iter().rfind(|entry| matches!(entry, Entry::User { .. })) {
        text += &format!("\n\n# The person's last message\n\n{}", clip(asked, room));
    }
    text
}

fn render(entry: &Entry) -> String {
    let tagged = |tag: &str, text: &str| format!("<{tag}>\n{text}\n</{tag}>\n");
    match entry {
        Entry::User { text } => tagged("person", text),
        Entry::Notice { text } => tagged("beeuni", text),
        Entry::Assistant(answer) => {
            let calls =
                answer.tool_calls().map(|call| format!("\n{}({})", call.name, clip(&call.arguments, MAX_TOOL_BYTES)));
            tagged("agent", (answer.text() + &calls.collect::<String>()).trim())
        }
        Entry::ToolResult(result) => tagged("tool_result", &clip(&result.text, MAX_TOOL_BYTES)),
        Entry::Question { .. } => String::new(),
        Entry::Compaction { summary, .. } => tagged("earlier_notes", summary),
    }
}
