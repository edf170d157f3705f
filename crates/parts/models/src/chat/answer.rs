use serde_json::{Value, json};

use super::REASONING_FIELDS;
use crate::{
    Answer, Delta, Failure, Part, Signature, Stop, ToolCall, Usage,
    stream::{Lenient, Reader},
};

#[derive(Default)]
pub(crate) struct Reading {
    reasoning: String,
    reasoning_field: Option<&'static str>,
    /// OpenRouter's record of the reasoning, with the signatures of the vendor behind it.
    reasoning_details: Vec<Value>,
    text: String,
    text_signature: Signature,
    /// With the index that the server gave each.
    calls: Vec<(Option<u64>, ToolCall)>,
    usage: Usage,
    stop: Option<Stop>,
}

impl Reader for Reading {
    fn read(&mut self, chunk: &Value) -> Result<Vec<Delta>, Failure> {
        let choice = &chunk["choices"][0];
        if let Some(error) = [&chunk["error"], &choice["error"]].into_iter().find(|error| !error.is_null()) {
            return Err(Failure::from_event(error));
        }
        if chunk["usage"].is_object() {
            self.usage = usage(&chunk["usage"]);
        }
        self.stop = stop(choice["finish_reason"].text())?.or(self.stop);

        let delta = &choice["delta"];
        delta["tool_calls"].items().iter().for_each(|piece| self.extend_call(piece));
        delta["reasoning_details"].items().iter().for_each(|piece| self.extend_details(piece));
        self.text_signature = signature(delta).or(self.text_signature.take());

        let mut deltas = Vec::new();
        if let Some(field) = REASONING_FIELDS.into_iter().find(|field| !delta[field].text().is_empty()) {
            self.reasoning_field = Some(field);
            self.reasoning.push_str(delta[field].text());
            deltas.push(Delta::Reasoning(delta[field].text().into()));
        }
        let text = [delta["content"].text(), delta["refusal"].text()].concat();
        if !text.is_empty() {
            self.text.push_str(&text);
            deltas.push(Delta::Text(text));
        }
        Ok(deltas)
    }

    /// The usage comes after the finish reason, so the stream is read to its end.
    fn is_closed(&self) -> bool {
        false
    }

    fn finish(self: Box<Self>) -> Option<Answer> {
        let signature = match self.reasoning_details.as_slice() {
            [] => self.reasoning_field.map(|field| json!({ "field": field })),
            details => Some(json!({ "reasoning_details": details })),
        };
        let reasoning = signature.is_some().then_some(Part::Reasoning { text: self.reasoning, signature });
        let text = (!self.text.is_empty()).then_some(Part::Text { text: self.text, signature: self.text_signature });
        let calls = self.calls.into_iter().map(|(_, call)| Part::ToolCall(call));
        let parts = reasoning.into_iter().chain(text).chain(calls).collect();
        Some(Answer { parts, stop: self.stop?, usage: self.usage, ..Answer::default() })
    }
}

impl Reading {
    /// OpenAI sends a call in pieces that share an index. Google sends each whole, with no index or always the same.
    fn extend_call(&mut self, piece: &Value) {
        let (index, id, name) = (piece["index"].as_u64(), piece["id"].text(), piece["function"]["name"].text());
        let continues = |call: &ToolCall| name.is_empty() || call.name.is_empty() || (!id.is_empty() && id == call.id);
        let under_way = self.calls.iter().rposition(|(at, _)| *at == index).filter(|at| continues(&self.calls[*at].1));
        let at = under_way.unwrap_or_else(|| {
            self.calls.push((index, ToolCall { id: id.into(), ..ToolCall::default() }));
            self.calls.len() - 1
        });
        let call = &mut self.calls[at].1;
        if !name.is_empty() {
            call.name = name.into();
        }
        call.arguments.push_str(piece["function"]["arguments"].text());
        call.signature = signature(piece).or(call.signature.take());
    }

    /// Readable reasoning comes in pieces, and its signature holds only for the whole.
    fn extend_details(&mut self, piece: &Value) {
        let words = if piece["type"] == "reasoning.summary" { "summary" } else { "text" };
        let continues = |last: &&mut Value| {
            let is_same = last["type"] == piece["type"] && last["index"] == piece["index"];
            is_same && piece["type"] != "reasoning.encrypted" && last["signature"].text().is_empty()
        };
        let Some(Value::Object(last)) = self.reasoning_details.last_mut().filter(continues) else {
            return self.reasoning_details.push(piece.clone());
        };
        for (field, value) in piece.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null()) {
            match last.get_mut(field) {
                Some(Value::String(earlier)) if field == words => earlier.push_str(value.text()),
                _ => _ = last.insert(field.clone(), value.clone()),
            }
        }
    }
}

/// Google's thought signature.
fn signature(carrier: &Value) -> Signature {
    carrier["extra_content"].as_object().map(|extra| json!({ "extra_content": extra }))
}

fn usage(usage: &Value) -> Usage {
    let input = usage["prompt_tokens"].count();
    // Google counts its reasoning in the total alone.
    let output = usage["completion_tokens"].count().max(usage["total_tokens"].count().saturating_sub(input));
    Usage::with_cache_inside(input, &usage["prompt_tokens_details"], output)
}

fn stop(reason: &str) -> Result<Option<Stop>, Failure> {
    match reason {
        "" => Ok(None),
        "stop" | "tool_calls" | "eos" | "end_turn" => Ok(Some(Stop::Complete)),
        "length" => Ok(Some(Stop::Length)),
        // Google adds which filter it was.
        _ if reason.starts_with("content_filter") => Ok(Some(Stop::Refusal)),
        other => Err(Failure::stopped_early(other)),
    }
}
