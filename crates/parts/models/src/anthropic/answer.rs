use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::{
    Answer, Delta, Failure, FailureKind, Part, Stop, ToolCall, Usage,
    stream::{Lenient, Reader},
};

#[derive(Default)]
pub(crate) struct Reading {
    blocks: BTreeMap<u64, Part>,
    usage: Usage,
    stop: Option<Stop>,
    is_closed: bool,
}

impl Reader for Reading {
    fn read(&mut self, event: &Value) -> Result<Vec<Delta>, Failure> {
        let index = event["index"].count();
        match event["type"].text() {
            "message_start" => self.count(&event["message"]["usage"]),
            "content_block_start" => self.blocks.extend(start(&event["content_block"]).map(|part| (index, part))),
            "content_block_delta" => {
                let delta = self.blocks.get_mut(&index).and_then(|part| extend(part, &event["delta"]));
                return Ok(delta.into_iter().collect());
            }
            "message_delta" => {
                self.count(&event["usage"]);
                self.stop = event["delta"]["stop_reason"].as_str().map(stop).transpose()?.or(self.stop);
            }
            "message_stop" => self.is_closed = true,
            "error" => return Err(Failure::from_event(&event["error"])),
            _ => {}
        }
        Ok(Vec::new())
    }

    fn is_closed(&self) -> bool {
        self.is_closed
    }

    fn finish(self: Box<Self>) -> Option<Answer> {
        let stop = self.stop.filter(|_| self.is_closed)?;
        Some(Answer { parts: self.blocks.into_values().collect(), stop, usage: self.usage, ..Answer::default() })
    }
}

impl Reading {
    /// The counts are running totals, and a later event may leave some out.
    fn count(&mut self, usage: &Value) {
        for (total, field) in [
            (&mut self.usage.input_tokens, "input_tokens"),
            (&mut self.usage.cache_read_tokens, "cache_read_input_tokens"),
            (&mut self.usage.cache_write_tokens, "cache_creation_input_tokens"),
            (&mut self.usage.output_tokens, "output_tokens"),
        ] {
            *total = usage[field].as_u64().unwrap_or(*total);
        }
    }
}

fn start(block: &Value) -> Option<Part> {
    Some(match block["type"].text() {
        "text" => Part::text(block["text"].text()),
        "thinking" => Part::Reasoning { text: block["thinking"].text().into(), signature: None },
        "redacted_thinking" => {
            Part::Reasoning { text: String::new(), signature: Some(json!({ "redacted": block["data"] })) }
        }
        "tool_use" => Part::ToolCall(ToolCall {
            id: block["id"].text().into(),
            name: block["name"].text().into(),
            ..ToolCall::default()
        }),
        _ => return None,
    })
}

fn extend(part: &mut Part, delta: &Value) -> Option<Delta> {
    match (part, delta["type"].text()) {
        (Part::Text { text, .. }, "text_delta") => {
            text.push_str(delta["text"].text());
            return Some(Delta::Text(delta["text"].text().into()));
        }
        (Part::Reasoning { text, .. }, "thinking_delta") => {
            text.push_str(delta["thinking"].text());
            return Some(Delta::Reasoning(delta["thinking"].text().into()));
        }
        (Part::Reasoning { signature, .. }, "signature_delta") => {
            *signature = Some(json!({ "signature": delta["signature"] }));
        }
        (Part::ToolCall(call), "input_json_delta") => call.arguments.push_str(delta["partial_json"].text()),
        _ => {}
    }
    None
}

fn stop(reason: &str) -> Result<Stop, Failure> {
    match reason {
        "end_turn" | "tool_use" | "stop_sequence" => Ok(Stop::Complete),
        "max_tokens" => Ok(Stop::Length),
        "refusal" => Ok(Stop::Refusal),
        "model_context_window_exceeded" => {
            Err(Failure::new(FailureKind::ContextOverflow, "The context window filled up during the answer."))
        }
        other => Err(Failure::stopped_early(other)),
    }
}
