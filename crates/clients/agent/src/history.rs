//! What the stored entries mean for the model. A new entry only ever adds to the messages, so the cache holds.

use beeuni_api::{
    providers::{Conversation, Message},
    turn::{Answer, Entry, Part, Stop, ToolCall},
};

/// On the low side for prose, and about right for code.
pub(crate) const BYTES_PER_TOKEN: usize = 3;
const TOKENS_PER_IMAGE: usize = 1600;

pub(crate) fn messages(history: &[Entry]) -> Vec<Message> {
    let mut messages = Vec::new();
    for entry in history {
        match entry {
            Entry::User { text } => messages.push(Message::User { text: text.clone() }),
            Entry::Notice { text } => messages.push(Message::User { text: format!("[From Beeuni: {text}]") }),
            Entry::Assistant(answer) => {
                messages.push(Message::Assistant(answer.clone()));
                messages.extend(remark_on(answer).map(|remark| Message::User { text: remark.into() }));
            }
            // A call that a failed turn left open is answered after the next message, but belongs before it.
            Entry::ToolResult(result) => {
                let later = messages.iter().rev().take_while(|message| matches!(message, Message::User { .. })).count();
                messages.insert(messages.len() - later, Message::Tool(result.clone()));
            }
            // The model has it as its own call of `ask`.
            Entry::Question { .. } => {}
            Entry::Compaction { summary, .. } => messages.push(Message::User {
                text: format!(
                    "[The conversation grew long, and these notes replace it. Go on from them.]\n\n{summary}"
                ),
            }),
        }
    }
    messages
}

/// What the model must be told of an answer that neither called a tool nor came to a proper end.
pub(crate) fn remark_on(answer: &Answer) -> Option<&'static str> {
    match answer.stop {
        _ if answer.tool_calls().next().is_some() => None,
        Stop::Interrupted => Some("[The person interrupted that reply.]"),
        Stop::Length => {
            Some("[That reply reached the limit on output. Go on from where it stopped, in smaller steps.]")
        }
        Stop::Complete if answer.text().trim().is_empty() => {
            Some("[That reply was empty. Go on with the task, or tell the person how it stands.]")
        }
        Stop::Complete | Stop::Refusal => None,
    }
}

fn last_answer(history: &[Entry]) -> Option<(&Answer, &[Entry])> {
    history.iter().enumerate().rev().find_map(|(at, entry)| match entry {
        Entry::Assistant(answer) => Some((answer, &history[at + 1..])),
        _ => None,
    })
}

/// The calls of the last answer that have no result. They are answered in order.
pub(crate) fn open_calls(history: &[Entry]) -> Vec<ToolCall> {
    let Some((answer, since)) = last_answer(history) else { return Vec::new() };
    let answered = since.iter().filter(|entry| matches!(entry, Entry::ToolResult(_))).count();
    answer.tool_calls().skip(answered).cloned().collect()
}

/// Some servers give calls no id, or the same one in each answer, and others then refuse the conversation.
pub(crate) fn give_unique_ids(answer: &mut Answer, history: &[Entry]) {
    let mut taken: Vec<&str> = history
        .iter()
        .filter_map(|entry| if let Entry::ToolResult(result) = entry { Some(&*result.call_id) } else { None })
        .collect();
    for part in &mut answer.parts {
        if let Part::ToolCall(call) = part {
            if call.id.is_empty() || taken.contains(&&*call.id) {
                call.id = format!("call_{:016x}", rand::random::<u64>());
            }
            taken.push(&call.id);
        }
    }
}

/// The provider's last count, and a guess at what has been added since.
pub(crate) fn tokens(conversation: &Conversation) -> u64 {
    let mut bytes = 0;
    for message in conversation.messages.iter().rev() {
        bytes += match message {
            Message::Assistant(answer) if answer.usage.total() > 0 => {
                return answer.usage.total().saturating_add((bytes / BYTES_PER_TOKEN) as u64);
            }
            Message::Assistant(answer) => {
                answer.text().len() + answer.tool_calls().map(|call| call.arguments.len()).sum::<usize>()
            }
            Message::User { text } => text.len(),
            Message::Tool(result) => result.text.len() + result.image.iter().len() * TOKENS_PER_IMAGE * BYTES_PER_TOKEN,
        };
    }
    ((conversation.system.len() + bytes) / BYTES_PER_TOKEN) as u64
}

/// Takes out the images, or else the signatures, and says whether there were any.
///
/// A model may not see images. A signature goes stale when the key, the prompt or a masked secret changes. Either
/// would get every later request of the session refused, in words that differ from server to server.
pub(crate) fn simplify(messages: &mut [Message]) -> bool {
    let mut has_changed = false;
    for message in &mut *messages {
        if let Message::Tool(result) = message
            && result.image.take().is_some()
        {
            result.text += " It cannot be shown: the model refused the request that held it.";
            has_changed = true;
        }
    }
    if has_changed {
        return true;
    }
    for message in messages {
        let Message::Assistant(answer) = message else { continue };
        for part in &mut answer.parts {
            let (Part::Text { signature, .. }
            | Part::Reasoning { signature, .. }
            | Part::ToolCall(ToolCall { signature, .. })) = part;
            has_changed |= signature.take().is_some();
        }
    }
    has_changed
}
