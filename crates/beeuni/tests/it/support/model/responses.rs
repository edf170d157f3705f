//! OpenAI's Responses API, with nothing stored.

use anyhow::{bail, ensure};
use serde_json::{Map, Value, json};

use super::{Calls, Reply, Seen, TestResult, fields, identifier, list, pieces, text};

pub fn check(body: &Value) -> TestResult<Seen> {
    fields(
        body,
        "model input",
        "stream store include reasoning instructions tools max_output_tokens prompt_cache_key",
    )?;
    ensure!(body["store"] == false, "the conversation must not be stored with the vendor");
    let mut seen = Seen { system: text(&body["instructions"])?, ..Seen::default() };
    for tool in list(&body["tools"]) {
        fields(tool, "type name parameters strict", "description")?;
        ensure!(tool["type"] == "function" && tool["strict"] == false, "a strict schema must require every property");
        seen.tools.push(identifier(&tool["name"])?);
    }

    let (items, mut calls) = (list(&body["input"]), Calls::default());
    for (at, item) in items.iter().enumerate() {
        match text(&item["type"])?.as_str() {
            "message" => {
                fields(item, "type role content", "phase")?;
                calls.all_closed()?;
                if item["role"] == "user" {
                    seen.told.push(text(&item["content"])?);
                } else {
                    ensure!(item["phase"].is_string(), "an assistant message lost its phase");
                }
            }
            "reasoning" => {
                fields(item, "type id summary encrypted_content", "")?;
                ensure!(item["encrypted_content"] == seal(&text(&item["id"])?), "the encrypted content is not valid");
                let is_followed = |next: &Value| next["type"] == "function_call" || next["role"] == "assistant";
                ensure!(items.get(at + 1).is_some_and(is_followed), "reasoning came without its following item");
            }
            "function_call" => {
                fields(item, "type call_id name arguments", "")?;
                serde_json::from_str::<Map<_, _>>(&text(&item["arguments"])?)?;
                let reasoning = format!("rs_{}", text(&item["call_id"])?.split('_').nth(1).unwrap_or_default());
                ensure!(items[..at].iter().any(|earlier| earlier["id"] == reasoning), "a call lost its reasoning");
                identifier(&item["name"]).and(calls.open(&item["call_id"]))?;
            }
            "function_call_output" => {
                fields(item, "type call_id output", "")?;
                calls.close(&item["call_id"])?;
                seen.told.push(text(item["output"].pointer("/0/text").unwrap_or(&item["output"]))?);
                seen.images += list(&item["output"]).iter().filter(|part| part["type"] == "input_image").count();
            }
            other => bail!("unknown item {other}"),
        }
    }
    calls.all_closed().and(Ok(seen))
}

fn seal(id: &str) -> String {
    format!("sealed-{id}")
}

pub fn events(reply: &Reply, number: usize) -> [Vec<Value>; 2] {
    let id = format!("rs_{number}");
    let mut items =
        vec![(json!({ "type": "reasoning", "id": id, "summary": [], "encrypted_content": seal(&id) }), "", "")];
    if !reply.text.is_empty() {
        let phase = if reply.calls.is_empty() { "final_answer" } else { "commentary" };
        let content = json!([{ "type": "output_text", "text": reply.text, "annotations": [] }]);
        let item = json!({ "type": "message", "id": "msg_1", "role": "assistant", "phase": phase, "content": content });
        items.push((item, "response.output_text.delta", &reply.text));
    }
    for (at, (name, arguments)) in reply.calls.iter().enumerate() {
        let call_id = format!("call_{number}_{at}");
        let item =
            json!({ "type": "function_call", "id": "fc_1", "call_id": call_id, "name": name, "arguments": arguments });
        items.push((item, "response.function_call_arguments.delta", arguments));
    }

    let mut opening =
        vec![json!({ "type": "response.created", "response": { "status": "in_progress", "usage": null } })];
    for (index, (item, delta_type, streamed)) in items.iter().enumerate() {
        let begun = json!({ "type": item["type"], "id": item["id"] });
        opening.push(json!({ "type": "response.output_item.added", "output_index": index, "item": begun }));
        opening.extend(
            pieces(streamed).iter().map(|piece| json!({ "type": delta_type, "output_index": index, "delta": piece })),
        );
        opening.push(json!({ "type": "response.output_item.done", "output_index": index, "item": item }));
    }
    let usage = json!({ "input_tokens": reply.input_tokens.unwrap_or(100), "output_tokens": 20 });
    let details = reply.is_truncated.then(|| json!({ "reason": "max_output_tokens" }));
    let ending = if reply.is_truncated { "response.incomplete" } else { "response.completed" };
    [opening, vec![json!({ "type": ending, "response": { "usage": usage, "incomplete_details": details } })]]
}
