//! Turns a tool's result into data that a model can read and `select` can reach into.

use beeuni_api::json;
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
struct ToolResult<'a> {
    #[serde(borrow, skip_serializing_if = "Option::is_none")]
    structured_content: Option<&'a RawValue>,
    #[serde(borrow)]
    content: Option<Vec<&'a RawValue>>,
    #[serde(skip_serializing)]
    is_error: Option<bool>,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "camelCase")]
enum Block {
    Text { text: String },
}

/// The object or list that a text holds.
fn as_json(text: &str) -> Option<&RawValue> {
    text.trim_start().starts_with(['{', '[']).then(|| serde_json::from_str(text).ok())?
}

/// Whether the texts say nothing that the structure does not. Servers are told to send it both ways.
fn only_repeat(texts: &[String], structure: &RawValue) -> bool {
    let known = || json::tokens(structure.get()).map(json::text);
    let mut rest = known();
    matches!(texts, [text] if known().any(|token| token == *text))
        || texts.iter().all(|text| match as_json(text) {
            Some(json) => json::tokens(json.get()).map(json::text).all(|said| rest.any(|token| token == said)),
            None => rest.any(|token| token == *text),
        })
}

/// Whether the tool failed, and its data: the plainest form that loses nothing.
pub(super) fn read(whole: Box<RawValue>) -> (bool, Box<RawValue>) {
    let parsed = serde_json::from_str::<ToolResult>(whole.get()).ok();
    let Some(result) = parsed else { return (false, whole) };
    let text = |block: &&RawValue| serde_json::from_str(block.get()).ok().map(|Block::Text { text }| text);
    let texts: Option<Vec<String>> = result.content.iter().flatten().map(text).collect();
    let data = match (result.structured_content, texts.as_deref()) {
        (None, _) if result.content.is_none() => None,
        (Some(structure), Some(texts)) if only_repeat(texts, structure) => Some(structure.to_owned()),
        (None, Some([text])) => as_json(text).map(RawValue::to_owned).or_else(|| to_raw_value(text).ok()),
        _ => to_raw_value(&result).ok(),
    };
    (result.is_error == Some(true), data.unwrap_or(whole))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn data(structure: Value, texts: &[&str]) -> String {
        let content: Vec<_> = texts.iter().map(|text| json!({ "type": "text", "text": text })).collect();
        read(to_raw_value(&json!({ "content": content, "structuredContent": structure })).unwrap()).1.get().into()
    }

    #[test]
    fn one_text_is_the_data_and_json_in_it_keeps_every_digit() {
        assert_eq!(data(Value::Null, &["[draft] 42"]), r#""[draft] 42""#);
        assert_eq!(data(Value::Null, &[r#" {"id":18446744073709551617}"#]), r#"{"id":18446744073709551617}"#);
    }

    #[test]
    fn text_is_left_out_only_where_it_repeats_the_structure() {
        for (structure, texts) in [
            (json!({ "name": "é", "n": 1 }), &["{\n  \"name\": \"\\u00e9\",\n  \"n\": 1\n}"][..]),
            (json!({ "result": [{ "a": 1 }, "b", 3] }), &[r#"{"a": 1}"#, "b", "3"]),
            (json!({ "result": r#"{"a": 1}"# }), &[r#"{"a": 1}"#]),
            (json!({ "done": true }), &[]),
        ] {
            assert_eq!(data(structure.clone(), texts), structure.to_string());
            let with_more = data(structure.clone(), &[texts, &["Your quota is nearly used."]].concat());
            assert!(with_more.contains("quota") && with_more.contains(&structure.to_string()), "{with_more}");
        }
    }
}
