//! The schema that a caller is shown is complete in itself, and fits in one tool result.

use super::*;

const MOST_BYTES: usize = 41_000;

/// An object of `width` fields, each of them such an object down to `depth`.
fn tree(width: usize, depth: usize, words: usize) -> Value {
    if depth == 0 {
        return json!({ "type": "integer", "description": "word ".repeat(words) });
    }
    let fields: Value = (0..width).map(|index| (format!("field_{index}"), tree(width, depth - 1, words))).collect();
    json!({ "type": "object", "description": "word ".repeat(words), "properties": fields, "additionalProperties": false })
}

fn trimmed(description: &Description) -> Value {
    let schema = input_schema(description);
    assert!(
        schema.to_string().len() <= MOST_BYTES && schema["description"].as_str().unwrap().contains("trimmed to fit")
    );
    schema
}

#[test]
fn a_definition_is_written_in_place_unless_it_is_used_again() {
    let description = with_body(
        "
    Body: { properties: { owner: { $ref: '#/s/schemas/User', description: Whose it is }, top: { $ref: '#/s/schemas/Node' } } }
    User: { type: string, description: A user, example: ada, x-internal: true }
    Node: { properties: { children: { items: { $ref: '#/s/schemas/Node' } } } }
    Unused: { type: string }",
    );
    let node = json!({ "$ref": "#/$defs/Node" });
    let owner = json!({ "type": "string", "description": "Whose it is", "examples": ["ada"] });
    let expected = json!({
        "type": "object",
        "properties": { "body": { "properties": { "owner": owner, "top": node } } },
        "additionalProperties": false,
        "$defs": { "Node": { "properties": { "children": { "items": node } } } },
    });
    assert_eq!(input_schema(&description), expected);
}

#[test]
fn deep_descriptions_go_before_any_field_does() {
    let schema = trimmed(&with_schema(tree(4, 4, 40)));
    assert!(schema["properties"]["field_0"]["properties"]["field_0"]["description"].is_string());
    assert_eq!(schema.pointer(&"/properties/field_3".repeat(4)), Some(&json!({ "type": "integer" })));
}

#[test]
fn a_field_that_is_not_shown_is_still_taken_and_checked() {
    let description = with_schema(tree(9, 4, 1));
    let schema = trimmed(&description);
    assert!(
        schema.to_string().contains(r#""$comment":"trimmed""#)
            && schema.pointer(&"/properties/field_8".repeat(4)).is_none()
    );
    let args = |leaf| (0..4).fold(leaf, |inner, _| json!({ "field_8": inner }));
    assert!(jsonschema::is_valid(&schema, &args(json!(1))));
    assert_eq!(check(&description, args(json!(1))), Ok(()));
    let refusal = check(&description, args(json!("a"))).unwrap_err();
    assert_eq!(refusal, r#"`field_8.field_8.field_8.field_8` takes an integer, not "a"."#);
}

#[test]
fn a_very_wide_schema_keeps_its_required_fields() {
    let mut wide = tree(3_000, 1, 5);
    wide["required"] = json!(["field_2999"]);
    wide["properties"]["field_0"] = json!({ "type": "integer", "enum": (0..20_000).collect::<Vec<_>>() });
    let schema = trimmed(&with_schema(wide));
    assert_eq!(schema["properties"]["field_2999"]["type"], "integer");
    assert!(jsonschema::is_valid(&schema, &json!({ "field_0": 19_999, "field_2000": 1, "field_2999": 1 })));
}

#[test]
fn a_schema_that_nothing_else_makes_fit_is_still_valid() {
    trimmed(&with_schema(json!({ "not": { "const": "x".repeat(100_000) } })));
}

#[test]
fn a_long_line_of_definitions_stays_within_what_json_parsers_read() {
    let link =
        |index| (format!("s{index}"), json!({ "properties": { "a": { "$ref": format!("#/$defs/s{}", index + 1) } } }));
    let schema =
        input_schema(&with_schema(json!({ "$ref": "#/$defs/s0", "$defs": (0..200).map(link).collect::<Value>() })));
    serde_json::from_str::<Value>(&schema.to_string()).unwrap();
}
