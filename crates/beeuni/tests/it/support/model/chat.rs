//! Chat Completions, as Google, OpenRouter and local servers each speak it.

use anyhow::{bail, ensure};
use serde_json::{Map, Value, json};

use super::{Calls, Reply, Seen, TestResult, Wire, fields, identifier, list, pieces, text};

const THOUGHT: &str = "Let me see what to do.";

pub fn check(body: &Value, wire: Wire) -> TestResult<Seen> {
    let extras = if wire == Wire::OpenRouter { "session_id cache_control" } else { "" };
    fields(body, "model messages", &format!("stream stream_options max_tokens tools {extras}"))?;
    ensure!(body["tools"] != json!([]), "tools must not be empty");
    let (mut seen, mut calls) = (Seen::default(), Calls::default());
    for tool in list(&body["tools"]) {
        fields(tool, "type function", "").and(fields(&tool["function"], "name parameters", "description"))?;
        // Google takes only a part of JSON Schema.
        let schema = tool["function"]["parameters"].to_string();
        let unknown = ["$ref", "$schema", "\"null\"", "\"format\"", "additionalProperties"];
        ensure!(!unknown.iter().any(|word| schema.contains(word)), "unsupported schema {schema}");
        seen.tools.push(identifier(&tool["function"]["name"])?);
    }

    let mut last_role = String::new();
    for message in list(&body["messages"]) {
        let role = text(&message["role"])?;
        if role != "tool" {
            calls.all_closed()?;
            ensure!(role != last_role, "roles must alternate");
        }
        match role.as_str() {
            "system" if last_role.is_empty() => seen.system = text(&message["content"])?,
            "user" if message["content"].is_string() => seen.told.push(text(&message["content"])?),
            "user" => {
                seen.images += list(&message["content"]).iter().filter(|part| part["type"] == "image_url").count()
            }
            "assistant" => check_assistant(message, wire, &mut calls)?,
            "tool" => {
                fields(message, "role tool_call_id content", "")?;
                calls.close(&message["tool_call_id"])?;
                seen.told.push(text(&message["content"])?);
            }
            other => bail!("the role {other} cannot be here"),
        }
        last_role = role;
    }
    calls.all_closed().and(Ok(seen))
}

fn check_assistant(message: &Value, wire: Wire, calls: &mut Calls) -> TestResult {
    fields(message, "role content", "tool_calls reasoning_content reasoning_details")?;
    let made = list(&message["tool_calls"]);
    ensure!(message["content"].is_string() || !made.is_empty(), "an assistant message needs content or tool_calls");
    for call in made {
        fields(call, "id type function", if wire == Wire::Google { "extra_content" } else { "" })?;
        serde_json::from_str::<Map<_, _>>(&text(&call["function"]["arguments"])?)?;
        identifier(&call["function"]["name"]).and(calls.open(&call["id"]))?;
    }
    let Some(first) = made.first() else { return Ok(()) };
    let has_reasoning = match wire {
        Wire::Google => first["extra_content"] == thought_signature(&text(&first["id"])?),
        Wire::OpenRouter => message["reasoning_details"] == json!([detail(THOUGHT, "signed".into())]),
        _ => message["reasoning_content"] == THOUGHT,
    };
    ensure!(has_reasoning, "a tool call is missing its reasoning or thought signature: {message}");
    Ok(())
}

fn thought_signature(call_id: &str) -> Value {
    json!({ "google": { "thought_signature": format!("signed-{call_id}") } })
}

fn detail(text: &str, signature: Value) -> Value {
    json!({ "type": "reasoning.text", "text": text, "signature": signature, "format": "anthropic-claude-v1", "index": 0 })
}

pub fn events(reply: &Reply, number: usize, wire: Wire) -> [Vec<Value>; 2] {
    let mut deltas = vec![json!({ "role": "assistant", "content": null })];
    if wire == Wire::OpenRouter {
        let thinking =
            |piece: &String| json!({ "reasoning": piece, "reasoning_details": [detail(piece, Value::Null)] });
        deltas.extend(pieces(THOUGHT).iter().map(thinking));
        deltas.push(json!({ "reasoning_details": [detail("", "signed".into())] }));
    } else if wire == Wire::Compatible {
        deltas.extend(pieces(THOUGHT).iter().map(|piece| json!({ "reasoning_content": piece })));
    }
    deltas.extend(pieces(&reply.text).iter().map(|piece| json!({ "content": piece })));
    for (index, (name, arguments)) in reply.calls.iter().enumerate() {
        let id = format!("call_{number}_{index}");
        let mut call = json!({ "id": id, "type": "function", "function": { "name": name, "arguments": arguments } });
        let mut rest = Vec::new();
        // Google sends each call whole and with no index, and signs the first.
        if wire != Wire::Google {
            (call["index"], call["function"]["arguments"]) = (index.into(), "".into());
            rest.extend(
                pieces(arguments).iter().map(|piece| json!({ "index": index, "function": { "arguments": piece } })),
            );
        } else if index == 0 {
            call["extra_content"] = thought_signature(&id);
        }
        deltas.extend([call].into_iter().chain(rest).map(|piece| json!({ "tool_calls": [piece] })));
    }

    let chunk = |delta: Value, reason: Option<&str>| json!({ "object": "chat.completion.chunk", "choices": [{ "index": 0, "delta": delta, "finish_reason": reason }] });
    let reason = match reply {
        Reply { is_truncated: true, .. } => "length",
        _ if reply.calls.is_empty() || wire == Wire::Google => "stop",
        _ => "tool_calls",
    };
    let usage = json!({ "prompt_tokens": reply.input_tokens.unwrap_or(100), "completion_tokens": 20 });
    let closing = vec![chunk(json!({}), Some(reason)), json!({ "choices": [], "usage": usage }), json!("[DONE]")];
    [deltas.into_iter().map(|delta| chunk(delta, None)).collect(), closing]
}
