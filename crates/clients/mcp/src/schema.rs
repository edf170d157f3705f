//! Makes a type's JSON Schema plain enough for every client: one `type` a node, no unions, no references.

use schemars::{JsonSchema, generate::SchemaSettings};
use serde_json::{Map, Value, json};

pub(crate) fn of<T: JsonSchema>() -> Value {
    let mut generator = SchemaSettings::draft2020_12().with(|it| it.inline_subschemas = true).into_generator();
    flatten(T::json_schema(&mut generator).as_value())
}

fn flatten(node: &Value) -> Value {
    let mut flat = match node["anyOf"].as_array().or(node["oneOf"].as_array()) {
        Some(choices) => merge(choices),
        None => shape(node),
    };
    if let Some(description) = node["description"].as_str() {
        flat["description"] = description.replace('\n', " ").into();
    }
    flat
}

/// An `Option` is its content, since `required` says what may be left out. Documented words are one `enum`.
fn merge(choices: &[Value]) -> Value {
    match &choices.iter().filter(|choice| choice["type"] != "null").collect::<Vec<_>>()[..] {
        [only] => flatten(only),
        several => json!({ "type": "string", "enum": several.iter().flat_map(|it| words(it)).collect::<Vec<_>>() }),
    }
}

fn words(node: &Value) -> impl Iterator<Item = &str> {
    node["enum"].as_array().into_iter().flatten().chain([&node["const"]]).filter_map(Value::as_str)
}

fn shape(node: &Value) -> Value {
    let types = node["type"].as_array().into_iter().flatten().chain([&node["type"]]);
    let kind = types.filter_map(Value::as_str).find(|kind| *kind != "null").unwrap_or("object");
    let mut flat = json!({ "type": kind });
    match kind {
        "object" => {
            let properties = node["properties"].as_object().into_iter().flatten();
            flat["properties"] = properties.map(|(name, it)| (name.clone(), flatten(it))).collect::<Map<_, _>>().into();
            if let Some(required) = node.get("required") {
                flat["required"] = required.clone();
            }
            if node["additionalProperties"] != false {
                flat["additionalProperties"] = true.into();
            }
        }
        "array" => flat["items"] = flatten(&node["items"]),
        "string" if words(node).next().is_some() => flat["enum"] = words(node).collect(),
        "integer" if node["minimum"] == 1 => flat["minimum"] = 1.into(),
        _ => {}
    }
    flat
}

#[cfg(test)]
mod tests {
    use beeuni_api::{ProjectId, sessions::SessionStatus};

    use super::*;

    #[test]
    fn what_clients_reject_is_flattened_away() {
        #[derive(JsonSchema, serde::Serialize)]
        #[serde(deny_unknown_fields)]
        struct Arguments {
            id: ProjectId,
            names: Option<Vec<String>>,
            anything: Option<Value>,
            /// How it
            /// stands.
            status: Option<SessionStatus>,
        }
        let properties = json!({
            "id": { "type": "string" },
            "names": { "type": "array", "items": { "type": "string" } },
            "anything": { "type": "object", "properties": {}, "additionalProperties": true },
            "status": { "type": "string", "enum": ["running", "stopped", "failed"], "description": "How it stands." },
        });
        assert_eq!(of::<Arguments>(), json!({ "type": "object", "properties": properties, "required": ["id"] }));
    }
}
