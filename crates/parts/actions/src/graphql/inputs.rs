//! GraphQL's input types, as JSON Schema.

use serde_json::{Map, Value, json};

use super::schema::{Input, Kind, Schema, Type, TypeRef};

/// The scalar that takes a file, by the GraphQL multipart request specification.
pub(super) const UPLOAD: &str = "Upload";

/// What goes under `$defs` for a type, if anything.
pub(super) fn definition(schema: &Schema, of: &Type) -> Option<Value> {
    match of.kind {
        Kind::InputObject => Some(object(schema, of.input_fields.iter().map(|field| (field.name.as_str(), field)))),
        Kind::Enum => Some(json!({ "enum": Vec::from_iter(of.enum_values.iter().map(|value| &value.name)) })),
        _ => None,
    }
}

pub(super) fn object<'a>(schema: &Schema, inputs: impl Iterator<Item = (&'a str, &'a Input)>) -> Value {
    let (mut properties, mut required) = (Map::new(), Vec::new());
    for (name, input) in inputs {
        let mut property = value(schema, &input.takes);
        let default = input.default_value.as_ref().map(|default| format!("By default {default}."));
        let notes = [input.description.as_deref(), default.as_deref(), property["description"].as_str()];
        let description = notes.into_iter().flatten().collect::<Vec<_>>().join(" ");
        if !description.is_empty() {
            property["description"] = description.into();
        }
        properties.insert(name.to_owned(), property);
        required.extend(input.is_required().then_some(name));
    }
    json!({ "type": "object", "properties": properties, "required": required, "additionalProperties": false })
}

/// Null is a value of its own in GraphQL: it clears a field that leaving out would keep.
fn value(schema: &Schema, takes: &TypeRef) -> Value {
    if let (Kind::NonNull, Some(inner)) = (takes.kind, &takes.of_type) {
        return non_null(schema, inner);
    }
    let mut nullable = non_null(schema, takes);
    if nullable.get("$ref").is_some() {
        return json!({ "anyOf": [nullable, { "type": "null" }] });
    }
    match nullable.get_mut("type") {
        Some(Value::Array(types)) => types.push("null".into()),
        Some(one) => *one = json!([one, "null"]),
        None => {}
    }
    nullable
}

fn non_null(schema: &Schema, takes: &TypeRef) -> Value {
    if let Some(item) = &takes.of_type {
        return json!({ "type": "array", "items": value(schema, item) });
    }
    match (takes.name(), schema.type_of(takes)) {
        ("Int", _) => json!({ "type": "integer" }),
        ("Float", _) => json!({ "type": "number" }),
        ("Boolean", _) => json!({ "type": "boolean" }),
        ("String", _) => json!({ "type": "string" }),
        ("ID", _) => json!({ "type": ["string", "integer"] }),
        (UPLOAD, _) => json!({ "description": "A file: give an attachment's reference." }),
        (name, Some(Type { kind: Kind::Enum | Kind::InputObject, .. })) => json!({ "$ref": format!("#/$defs/{name}") }),
        (name, scalar) => {
            let meaning = scalar.and_then(|scalar| scalar.description.as_deref()?.lines().next());
            json!({ "description": meaning.map_or_else(|| format!("({name})"), |meaning| format!("({name}: {meaning})")) })
        }
    }
}
