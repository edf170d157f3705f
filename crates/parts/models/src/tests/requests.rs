use serde_json::{Value, json};

use super::CHAT;
use crate::*;

/// A turn with a signed answer of `signer`, whose one call is as broken as a model can make it.
fn body(format: Format, name: &str, signer: &str) -> Value {
    let signature = Some(json!({ "signature": "SIGNED", "item": "SIGNED", "reasoning_details": "SIGNED" }));
    let call = ToolCall {
        id: "functions.run:0".into(),
        name: "run it".into(),
        arguments: "{\"a".into(),
        signature: Some(json!({ "extra_content": "SIGNED" })),
    };
    let result = ToolResult { call_id: call.id.clone(), text: "Not run".into(), ..ToolResult::default() };
    let parts = vec![Part::Reasoning { text: "Hm".into(), signature }, Part::text(" "), Part::ToolCall(call)];
    let answer = Answer { model: signer.into(), parts, ..Answer::default() };
    let messages = vec![Message::User { text: "Go".into() }, Message::Assistant(answer), Message::Tool(result)];
    let conversation = Conversation { system: "Be brief".into(), tools: vec![], messages };
    let target = Target { id: "this", name, max_output_tokens: 100, cache_key: "session" };
    serde_json::from_slice(format.request("http://model", None, target, &conversation).unwrap().body()).unwrap()
}

#[test]
fn signatures_go_back_only_to_the_model_that_made_them() {
    for format in [Format::Anthropic, Format::Responses, CHAT, Format::Chat(Dialect::Google)] {
        assert!(body(format, "model", "this").to_string().contains("SIGNED"), "{format:?}");
        assert!(!body(format, "model", "another").to_string().contains("SIGNED"), "{format:?}");
    }
    let unsigned = &body(Format::Chat(Dialect::Google), "gemini-3-pro", "another")["messages"][2]["tool_calls"][0];
    assert_eq!(unsigned["extra_content"]["google"]["thought_signature"], "skip_thought_signature_validator");
}

#[test]
fn another_models_broken_call_is_sent_in_a_shape_that_anthropic_takes() {
    assert_eq!(
        body(Format::Anthropic, "model", "another")["messages"][1]["content"],
        json!([{ "type": "tool_use", "id": "functions_run_0", "name": "run_it", "input": {} }])
    );
}

#[test]
fn each_vendor_is_asked_to_cache() {
    let anthropic = body(Format::Anthropic, "model", "this");
    for block in ["/system/0", "/messages/0/content/0", "/messages/2/content/0"] {
        assert_eq!(anthropic.pointer(block).unwrap()["cache_control"]["type"], "ephemeral");
    }
    assert_eq!(body(Format::Responses, "model", "this")["prompt_cache_key"], "session");
    let openrouter = body(Format::Chat(Dialect::OpenRouter), "anthropic/claude-opus-5.5", "this");
    assert_eq!(openrouter["cache_control"]["type"], "ephemeral");
}

#[test]
fn only_models_that_take_adaptive_thinking_are_asked_for_it() {
    let thinks = |name: &&str| body(Format::Anthropic, name, "this")["thinking"].is_object();
    assert!(["claude-opus-4-6", "claude-sonnet-5", "claude-haiku-5-5"].iter().all(thinks));
    assert!(!["claude-haiku-4-5-20251001", "claude-opus-4-20250514", "claude-3-7-sonnet", "glm-5"].iter().any(thinks));
}
