//! The OpenAPI document, derived from the registry.

use std::sync::Arc;

use beeuni_api::{Kind, Problem, field_of_placeholder};
use schemars::{SchemaGenerator, generate::SchemaSettings};
use serde_json::{Map, Value, json};

use crate::registry::Route;

pub(crate) fn document(routes: &[Arc<Route>], public_url: &str) -> Value {
    let settings = SchemaSettings::draft2020_12().with(|it| it.definitions_path = "/components/schemas".into());
    let mut generator = settings.into_generator();
    let mut paths = json!({});
    for route in routes {
        paths[route.spec.path()][route.spec.method().to_lowercase()] = operation(route, &mut generator);
    }
    json!({
        "openapi": "3.1.0",
        "info": { "title": "Beeuni", "version": env!("CARGO_PKG_VERSION") },
        "servers": [{ "url": public_url }],
        "paths": paths,
        "components": {
            "schemas": generator.take_definitions(true),
            "securitySchemes": { "token": { "type": "http", "scheme": "bearer" } },
        },
    })
}

pub(crate) fn operation(route: &Route, generator: &mut SchemaGenerator) -> Value {
    let spec = route.spec;
    let input = (route.input_schema)(generator).to_value();
    let mut fields: Map<String, Value> = input["properties"].as_object().cloned().unwrap_or_default();
    let mut required: Vec<Value> = input["required"].as_array().cloned().unwrap_or_default();

    let mut parameters = Vec::new();
    for name in spec.placeholders() {
        let field = field_of_placeholder(name);
        required.retain(|other| *other != field);
        parameters.push(json!({ "name": name, "in": "path", "required": true, "schema": fields.shift_remove(&field) }));
    }
    if !spec.takes_body() {
        parameters.extend(std::mem::take(&mut fields).into_iter().map(|(name, schema)| {
            json!({ "name": name, "in": "query", "required": required.contains(&json!(name)), "schema": schema })
        }));
    }

    let content = match spec.kind {
        Kind::Json => json!({ "application/json": { "schema": (route.output_schema)(generator) } }),
        Kind::Events => json!({ "text/event-stream": { "schema": (route.output_schema)(generator) } }),
        Kind::Download => json!({ "application/octet-stream": {} }),
        Kind::Socket => json!({}),
        Kind::Git | Kind::Raw => json!({ "*/*": {} }),
    };
    let success = if spec.kind == Kind::Socket { "101" } else { "200" };
    let problem = json!({ "application/problem+json": { "schema": generator.subschema_for::<Problem>() } });
    let mut operation = json!({
        "operationId": spec.name,
        "summary": spec.summary(),
        "description": spec.help.trim(),
        "parameters": parameters,
        "responses": {
            success: { "description": "It worked.", "content": content },
            "default": { "description": "It did not, and `detail` says what to do.", "content": problem },
        },
        "security": if spec.permission.is_some() { json!([{ "token": [] }]) } else { json!([]) },
        "x-kind": spec.kind,
        "x-permission": spec.permission,
        "x-credentials": spec.credentials,
        "x-audit-action": spec.audit_action,
    });
    if !fields.is_empty() {
        let schema =
            json!({ "type": "object", "properties": fields, "required": required, "additionalProperties": false });
        let content = json!({ "application/json": { "schema": schema } });
        operation["requestBody"] = json!({ "required": !required.is_empty(), "content": content });
    }
    if spec.is_upload() {
        operation["requestBody"] = json!({ "required": true, "content": { "application/octet-stream": {} } });
    }
    operation
}
