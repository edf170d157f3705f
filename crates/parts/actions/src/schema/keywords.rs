//! The keywords that hold no schema, as JSON Schema 2020-12 writes them. Those that make no sense are left out.

use serde_json::{Map, Value, json};

use crate::document::{is_set, items, scalar_text};

const MAX_EXAMPLE_BYTES: usize = 300;
const FILE_HINT: &str = r#"A file: upload it as an attachment, and pass {"$beeuni_attachment": "<id>"}."#;

pub(super) fn convert(source: &Value) -> Map<String, Value> {
    let mut schema = Map::new();
    let mut types = types(&source["type"]);
    // `type: object` is often left beside choices that are strings or lists.
    let mut forms = ["anyOf", "oneOf"].into_iter().flat_map(|keyword| items(&source[keyword]));
    if forms.any(|form| self::types(&form["type"]).iter().any(|name| !types.contains(name))) {
        types.clear();
    }
    // Kubernetes says so of a port or a count, and in Swagger 2.0 can only call it a string.
    if source["format"] == "int-or-string" || is_set(&source["x-kubernetes-int-or-string"]) {
        types = vec!["integer", "string"];
    }
    let choices = choices(source, &types);
    if !types.is_empty() && !types.contains(&"null") && is_nullable(source) {
        types.push("null");
    }
    match types[..] {
        [] => None,
        [one] => schema.insert("type".into(), one.into()),
        _ => schema.insert("type".into(), types.into()),
    };
    match choices.as_deref() {
        None => None,
        Some([one]) if source.get("const").is_some() => schema.insert("const".into(), one.clone()),
        Some(choices) => schema.insert("enum".into(), choices.into()),
    };
    for (keyword, value) in source.as_object().into_iter().flatten() {
        if let Some(value) = sound_value(keyword, value) {
            schema.insert(keyword.clone(), value);
        }
    }
    let example = source.get("example").or(items(&source["examples"]).first());
    if let Some(example) = example.filter(|example| is_short(example)) {
        schema.insert("examples".into(), json!([example]));
    }
    mend_bounds(source, &mut schema);
    if is_file(source) {
        let description = format!("{} {FILE_HINT}", source["description"].as_str().unwrap_or_default());
        schema.insert("description".into(), description.trim().into());
    }
    schema
}

pub(super) fn is_nullable(source: &Value) -> bool {
    is_set(&source["nullable"]) || is_set(&source["x-nullable"])
}

/// As Swagger 2.0, OpenAPI 3.0 and 3.1 each say it.
pub(super) fn is_file(source: &Value) -> bool {
    let is_content = |media_type: &str| !media_type.contains("json") && source.get("contentEncoding").is_none();
    source["type"] == "file"
        || source["format"] == "binary"
        || source["contentMediaType"].as_str().is_some_and(is_content)
}

fn sound_value(keyword: &str, value: &Value) -> Option<Value> {
    let as_it_is = |is_sound: bool| is_sound.then(|| value.clone());
    // Some generators quote every number.
    let number = || value.as_number().cloned().or_else(|| value.as_str()?.parse().ok());
    match keyword {
        "title" | "description" | "format" | "contentMediaType" | "contentEncoding" => {
            as_it_is(value.as_str().is_some_and(|text| !text.is_empty()))
        }
        "pattern" => as_it_is(value.as_str().is_some_and(|pattern| !is_regex_literal(pattern))),
        "minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum" => number().map(Value::Number),
        "multipleOf" => number().filter(|step| step.as_f64() > Some(0.0)).map(Value::Number),
        "minLength" | "maxLength" | "minItems" | "maxItems" | "minProperties" | "maxProperties" => {
            number()?.as_f64().filter(|count| *count >= 0.0 && count.fract() == 0.0).map(|count| (count as u64).into())
        }
        "uniqueItems" | "deprecated" => as_it_is(*value == true),
        // An MCP server refuses a call that does not repeat this argument in a header.
        "x-mcp-header" => as_it_is(value.is_string()),
        "default" => as_it_is(is_short(value)),
        _ => None,
    }
}

fn is_short(value: &Value) -> bool {
    !value.is_null() && value.to_string().len() <= MAX_EXAMPLE_BYTES
}

/// `/^\d+$/i`, pasted from a program with its slashes, matches nothing.
fn is_regex_literal(pattern: &str) -> bool {
    let flags = pattern.strip_prefix('/').and_then(|rest| rest.rsplit_once('/'));
    flags.is_some_and(|(_, flags)| flags.chars().all(|flag| "gimsuxy".contains(flag)))
}

/// Empty for any type, which is also what an unknown one is taken for.
fn types(written: &Value) -> Vec<&'static str> {
    let known = |name: &Value| {
        let name = if name.is_null() { "null" } else { name.as_str()? };
        let all = ["string", "integer", "number", "boolean", "array", "object", "null"];
        if name == "file" { Some("string") } else { all.into_iter().find(|known| name.eq_ignore_ascii_case(known)) }
    };
    let names = if written.is_string() { std::slice::from_ref(written) } else { items(written) };
    let mut types = Vec::new();
    for name in names {
        match known(name) {
            Some(name) if !types.contains(&name) => types.push(name),
            Some(_) => {}
            None => return Vec::new(),
        }
    }
    types
}

/// The only values that are allowed, where those agree with `types`.
fn choices(source: &Value, types: &[&str]) -> Option<Vec<Value>> {
    let written = source.get("const").map_or(items(&source["enum"]), std::slice::from_ref);
    let agreeing = |choice: &Value| {
        let fits = |name: &&str| match choice {
            Value::Null => true,
            Value::Bool(_) => *name == "boolean",
            Value::Number(_) => *name == "number" || *name == "integer",
            Value::String(_) => *name == "string",
            Value::Array(_) => *name == "array",
            Value::Object(_) => *name == "object",
        };
        if types.is_empty() || types.iter().any(fits) {
            return Some(choice.clone());
        }
        scalar_text(choice).filter(|_| types.contains(&"string")).map(Value::String)
    };
    let mut choices: Vec<Value> = written.iter().map(agreeing).collect::<Option<_>>()?;
    if !choices.is_empty() && is_nullable(source) && !choices.contains(&Value::Null) {
        choices.push(Value::Null);
    }
    Some(choices).filter(|choices| !choices.is_empty())
}

fn mend_bounds(source: &Value, schema: &mut Map<String, Value>) {
    let pairs = [("minimum", "maximum"), ("minLength", "maxLength"), ("minItems", "maxItems")];
    for (least, most) in pairs {
        let bound = |keyword| schema.get(keyword).and_then(Value::as_f64);
        if bound(least).zip(bound(most)).is_some_and(|(least, most)| least > most) {
            schema.retain(|keyword, _| keyword != least && keyword != most);
        }
    }
    // Draft 4 has a flag beside the bound.
    for (exclusive, bound) in [("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")] {
        if source[exclusive] == true
            && let Some(limit) = schema.shift_remove(bound)
        {
            schema.insert(exclusive.into(), limit);
        }
    }
}
