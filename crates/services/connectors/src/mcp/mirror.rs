//! The headers in which a call of the modern era repeats parts of its body, for gateways to route by.

use base64::{Engine, prelude::BASE64_STANDARD};
use http::{HeaderMap, HeaderName, HeaderValue};
use serde_json::Value;

/// With this, a schema asks for an argument to be repeated, and names the header.
const KEYWORD: &str = "x-mcp-header";

pub(super) fn headers(tool: &str, schema: &str, arguments: &Value) -> HeaderMap {
    let mut headers = HeaderMap::from_iter(header("mcp-name", tool));
    if schema.contains(KEYWORD) {
        add_arguments(&serde_json::from_str(schema).unwrap_or_default(), arguments, &mut headers);
    }
    headers
}

fn add_arguments(schema: &Value, given: &Value, headers: &mut HeaderMap) {
    for (name, value) in given.as_object().into_iter().flatten() {
        let schema = &schema["properties"][name];
        match (schema[KEYWORD].as_str(), value) {
            (_, Value::Object(_)) => add_arguments(schema, value, headers),
            (None, _) | (_, Value::Null | Value::Array(_)) => {}
            (Some(name), value) => {
                let text = value.as_str().map_or_else(|| value.to_string(), String::from);
                headers.extend(header(&format!("mcp-param-{name}"), &text));
            }
        }
    }
}

/// Text that a header cannot carry as it is goes in base64.
fn header(name: &str, text: &str) -> Option<(HeaderName, HeaderValue)> {
    let is_printable = text.bytes().all(|byte| (b' '..=b'~').contains(&byte));
    let is_plain = is_printable && text == text.trim() && !text.starts_with("=?base64?");
    let value = if is_plain { text.into() } else { format!("=?base64?{}?=", BASE64_STANDARD.encode(text)) };
    Some((name.parse().ok()?, value.try_into().ok()?))
}
