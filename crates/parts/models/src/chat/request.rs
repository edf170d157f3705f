use serde_json::{Value, json};

use super::REASONING_FIELDS;
use crate::{Answer, Conversation, Dialect, Message, Part, Target, Tool, format::identifier};

/// What Google takes in place of a thought signature, on a call that another model made.
const UNSIGNED: &str = "skip_thought_signature_validator";

pub(crate) fn request(conversation: &Conversation, target: Target<'_>, dialect: Dialect) -> Value {
    let mut body = json!({
        "model": target.name,
        // The older name, which is the only one that Ollama reads.
        "max_tokens": target.max_output_tokens,
        "stream": true,
        "stream_options": { "include_usage": true },
        "messages": messages(conversation, target, dialect),
    });
    if !conversation.tools.is_empty() {
        body["tools"] = conversation.tools.iter().map(tool).collect();
    }
    if dialect == Dialect::OpenRouter {
        body["session_id"] = target.cache_key.into();
        // The other vendors behind it cache unasked.
        if target.name.starts_with("anthropic/") {
            body["cache_control"] = json!({ "type": "ephemeral" });
        }
    }
    body
}

fn tool(Tool { name, description, parameters }: &Tool) -> Value {
    json!({ "type": "function", "function": { "name": name, "description": description, "parameters": parameters } })
}

fn messages(conversation: &Conversation, target: Target<'_>, dialect: Dialect) -> Vec<Value> {
    let mut messages = Vec::new();
    if !conversation.system.is_empty() {
        messages.push(json!({ "role": "system", "content": conversation.system }));
    }
    // A tool message holds only text, so images follow the last result of their batch.
    let mut images = Vec::new();
    let mut remaining = conversation.messages.iter().peekable();
    while let Some(message) = remaining.next() {
        match message {
            Message::User { text } => say(&mut messages, text),
            Message::Assistant(answer) => messages.extend(assistant(answer, target, dialect)),
            Message::Tool(result) => {
                let id = identifier(&result.call_id);
                messages.push(json!({ "role": "tool", "tool_call_id": id, "content": result.text }));
                images.extend(result.image.iter().flat_map(|image| {
                    let label = json!({ "type": "text", "text": format!("The image of tool call {id}:") });
                    [label, json!({ "type": "image_url", "image_url": { "url": image.data_url() } })]
                }));
            }
        }
        if !images.is_empty() && !matches!(remaining.peek(), Some(Message::Tool(_))) {
            messages.push(json!({ "role": "user", "content": std::mem::take(&mut images) }));
        }
    }
    messages
}

/// Some chat templates refuse two user messages in a row.
fn say(messages: &mut Vec<Value>, text: &str) {
    match messages.last_mut().filter(|last| last["role"] == "user").map(|last| &mut last["content"]) {
        Some(Value::String(earlier)) => earlier.extend(["\n\n", text]),
        Some(Value::Array(earlier)) => earlier.push(json!({ "type": "text", "text": text })),
        _ => messages.push(json!({ "role": "user", "content": text })),
    }
}

/// What a server attached to its answer goes back in the field that it came in.
fn assistant(answer: &Answer, target: Target<'_>, dialect: Dialect) -> Option<Value> {
    answer.replayed_parts().next()?;
    let text = Some(answer.text()).filter(|text| !text.trim().is_empty());
    let mut message = json!({ "role": "assistant", "content": text });
    let mut calls = Vec::new();
    let echo = |into: &mut Value, signature, field| {
        if let Some(value) = target.signed(answer, signature, field) {
            into[field] = value.clone();
        }
    };
    for part in answer.replayed_parts() {
        match part {
            Part::Text { signature, .. } => echo(&mut message, signature, "extra_content"),
            Part::Reasoning { text, signature } => {
                echo(&mut message, signature, "reasoning_details");
                let came_in = target.signed(answer, signature, "field").and_then(Value::as_str);
                if let Some(field) = came_in.filter(|field| REASONING_FIELDS.contains(field)) {
                    message[field] = json!(text);
                }
            }
            Part::ToolCall(call) => {
                let function =
                    json!({ "name": identifier(&call.name), "arguments": call.replayed_arguments().to_string() });
                let mut sent = json!({ "id": identifier(&call.id), "type": "function", "function": function });
                // Google signs only the first call of an answer, and demands that one.
                if dialect == Dialect::Google && calls.is_empty() {
                    sent["extra_content"] = json!({ "google": { "thought_signature": UNSIGNED } });
                }
                echo(&mut sent, &call.signature, "extra_content");
                calls.push(sent);
            }
        }
    }
    if !calls.is_empty() {
        message["tool_calls"] = calls.into();
    }
    Some(message)
}
