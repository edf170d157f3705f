use serde_json::{Value, json};

use crate::{
    Answer, Delta, Failure, Part, Stop, ToolCall, Usage,
    stream::{Lenient, Reader},
};

#[derive(Default)]
pub(crate) struct Reading {
    answer: Answer,
    is_closed: bool,
}

impl Reader for Reading {
    fn read(&mut self, event: &Value) -> Result<Vec<Delta>, Failure> {
        let (delta, response) = (event["delta"].text(), &event["response"]);
        match event["type"].text() {
            "response.output_text.delta" | "response.refusal.delta" => return Ok(vec![Delta::Text(delta.into())]),
            "response.reasoning_summary_text.delta" | "response.reasoning_text.delta" => {
                return Ok(vec![Delta::Reasoning(delta.into())]);
            }
            "response.output_item.done" => self.answer.parts.extend(part(&event["item"])),
            "response.completed" => self.close(response, Stop::Complete),
            "response.incomplete" => match response["incomplete_details"]["reason"].text() {
                "max_output_tokens" => self.close(response, Stop::Length),
                "content_filter" => self.close(response, Stop::Refusal),
                other => return Err(Failure::stopped_early(other)),
            },
            "response.failed" => return Err(Failure::from_event(&response["error"])),
            "error" => return Err(Failure::from_event(event.get("error").unwrap_or(event))),
            _ => {}
        }
        Ok(Vec::new())
    }

    fn is_closed(&self) -> bool {
        self.is_closed
    }

    fn finish(self: Box<Self>) -> Option<Answer> {
        self.is_closed.then_some(self.answer)
    }
}

impl Reading {
    fn close(&mut self, response: &Value, stop: Stop) {
        let usage = &response["usage"];
        let (input, output) = (usage["input_tokens"].count(), usage["output_tokens"].count());
        self.answer.usage = Usage::with_cache_inside(input, &usage["input_tokens_details"], output);
        self.answer.stop = stop;
        self.is_closed = true;
    }
}

fn part(item: &Value) -> Option<Part> {
    let words = |field: &str| {
        item[field].items().iter().filter_map(|piece| piece["text"].as_str().or(piece["refusal"].as_str()))
    };
    Some(match item["type"].text() {
        "message" => Part::Text {
            text: words("content").collect(),
            signature: item["phase"].as_str().map(|phase| json!({ "phase": phase })),
        },
        "reasoning" => Part::Reasoning {
            text: words("summary").chain(words("content")).collect::<Vec<_>>().join("\n\n"),
            signature: item["encrypted_content"].as_str().map(|encrypted| {
                let (id, summary) = (&item["id"], item["summary"].items());
                json!({ "item": { "type": "reasoning", "id": id, "summary": summary, "encrypted_content": encrypted } })
            }),
        },
        "function_call" => Part::ToolCall(ToolCall {
            id: item["call_id"].text().into(),
            name: item["name"].text().into(),
            arguments: item["arguments"].text().into(),
            signature: None,
        }),
        _ => return None,
    })
}
