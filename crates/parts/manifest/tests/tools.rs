#![allow(clippy::unwrap_used)]

use beeuni_manifest::{Config, FilesInMemory};
use serde_json::json;

fn load(entry: &str) -> Result<Config, String> {
    Config::load(&FilesInMemory(&[("beeuni.yaml", &format!("tools:\n  {entry}\n"))])).map_err(|fault| fault.to_string())
}

#[test]
fn a_tool_that_no_model_could_call_is_refused_with_its_line() {
    for (entry, cause) in [
        ("Bash: { run: x }", "has a tool of its own"),
        ("a.b: { run: x }", "cannot name a tool"),
        ("a: { run: ' ' }", "has no command"),
        ("a: { description: x }", "`run` is missing"),
        ("a: { run: x, descripton: y }", "Did you mean `description`?"),
        ("a: { run: x, input: { path: { type: string } } }", "Write `type: object`"),
        ("a: { run: x, input: { properties: { p: { type: text } } } }", "`/properties/p/type`"),
        ("a: { run: x, input: { properties: { p: { $ref: '#' } } } }", "has a `$ref`"),
    ] {
        let fault = load(entry).unwrap_err();
        assert!(fault.starts_with("beeuni.yaml, line 2, column ") && fault.contains(cause), "{fault}");
    }
    assert!(load("a: { run: x }\n  A: { run: y }").unwrap_err().contains("Two tools are named"));
}

#[test]
fn arguments_are_held_to_the_schema() {
    let config = load("a: { run: x, input: { properties: { count: { type: integer } }, required: [count] } }").unwrap();
    let check = |arguments| config.tools[0].check_arguments(&arguments);
    assert_eq!(check(json!({ "count": 1 })), Ok(()));
    assert_eq!(check(json!({ "count": "1" })).unwrap_err(), "`count` is not of type \"integer\"");
    assert_eq!(check(json!({})).unwrap_err(), "\"count\" is a required property");
}
