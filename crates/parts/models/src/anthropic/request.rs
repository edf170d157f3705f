use serde_json::{Value, json};

use crate::{Answer, Conversation, Message, Part, Target, ToolResult, format::identifier};

pub(crate) fn request(conversation: &Conversation, target: Target<'_>) -> Value {
    let mut body = json!({
        "model": target.name,
        "max_tokens": target.max_output_tokens,
        "stream": true,
        "messages": messages(conversation, target),
    });
    if !conversation.system.is_empty() {
        body["system"] = json!([{ "type": "text", "text": conversation.system, "cache_control": cache_mark() }]);
    }
    if !conversation.tools.is_empty() {
        let tools = conversation.tools.iter();
        body["tools"] = tools
            .map(|tool| json!({ "name": tool.name, "description": tool.description, "input_schema": tool.parameters }))
            .collect();
    }
    if thinks_adaptively(target.name) {
        body["thinking"] = json!({ "type": "adaptive", "display": "summarized" });
    }
    body
}

fn cache_mark() -> Value {
    json!({ "type": "ephemeral" })
}

/// Claude 4.6 and later. Older models refuse the setting.
fn thinks_adaptively(model: &str) -> bool {
    // A date, as in `claude-opus-4-20250514`, is too large for a `u8`.
    let version: Vec<u8> = model.split(['-', '.']).filter_map(|part| part.parse().ok()).collect();
    model.starts_with("claude-") && version.as_slice() >= [4, 6].as_slice()
}

fn messages(conversation: &Conversation, target: Target<'_>) -> Vec<Value> {
    let mut turns: Vec<(&str, Vec<Value>)> = Vec::new();
    for message in &conversation.messages {
        let (role, blocks) = match message {
            Message::User { text } => ("user", vec![text_block(text)]),
            Message::Tool(result) => ("user", vec![result_block(result)]),
            Message::Assistant(answer) => ("assistant", answer_blocks(answer, target)),
        };
        match turns.last_mut() {
            Some((last_role, earlier)) if *last_role == role => earlier.extend(blocks),
            _ if blocks.is_empty() => {}
            _ => turns.push((role, blocks)),
        }
    }
    // The newest mark writes the cache. The one before it is where the last request wrote, however many blocks ago.
    let asked = turns.iter_mut().rev().filter(|(role, _)| *role == "user").take(2);
    asked.filter_map(|(_, blocks)| blocks.last_mut()).for_each(|block| block["cache_control"] = cache_mark());
    turns.into_iter().map(|(role, blocks)| json!({ "role": role, "content": blocks })).collect()
}

/// Blank text is refused.
fn text_block(text: &str) -> Value {
    json!({ "type": "text", "text": if text.trim().is_empty() { "(empty)" } else { text } })
}

fn result_block(ToolResult { call_id, text, image, is_error }: &ToolResult) -> Value {
    let image = image.iter().map(|image| {
        json!({ "type": "image", "source": { "type": "base64", "media_type": image.media_type, "data": image.base64 } })
    });
    let content: Value = [text_block(text)].into_iter().chain(image).collect();
    json!({ "type": "tool_result", "tool_use_id": identifier(call_id), "content": content, "is_error": is_error })
}

fn answer_blocks(answer: &Answer, target: Target<'_>) -> Vec<Value> {
    let block = |part: &Part| match part {
        Part::Text { text, .. } => Some(text_block(text)),
        Part::Reasoning { text, signature } => {
            let signed = |field| target.signed(answer, signature, field);
            let open = signed("signature").map(|it| json!({ "type": "thinking", "thinking": text, "signature": it }));
            open.or_else(|| signed("redacted").map(|data| json!({ "type": "redacted_thinking", "data": data })))
        }
        Part::ToolCall(call) => Some(json!({
            "type": "tool_use",
            "id": identifier(&call.id),
            "name": identifier(&call.name),
            "input": call.replayed_arguments(),
        })),
    };
    answer.replayed_parts().filter_map(block).collect()
}
