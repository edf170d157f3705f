//! Anthropic's Messages API, with thinking that is bound to all that came before it.

use anyhow::{bail, ensure};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{Calls, Reply, Seen, TestResult, fields, identifier, list, pieces, text};

const THOUGHT: &str = "Let me see.";

pub fn check(body: &Value) -> TestResult<Seen> {
    fields(body, "model max_tokens messages", "stream system tools thinking")?;
    ensure!(body.to_string().matches(r#""cache_control":"#).count() <= 4, "at most 4 blocks take cache_control");
    ensure!(body["thinking"].is_null() || body["thinking"]["type"] == "adaptive", "thinking must be adaptive");
    let mut seen = Seen::default();
    for block in list(&body["system"]) {
        seen.system += &words(block)?;
    }
    for tool in list(&body["tools"]) {
        fields(tool, "name input_schema", "description cache_control")?;
        ensure!(tool["input_schema"]["type"] == "object", "input_schema must be of an object");
        seen.tools.push(identifier(&tool["name"])?);
    }

    let (messages, mut calls) = (list(&body["messages"]), Calls::default());
    ensure!(messages.len() % 2 == 1, "the conversation must end with a user message");
    for (at, message) in messages.iter().enumerate() {
        fields(message, "role content", "")?;
        ensure!(message["role"] == ["user", "assistant"][at % 2], "roles must alternate");
        ensure!(!list(&message["content"]).is_empty(), "a message must have content");
        for block in list(&message["content"]) {
            match (at % 2 == 0, text(&block["type"])?.as_str()) {
                (true, "text") => seen.told.push(calls.all_closed().and(words(block))?),
                (true, "tool_result") => {
                    fields(block, "type tool_use_id", "content is_error cache_control")?;
                    calls.close(&block["tool_use_id"])?;
                    seen.told.push(words(&block["content"][0])?);
                    for image in &list(&block["content"])[1..] {
                        fields(&image["source"], "type media_type data", "")?;
                        seen.images += 1;
                    }
                }
                (false, "text") => _ = words(block)?,
                (false, "tool_use") => {
                    fields(block, "type id name input", "cache_control")?;
                    ensure!(block["input"].is_object(), "tool_use.input must be an object");
                    identifier(&block["name"]).and(calls.open(&block["id"]))?;
                }
                (false, "thinking") => {
                    fields(block, "type thinking signature", "")?;
                    let is_intact = block["thinking"] == THOUGHT && block["signature"] == sign(body, at);
                    ensure!(
                        is_intact,
                        "Invalid `signature` in `thinking` block. It is bound to a different conversation."
                    );
                }
                (_, other) => bail!("a {other} block cannot be in a message of the {}", message["role"]),
            }
        }
        if at % 2 == 0 {
            calls.all_closed()?;
        }
    }
    Ok(seen)
}

fn words(block: &Value) -> TestResult<String> {
    fields(block, "type text", "cache_control")?;
    let words = text(&block["text"])?;
    ensure!(!words.trim().is_empty(), "text content blocks must contain non-whitespace text");
    Ok(words)
}

/// Over the system prompt, the tools and the first `count` messages. Cache marks may move.
fn sign(body: &Value, count: usize) -> String {
    let prefix = json!([body["system"], body["tools"], list(&body["messages"])[..count]]).to_string();
    let digest = Sha256::digest(prefix.replace(r#","cache_control":{"type":"ephemeral"}"#, ""));
    digest.iter().map(|byte| format!("{byte:02x}")).collect()
}

pub fn events(reply: &Reply, number: usize, request: &Value) -> [Vec<Value>; 2] {
    let deltas = |kind: &str, field: &str, whole: &str| -> Vec<Value> {
        pieces(whole).into_iter().map(|piece| json!({ "type": kind, field: piece })).collect()
    };
    let mut thinking = deltas("thinking_delta", "thinking", THOUGHT);
    thinking.push(json!({ "type": "signature_delta", "signature": sign(request, list(&request["messages"]).len()) }));
    let mut blocks = vec![(json!({ "type": "thinking", "thinking": "", "signature": "" }), thinking)];
    if !reply.text.is_empty() {
        blocks.push((json!({ "type": "text", "text": "" }), deltas("text_delta", "text", &reply.text)));
    }
    for (at, (name, arguments)) in reply.calls.iter().enumerate() {
        let start = json!({ "type": "tool_use", "id": format!("toolu_{number}_{at}"), "name": name, "input": {} });
        blocks.push((start, deltas("input_json_delta", "partial_json", arguments)));
    }

    let usage =
        json!({ "input_tokens": reply.input_tokens.unwrap_or(100), "cache_read_input_tokens": 0, "output_tokens": 1 });
    let message = json!({ "id": "msg_1", "type": "message", "role": "assistant", "content": [], "usage": usage });
    let mut opening = vec![json!({ "type": "message_start", "message": message }), json!({ "type": "ping" })];
    for (index, (block, deltas)) in blocks.into_iter().enumerate() {
        opening.push(json!({ "type": "content_block_start", "index": index, "content_block": block }));
        opening.extend(
            deltas.iter().map(|delta| json!({ "type": "content_block_delta", "index": index, "delta": delta })),
        );
        opening.push(json!({ "type": "content_block_stop", "index": index }));
    }
    let reason = match reply {
        Reply { is_truncated: true, .. } => "max_tokens",
        _ if reply.calls.is_empty() => "end_turn",
        _ => "tool_use",
    };
    let ending =
        json!({ "type": "message_delta", "delta": { "stop_reason": reason }, "usage": { "output_tokens": 20 } });
    [opening, vec![ending, json!({ "type": "message_stop" })]]
}
