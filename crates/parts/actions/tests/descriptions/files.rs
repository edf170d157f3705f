//! A description means the same however it was saved, and a file that is none is refused with the cause.

use proptest::prelude::*;

use super::*;

const NOTES: &str = "openapi: 3.1.0
info: { title: Nötes }
paths:
  /notes:
    get:
      summary: List notes
      description: |
        The newest first.
        In pages.
      parameters:
        - name: limit
          in: query
          schema: { type: integer, maximum: 50 }
      responses:
        200: { content: { text/csv: {} } }
";

fn meaning(description: &Description) -> String {
    format!("{:?} {:?}", description.title, description.actions)
}

#[test]
fn utf_16_and_json_read_as_plain_yaml_does() {
    let plain = meaning(&import(NOTES));
    assert!(plain.contains("Nötes") && plain.contains("text/csv") && plain.contains(r#""maximum":50"#), "{plain}");
    let units = || "\u{feff}".encode_utf16().chain(NOTES.encode_utf16());
    assert_eq!(meaning(&import(units().flat_map(u16::to_le_bytes).collect::<Vec<_>>())), plain);
    assert_eq!(meaning(&import(units().flat_map(u16::to_be_bytes).collect::<Vec<_>>())), plain);
    let value: Value = serde_saphyr::from_str(NOTES).unwrap();
    assert_eq!(meaning(&import(format!("\u{feff}\r\n{value:#}\r\n"))), plain);
}

#[test]
fn aliases_and_merges_are_written_out_and_words_stay_words() {
    let description = with_body(
        "
    Text: &text { type: string, maxLength: 9, title: Text }
    Short: &short { maxLength: 2 }
    Body:
      properties:
        same: *text
        merged: { title: Own, <<: [*short, *text] }
        words: { enum: [no, on, NO, 2024-01-31, 007, 1e999, '1', !!str 2, 3, True, ~] }
        twice: { type: string, example: {{template}} }
        twice: { type: integer }",
    );
    let fields = &input_schema(&description)["properties"]["body"]["properties"];
    assert_eq!(fields["same"], json!({ "type": "string", "maxLength": 9, "title": "Text" }));
    assert_eq!(fields["merged"], json!({ "type": "string", "maxLength": 2, "title": "Own" }));
    assert_eq!(
        fields["words"]["enum"],
        json!(["no", "on", "NO", "2024-01-31", "007", "1e999", "1", "2", 3, true, null])
    );
    assert_eq!(fields["twice"], json!({ "type": "integer" }));
}

#[test]
fn a_file_that_is_no_description_is_refused_with_the_cause() {
    for (file, cause) in [
        (" \n", "It is empty"),
        ("// ours\n{}", "starts with a comment"),
        ("Not Found", "no `openapi` or `swagger` field"),
        (r#"{"info": {"_postman_id": "1"}, "item": []}"#, "no `openapi` or `swagger` field"),
        ("\n<!doctype html><title>Swagger UI</title>", "a web page"),
        (r#"{"swaggerVersion": "1.2"}"#, "Its version is `1.2`"),
        ("openapi: 4.0.0", "Its version is `4.0.0`"),
        ("openapi: 3.1.0\nwebhooks: {}", "no operations"),
        ("openapi: 3.1.0\npaths:\n  /a: { $ref: a.yaml }", "Bundle the description"),
        ("\n{\"openapi\": \"3.0.0\",\n\"paths\": {},\n}", "not valid JSON: trailing comma at line 4"),
        ("{\n// ours\n\"openapi\": \"3.0.0\"}", "not valid JSON"),
        ("openapi: 3.0.0\npaths:\n  /a: [\n", "not valid YAML, at line"),
        ("openapi: 3.0.0\npaths: &all\n  /a: *all", "line 3: an alias contains itself"),
    ] {
        let refusal = refusal(file);
        assert!(refusal.contains(cause), "{file:?}: {refusal}");
    }
}

#[test]
fn a_small_file_cannot_grow_without_bound() {
    let levels = (1..12).map(|level| format!("a{level}: &a{level} [{}]\n", format!("*a{},", level - 1).repeat(9)));
    assert!(refusal(format!("a0: &a0 laugh\n{}", levels.collect::<String>())).contains("more than 128 MiB"));
    assert!(refusal(format!("paths: {}", "[".repeat(100_000))).contains("not valid YAML"));

    let paths = |count, item: Value| (0..count).map(|index| (format!("/{index}"), item.clone())).collect::<Value>();
    let shared = json!({ "get": {}, "x-padding": "x".repeat(1 << 20) });
    let repeats = json!({ "openapi": "3.0.0", "paths": paths(200, json!({ "$ref": "#/shared" })), "shared": shared });
    assert!(refusal(repeats.to_string()).contains("more than 128 MiB"));
    let many =
        json!({ "openapi": "3.0.0", "paths": paths(12_501, json!({ "get": 0, "put": 0, "post": 0, "head": 0 })) });
    assert!(refusal(many.to_string()).contains("more than 50000 operations"));
}

proptest! {
    #![proptest_config(seeded(128))]

    #[test]
    fn yaml_means_the_same_however_it_was_saved(
        start in "\u{feff}?\n{0,2}(# Ours\n)?((%YAML 1\\.[12]\n)?---\n)?",
        space in " |\u{a0}",
        line_break in "\n|\r\n|\r",
        end in "\n{0,2}(\\.\\.\\.\n)?",
    ) {
        let saved = format!("{start}{NOTES}{end}").replace(": ", &format!(":{space}")).replace('\n', &line_break);
        prop_assert_eq!(meaning(&import(saved)), meaning(&import(NOTES)));
    }

    #[test]
    fn any_text_comes_through_yaml_as_through_json(text in "(\\PC|\n|\t){1,40}") {
        let parameter = json!({ "name": "word", "in": "query", "schema": { "const": text } });
        let document = json!({ "openapi": "3.1.0", "paths": { "/": { "get": { "parameters": [parameter] } } } });
        let description = import(serde_saphyr::to_string(&document).unwrap());
        prop_assert_eq!(&input_schema(&description)["properties"]["word"]["const"], &text);
    }
}
