//! Reads a tool's arguments as models really send them, and says what is wrong with the rest.

use beeuni_api::Problem;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, value::RawValue};

use crate::rpc;

/// Not counting a file's content. Small values take many times their length in memory once parsed.
const MAX_BYTES: usize = 2 << 20;
const MAX_CAUSE_CHARS: usize = 400;

pub(crate) fn read<T: DeserializeOwned>(tool: &str, given: Option<&RawValue>, schema: &Value) -> Result<T, Problem> {
    if given.is_some_and(is_too_large) {
        let detail = format!("The arguments are over {MAX_BYTES} bytes. Put long text in a file, with `write_file`.");
        return Err(Problem::too_large(detail));
    }
    let given = given.map(|json| serde_json::from_str(json.get())).transpose();
    let mut given = given.map_err(|error| mistake(tool, schema, &error.to_string()))?.unwrap_or_default();
    mend(&mut given, schema);
    let mut fields = match given {
        Value::Object(fields) => fields,
        blank if is_blank(&blank, schema) => Map::new(),
        _ => return Err(mistake(tool, schema, "they are not an object")),
    };
    // Cursor makes this one up for a tool that takes none.
    fields.shift_remove("random_string");
    fields.retain(|name, value| {
        let schema_of_value = &schema["properties"][name];
        mend(value, schema_of_value);
        !value.is_null() && (is_required(name, schema) || !is_blank(value, schema_of_value))
    });
    serde_path_to_error::deserialize(Value::Object(fields)).map_err(|error| mistake(tool, schema, &error.to_string()))
}

fn is_too_large(given: &RawValue) -> bool {
    #[derive(serde::Deserialize)]
    struct File<'a> {
        #[serde(borrow, alias = "content_base64")]
        content: &'a RawValue,
    }
    let content = || rpc::object(Some(given)).map(|File { content }| content.get()).filter(|it| it.starts_with('"'));
    given.get().len() > MAX_BYTES && given.get().len() - content().map_or(0, str::len) > MAX_BYTES
}

fn is_required(name: &str, schema: &Value) -> bool {
    schema["required"].as_array().is_some_and(|required| required.iter().any(|other| other == name))
}

/// What a model writes where it has nothing to say.
fn is_blank(value: &Value, schema: &Value) -> bool {
    value.is_null() || value == "" || (value == 0 && schema["minimum"] == 1)
}

/// Gives a value the type that the schema asks for, where its meaning is plain.
fn mend(value: &mut Value, schema: &Value) {
    let Some(kind) = schema["type"].as_str() else { return };
    if kind != "string"
        && let Some(unpacked) = value.as_str().and_then(|text| serde_json::from_str(text).ok())
    {
        *value = unpacked;
    }
    match (kind, &mut *value) {
        ("string", Value::Number(_) | Value::Bool(_)) => *value = value.to_string().into(),
        ("string", Value::String(text)) => {
            let mut words = schema["enum"].as_array().into_iter().flatten().filter_map(Value::as_str);
            if let Some(word) = words.find(|word| word.eq_ignore_ascii_case(&text.replace('-', ""))) {
                *value = word.into();
            }
        }
        ("integer", Value::Number(number)) if number.is_f64() => {
            if let Some(whole) = number.as_f64().filter(|number| number.fract() == 0.0) {
                *value = (whole as i64).into();
            }
        }
        ("array", Value::Array(items)) => items.iter_mut().for_each(|item| mend(item, &schema["items"])),
        _ => {}
    }
}

fn mistake(tool: &str, schema: &Value, cause: &str) -> Problem {
    let cause: String = cause.chars().take(MAX_CAUSE_CHARS).collect();
    // Ids and names end their own messages with the next step.
    if cause.ends_with('.') {
        return Problem::invalid_input(cause);
    }
    let parameters = schema["properties"].as_object().into_iter().flatten().map(|(name, property)| {
        let need = if is_required(name, schema) { ", required" } else { "" };
        format!("{name} ({}{need})", property["type"].as_str().unwrap_or_default())
    });
    let parameters = Some(parameters.collect::<Vec<_>>().join(", ")).filter(|list| !list.is_empty());
    let source = match &*cause {
        "missing field `project_id`" => " `list_projects` gives project ids.",
        "missing field `session_id`" => " `start_session` and `list_sessions` give session ids.",
        _ => "",
    };
    let parameters = parameters.as_deref().unwrap_or("no arguments");
    Problem::invalid_input(format!("Bad arguments: {cause}. Call `{tool}` with {parameters}.{source}"))
}

#[cfg(test)]
mod tests {
    use std::num::NonZeroU32;

    use serde_json::json;

    use super::*;

    #[derive(Debug, Default, PartialEq, serde::Deserialize, schemars::JsonSchema)]
    #[serde(deny_unknown_fields)]
    struct Arguments {
        content: String,
        name: Option<String>,
        limit: Option<NonZeroU32>,
        cancel: Option<bool>,
        args: Option<Vec<String>>,
        body: Option<Map<String, Value>>,
    }

    fn read_json(given: &Value) -> Result<Arguments, Problem> {
        read("tool", Some(&serde_json::value::to_raw_value(given).unwrap()), &crate::schema::of::<Arguments>())
    }

    #[test]
    fn a_blank_is_absent_unless_the_argument_is_required() {
        let blanks = json!({ "content": "", "name": "", "limit": 0, "cancel": null, "args": "", "body": "null" });
        assert_eq!(read_json(&blanks), Ok(Arguments::default()));
    }

    #[test]
    fn a_value_of_a_near_type_is_read_as_it_was_meant() {
        let exact =
            json!({ "content": "{}", "name": "7", "limit": 2, "cancel": true, "args": ["5"], "body": { "a": "" } });
        let near = json!({ "content": "{}", "name": 7, "limit": "2.0", "cancel": "true", "args": "[5]", "body": r#"{"a":""}"# });
        assert_eq!(read_json(&near), Ok(serde_json::from_value(exact.clone()).unwrap()));
        assert_eq!(read_json(&exact.to_string().into()), read_json(&exact));
    }
}
