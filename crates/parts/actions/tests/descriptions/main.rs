//! Descriptions in, and actions out: what is imported, what callers are shown, and what they are refused.

#![allow(clippy::unwrap_used)]

mod addresses;
mod checks;
mod files;
mod habits;
mod names;
mod operations;
mod shown;
mod vendors_schemas;

use beeuni_actions::{Action, Binding, Description, HttpOperation, Tool, openapi};
use beeuni_manifest::Risk;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// `declared` is the rest of the connector. Its `spec` is where the description came from.
fn import_as(bytes: impl AsRef<[u8]>, mut declared: Value) -> Result<Description, String> {
    declared["provider"] = "openapi".into();
    let spec_url = declared["spec"].as_str().map(|url| url.parse().unwrap());
    let declaration = serde_json::from_value(declared).unwrap();
    openapi::import(bytes.as_ref(), openapi::Source { spec_url: spec_url.as_ref(), declaration: &declaration })
}

fn import(bytes: impl AsRef<[u8]>) -> Description {
    import_as(bytes, json!({})).unwrap()
}

fn refusal(bytes: impl AsRef<[u8]>) -> String {
    import_as(bytes, json!({})).unwrap_err()
}

/// One action, whose body has the schema `Body` among these. They are YAML, indented by four.
fn with_body(schemas: &str) -> Description {
    import(format!(
        "openapi: 3.0.3
paths:
  /: {{ post: {{ requestBody: {{ content: {{ application/json: {{ schema: {{ $ref: '#/s/schemas/Body' }} }} }} }} }} }}
s:
  schemas:{schemas}"
    ))
}

fn tool(name: &str, schema: Value) -> Tool {
    Tool { name: name.to_owned(), description: String::new(), schema, risk: Risk::Write }
}

fn with_schema(schema: Value) -> Description {
    Description::of_tools([tool("run", schema)])
}

fn names(description: &Description) -> Vec<&str> {
    description.actions.iter().map(|action| action.name.as_str()).collect()
}

fn http(action: &Action) -> &HttpOperation {
    let Binding::Http(operation) = &action.binding else { panic!("{action:?}") };
    operation
}

/// Of the first action.
fn check(description: &Description, args: Value) -> Result<(), String> {
    description.check(&description.actions[0], args.as_object().unwrap())
}

fn check_body(description: &Description, body: Value) -> Result<(), String> {
    check(description, json!({ "body": body }))
}

/// Of the first action. It must compile, which takes it to be valid and complete in itself.
fn input_schema(description: &Description) -> Value {
    let schema = description.input_schema(&description.actions[0]);
    jsonschema::draft202012::new(&schema).unwrap();
    schema
}
