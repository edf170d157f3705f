//! Says in words what a schema takes.

use serde_json::Value;

use super::nesting::definition_name;
use crate::{document::items, wording::shorten};

const MAX_LISTED: usize = 20;
/// How many schemas are read for one sentence.
const MAX_SCHEMAS: usize = 200;
const MAX_CHARS: usize = 600;
const LIMITS: [(&str, &str, &str); 13] = [
    ("minimum", "at least ", ""),
    ("exclusiveMinimum", "more than ", ""),
    ("maximum", "at most ", ""),
    ("exclusiveMaximum", "less than ", ""),
    ("multipleOf", "a multiple of ", ""),
    ("minLength", "at least ", " character"),
    ("maxLength", "at most ", " character"),
    ("pattern", "matching ", ""),
    ("format", "in the format ", ""),
    ("minItems", "at least ", " item"),
    ("maxItems", "at most ", " item"),
    ("minProperties", "at least ", " field"),
    ("maxProperties", "at most ", " field"),
];

/// Such as `an integer (at least 1, at most 100)`. `schema` is a part of `whole`.
pub(super) fn takes(schema: &Value, whole: &Value) -> String {
    let mut choices = choices(schema, whole, MAX_SCHEMAS);
    choices.dedup();
    if choices.is_empty() { "a value of its schema".to_owned() } else { shorten(&choices.join(" or "), MAX_CHARS) }
}

fn choices(schema: &Value, whole: &Value, schemas: usize) -> Vec<String> {
    if let Some(only) = schema.get("const") {
        return vec![written(only)];
    }
    if let Some(values) = schema["enum"].as_array() {
        return vec![format!("one of {}", listed(values.iter().map(written)))];
    }
    // Each level has less to spend, so a schema that holds itself comes to an end.
    let share = schemas / items(&schema["anyOf"]).len().clamp(2, MAX_LISTED);
    let within = |inner: &Value| if share > 0 { choices(inner, whole, share) } else { Vec::new() };
    let limits = limits(schema).map(|limits| format!(" ({limits})")).unwrap_or_default();
    let kind = |name: &Value| match name.as_str().unwrap_or_default() {
        "null" => "null".to_owned(),
        "boolean" => "true or false".to_owned(),
        "array" => match &within(&schema["items"])[..] {
            [] => format!("a list{limits}"),
            item => format!("a list{limits}, each item {}", item.join(" or ")),
        },
        "object" if schema["required"].is_array() => {
            format!("an object{limits} with {}", listed(items(&schema["required"]).iter().map(shown)))
        }
        name @ ("integer" | "object") => format!("an {name}{limits}"),
        name => format!("a {name}{limits}"),
    };
    let mut kinds: Vec<String> = types(schema).iter().map(kind).collect();
    if kinds.is_empty() && !limits.is_empty() {
        kinds.push(format!("a value{limits}"));
    }
    if !kinds.is_empty() {
        return kinds;
    }
    match definition_name(schema).map(|name| &whole["$defs"][name]).or(items(&schema["allOf"]).first()) {
        Some(inner) => within(inner),
        None => items(&schema["anyOf"]).iter().take(MAX_LISTED).flat_map(within).take(MAX_LISTED).collect(),
    }
}

pub(super) fn types(schema: &Value) -> &[Value] {
    if schema["type"].is_string() { std::slice::from_ref(&schema["type"]) } else { items(&schema["type"]) }
}

fn limits(schema: &Value) -> Option<String> {
    let limit = |&(keyword, before, unit): &(&str, &str, &str)| {
        let limit = schema.get(keyword)?;
        let text = limit.as_str().map_or_else(|| limit.to_string(), |text| shorten(text, 200));
        Some(format!("{before}{text}{unit}{}", if unit.is_empty() || *limit == 1 { "" } else { "s" }))
    };
    let mut limits: Vec<String> = LIMITS.iter().filter_map(limit).collect();
    if schema["uniqueItems"] == true && schema["type"] == "array" {
        limits.push("no item twice".to_owned());
    }
    Some(limits.join(", ")).filter(|limits| !limits.is_empty())
}

pub(super) fn listed(entries: impl ExactSizeIterator<Item = String>) -> String {
    let more = entries.len().saturating_sub(MAX_LISTED);
    let first = entries.take(MAX_LISTED).collect::<Vec<_>>().join(", ");
    if more == 0 { first } else { format!("{first} and {more} more") }
}

/// A value, short enough for a message.
pub(super) fn shown(value: &Value) -> String {
    match value {
        Value::Array(list) => format!("a list of {}", list.len()),
        Value::Object(_) => "an object".to_owned(),
        scalar => written(scalar),
    }
}

fn written(value: &Value) -> String {
    shorten(&value.to_string(), 60)
}
