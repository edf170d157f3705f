use serde_json::{Value, json};

use crate::{Answer, Conversation, Message, Part, Target, Tool, ToolResult, format::identifier};

pub(crate) fn request(conversation: &Conversation, target: Target<'_>) -> Value {
    let input = conversation.messages.iter().flat_map(|message| match message {
        Message::User { text } => vec![json!({ "type": "message", "role": "user", "content": text })],
        Message::Assistant(answer) => answer_items(answer, target),
        Message::Tool(result) => vec![result_item(result)],
    });
    let mut body = json!({
        "model": target.name,
        "max_output_tokens": target.max_output_tokens,
        "stream": true,
        "store": false,
        "prompt_cache_key": target.cache_key,
        "instructions": conversation.system,
        "tools": conversation.tools.iter().map(tool).collect::<Value>(),
        "input": input.collect::<Value>(),
    });
    // With nothing stored, reasoning survives a tool call only as encrypted content. Models with none refuse to be asked.
    if !target.name.starts_with("gpt-4") && !target.name.contains("-chat") {
        body["include"] = json!(["reasoning.encrypted_content"]);
        // Several of these do not reason unless asked.
        if target.name.starts_with("gpt-5.") && !target.name.contains("-pro") {
            body["reasoning"] = json!({ "effort": "medium" });
        }
    }
    body
}

/// Strict mode, which is the default, would make every optional argument required.
fn tool(Tool { name, description, parameters }: &Tool) -> Value {
    json!({ "type": "function", "name": name, "description": description, "parameters": parameters, "strict": false })
}

fn result_item(ToolResult { call_id, text, image, .. }: &ToolResult) -> Value {
    let output = image.as_ref().map_or_else(
        || json!(text),
        |image| json!([{ "type": "input_text", "text": text }, { "type": "input_image", "image_url": image.data_url() }]),
    );
    json!({ "type": "function_call_output", "call_id": identifier(call_id), "output": output })
}

fn answer_items(answer: &Answer, target: Target<'_>) -> Vec<Value> {
    let item = |part: &Part| match part {
        Part::Text { text, signature } => {
            let mut item = json!({ "type": "message", "role": "assistant", "content": text });
            if let Some(phase) = target.signed(answer, signature, "phase") {
                item["phase"] = phase.clone();
            }
            Some(item)
        }
        Part::Reasoning { signature, .. } => target.signed(answer, signature, "item").cloned(),
        Part::ToolCall(call) => Some(json!({
            "type": "function_call",
            "call_id": identifier(&call.id),
            "name": identifier(&call.name),
            "arguments": call.replayed_arguments().to_string(),
        })),
    };
    answer.replayed_parts().filter_map(item).collect()
}
