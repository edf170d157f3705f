use std::time::Duration;

use bytes::Bytes;
use futures_util::{StreamExt, stream};
use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{Value, json};

use super::CHAT;
use crate::*;

const USAGE: Usage = Usage { input_tokens: 10, cache_read_tokens: 200, cache_write_tokens: 30, output_tokens: 4 };

/// The events of an answer that says `words` and calls `run` with `arguments`. The last is the one that completes it.
fn events(format: Format, words: &[String], arguments: &[String]) -> Vec<Value> {
    let each = |pieces: &[String], event: &dyn Fn(&String) -> Value| pieces.iter().map(event).collect::<Vec<_>>();
    let cache = json!({ "cached_tokens": 200, "cache_write_tokens": 30 });
    match format {
        Format::Anthropic => {
            let start = |index, block| json!({ "type": "content_block_start", "index": index, "content_block": block });
            let delta = |index, delta| json!({ "type": "content_block_delta", "index": index, "delta": delta });
            let usage =
                json!({ "input_tokens": 10, "cache_read_input_tokens": 200, "cache_creation_input_tokens": 30 });
            [
                vec![json!({ "type": "message_start", "message": { "usage": usage } }), start(0, json!({ "type": "text" }))],
                each(words, &|text| delta(0, json!({ "type": "text_delta", "text": text }))),
                vec![json!({ "type": "of_next_year" }), start(1, json!({ "type": "tool_use", "id": "1", "name": "run" }))],
                each(arguments, &|json| delta(1, json!({ "type": "input_json_delta", "partial_json": json }))),
                vec![
                    json!({ "type": "message_delta", "delta": { "stop_reason": "tool_use" }, "usage": { "output_tokens": 4 } }),
                    json!({ "type": "message_stop" }),
                ],
            ]
            .concat()
        }
        Format::Responses => {
            let done = |item| json!({ "type": "response.output_item.done", "item": item });
            let usage = json!({ "input_tokens": 240, "input_tokens_details": cache, "output_tokens": 4 });
            let rest = vec![
                done(json!({ "type": "message", "content": [{ "type": "output_text", "text": words.concat() }] })),
                done(
                    json!({ "type": "function_call", "call_id": "1", "name": "run", "arguments": arguments.concat() }),
                ),
                json!({ "type": "response.completed", "response": { "usage": usage } }),
            ];
            [each(words, &|text| json!({ "type": "response.output_text.delta", "delta": text })), rest].concat()
        }
        Format::Chat(_) => {
            let usage = json!({ "prompt_tokens": 240, "prompt_tokens_details": cache, "total_tokens": 244 });
            [
                each(words, &|text| json!({ "choices": [{ "delta": { "content": text, "tool_calls": null } }] })),
                vec![call_chunk(json!({ "index": 0, "id": "1", "function": { "name": "run" } }))],
                each(arguments, &|json| call_chunk(json!({ "index": 0, "function": { "arguments": json } }))),
                vec![json!({ "choices": [{ "finish_reason": "tool_calls" }], "usage": usage })],
            ]
            .concat()
        }
    }
}

fn call_chunk(call: Value) -> Value {
    json!({ "choices": [{ "delta": { "tool_calls": [call] } }] })
}

fn framed(events: &[Value], newline: &str) -> String {
    events
        .iter()
        .map(|event| format!(": hello\n\nevent: any\ndata: {event}\n\n"))
        .collect::<String>()
        .replace('\n', newline)
}

fn read(format: Format, body: &[u8], chunk_bytes: usize, then_stalls: bool) -> Vec<ModelEvent> {
    let chunks: Vec<_> = body.chunks(chunk_bytes).map(|chunk| Ok(Bytes::copy_from_slice(chunk))).collect();
    let body = stream::iter(chunks).chain(stream::pending().take(then_stalls.into()));
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
    runtime.block_on(format.read_answer(body, Duration::from_millis(1)).collect())
}

fn ending(format: Format, events: &[Value]) -> ModelEvent {
    read(format, framed(events, "\n").as_bytes(), 100, false).pop().unwrap()
}

fn formats() -> impl Strategy<Value = Format> {
    prop::sample::select(vec![Format::Anthropic, Format::Responses, CHAT])
}

fn pieces() -> impl Strategy<Value = Vec<String>> {
    prop::collection::vec("[a é🐝\"\\\\\r\n:{]{1,6}", 1..6)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn an_answer_is_the_same_however_its_bytes_arrive(
        format in formats(), words in pieces(), arguments in pieces(), newline in "\r?\n", chunk_bytes in 1..200_usize,
    ) {
        let body = framed(&events(format, &words, &arguments), &newline);
        let call = ToolCall { id: "1".into(), name: "run".into(), arguments: arguments.concat(), signature: None };
        let parts = vec![Part::text(words.concat()), Part::ToolCall(call)];
        let mut expected: Vec<_> = words.into_iter().map(|word| ModelEvent::Delta(Delta::Text(word))).collect();
        expected.push(ModelEvent::Answer(Answer { parts, usage: USAGE, ..Answer::default() }));
        prop_assert_eq!(read(format, body.as_bytes(), chunk_bytes, false), expected);
    }

    #[test]
    fn a_stream_that_ends_or_stalls_at_any_byte_is_a_failure_to_retry(
        format in formats(), words in pieces(), cut: prop::sample::Index, stalls: bool,
    ) {
        let body = framed(&events(format, &words, &words), "\n");
        let last = read(format, &body.as_bytes()[..cut.index(body.len())], 50, stalls).pop();
        let is_transient = matches!(last, Some(ModelEvent::Failure(Failure { kind: FailureKind::Transient, .. })));
        prop_assert!(is_transient, "{:?}", last);
    }
}

#[test]
fn an_error_in_the_middle_of_a_stream_ends_it() {
    let overloaded = json!({ "type": "error", "error": { "type": "overloaded_error", "message": "Overloaded" } });
    let too_long = json!({ "type": "response.failed", "response": { "error": { "code": "context_length_exceeded" } } });
    for (format, event, kind) in [
        (Format::Anthropic, overloaded, FailureKind::Transient),
        (Format::Responses, too_long, FailureKind::ContextOverflow),
        (CHAT, json!({ "error": { "code": 402, "message": "No credit" } }), FailureKind::OutOfCredit),
        (CHAT, json!({ "choices": [{ "finish_reason": "abort" }] }), FailureKind::Transient),
    ] {
        let mut events = events(format, &["Hello".into()], &[]);
        events.insert(1, event);
        assert!(matches!(ending(format, &events), ModelEvent::Failure(failure) if failure.kind == kind), "{events:?}");
    }
}

#[test]
fn tool_calls_are_told_apart_however_a_server_numbers_them() {
    let piece = |index: Value, id, name, arguments| {
        call_chunk(json!({ "index": index, "id": id, "function": { "name": name, "arguments": arguments } }))
    };
    for mut events in [
        vec![piece(json!(0), "1", "a", "{"), piece(json!(1), "2", "b", "{}"), piece(json!(0), "", "", "}")],
        vec![piece(json!(0), "1", "a", "{"), piece(json!(0), "1", "a", "}"), piece(json!(0), "2", "b", "{}")],
        vec![piece(json!(null), "", "a", "{}"), piece(json!(null), "", "b", "{}")],
    ] {
        events.push(json!({ "choices": [{ "finish_reason": "stop" }] }));
        let ModelEvent::Answer(answer) = ending(CHAT, &events) else { panic!("no answer") };
        let calls: Vec<_> = answer.tool_calls().map(|call| [&call.name, &call.arguments]).collect();
        assert_eq!(calls, [["a", "{}"], ["b", "{}"]]);
    }
}
