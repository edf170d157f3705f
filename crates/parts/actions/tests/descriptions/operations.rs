//! What an operation becomes.

use beeuni_actions::{Location, Style};

use super::*;

fn arguments(description: &Description) -> Vec<String> {
    input_schema(description)["properties"].as_object().unwrap().keys().cloned().collect()
}

#[test]
fn every_method_is_an_action_whose_risk_follows_from_it() {
    let description = import(
        "openapi: 3.2.0
paths:
  x-note: { get: {} }
  /empty:
  /a/{id}: { summary: Things, get: {}, PUT: {}, delete: {}, head: {}, query: {}, additionalOperations: { COPY: {} } }
  /b: { $ref: '#/components/pathItems/b', post: {} }
components: { pathItems: { b: { get: {} } } }",
    );
    let found: Vec<_> = description.actions.iter().map(|action| format!("{} {}", action.name, action.risk)).collect();
    let expected = "get_a_id read, put_a_id write, delete_a_id destructive, head_a_id write, query_a_id write, \
        copy_a_id write, get_b read, post_b write";
    assert_eq!((found.join(", ").as_str(), description.skipped.len()), (expected, 0));
    assert_eq!([&description.actions[0].summary, &description.actions[6].summary], ["Things", "GET /b"]);
}

#[test]
fn a_faulty_operation_is_reported_and_the_rest_are_imported() {
    for (operation, cause) in [
        ("oops", "not an object"),
        ("{ parameters: 7 }", "not a list"),
        ("{ parameters: [{ in: query }] }", "has no name"),
        ("{ parameters: [{ name: a, in: post }] }", "`a` cannot be sent in `post`"),
        ("{ parameters: [{ name: a b, in: header }] }", "no name for a header"),
        ("{ parameters: [{ name: a, in: query, style: odd }] }", "unknown style `odd`"),
        ("{ parameters: [{ $ref: '#/gone' }] }", "`#/gone` points to nothing"),
        ("{ parameters: [{ $ref: '#/circle' }] }", "in a circle"),
        ("{ requestBody: { $ref: 'bodies.yaml#/a' } }", "in another file"),
        ("{ requestBody: { content: [] } }", "`requestBody`"),
        ("{ requestBody: { content: { json: {} } } }", "faulty media type `json`"),
        ("{ requestBody: { content: { application/json: { schema: { $ref: '#/gone' } } } } }", "points to nothing"),
    ] {
        let description = import(format!(
            "openapi: 3.0.0\ncircle: {{ $ref: '#/circle' }}\npaths:\n  /a:\n    post: {operation}\n    \
             get: {{ responses: {{ 200: {{ $ref: '#/gone' }} }} }}"
        ));
        assert_eq!(names(&description), ["get_a"], "{operation}");
        let [skipped] = &description.skipped[..] else { panic!("{operation}") };
        assert!(skipped.operation == "POST /a" && skipped.cause.contains(cause), "{skipped:?}");
    }
}

#[test]
fn a_name_that_is_used_in_two_places_gives_two_arguments() {
    let description = import(
        "openapi: 3.0.0
paths:
  /a/{id}/{forgotten}:
    parameters: [{ name: id, in: query, required: true }, { name: stale, in: path, required: true }]
    post:
      parameters:
        - { name: id, in: header }
        - { name: id, in: query, schema: { type: integer } }
        - { name: id, in: path }
        - { name: body, in: query }
      requestBody: { content: { application/json: {} } }",
    );
    assert_eq!(arguments(&description), ["id", "forgotten", "id_in_query", "body_in_query", "id_in_header", "body"]);
    assert_eq!(input_schema(&description)["required"], json!(["id", "forgotten"]));
    let query = &http(&description.actions[0]).parameters[2];
    assert_eq!((query.name.as_str(), query.location), ("id", Location::Query));
}

#[test]
fn callers_are_not_asked_for_what_the_connector_sends() {
    let document = "openapi: 3.0.0
paths:
  /a:
    get:
      parameters:
        - { name: Authorization, in: header, required: true }
        - { name: Content-Type, in: header, required: true }
        - { name: X-Key, in: header, required: true }
        - { name: Api-Version, in: header, required: true }
        - { name: token, in: query, required: true }";
    assert_eq!(input_schema(&import(document))["required"], json!(["token", "X-Key", "Api-Version"]));
    let declared = json!({ "auth": { "type": "api_key", "name": "x-key" }, "headers": { "api-version": "2" } });
    assert_eq!(arguments(&import_as(document, declared).unwrap()), ["token"]);
    let with_token = import_as(document, json!({ "auth": { "type": "bearer" } })).unwrap();
    assert_eq!(input_schema(&with_token)["required"], json!(["X-Key", "Api-Version"]));
}

#[test]
fn swagger_lists_forms_and_files_are_understood() {
    let description = import(
        "swagger: 2.0
produces: [application/xml]
paths:
  /a:
    post:
      parameters:
        - { name: csv, in: query, type: array, items: { type: integer } }
        - { name: multi, in: query, type: array, collectionFormat: multi }
        - { name: pipes, in: query, type: array, collectionFormat: pipes }
        - { name: photo, in: formData, type: file, required: true }",
    );
    let operation = http(&description.actions[0]);
    let encodings: Vec<_> = operation.parameters.iter().map(|one| (one.encoding.style, one.encoding.explode)).collect();
    let expected = [(Style::Form, false), (Style::Form, true), (Style::PipeDelimited, false)];
    assert_eq!(encodings, expected.map(|(style, explode)| (Some(style), Some(explode))));
    let body = operation.body.as_ref().unwrap();
    assert_eq!((body.media_type.as_str(), body.is_required), ("multipart/form-data", true));
    assert_eq!([&body.file_fields[..], &operation.accepts].concat(), ["photo", "application/xml"]);
    assert_eq!(check(&description, json!({ "csv": [1], "body": { "photo": { "$beeuni_attachment": "a" } } })), Ok(()));
}

#[test]
fn a_body_is_sent_in_the_media_type_that_suits_json_best() {
    for (offered, chosen) in [
        ("application/xml, application/x-www-form-urlencoded, application/json", "application/json"),
        ("application/json-patch+json, application/merge-patch+json", "application/merge-patch+json"),
        ("multipart/form-data, application/x-www-form-urlencoded", "application/x-www-form-urlencoded"),
        ("'*/*'", "application/json"),
        ("application/xml", "application/xml"),
    ] {
        let body = "{ name: a, in: body, schema: { type: object } }";
        let description = import(format!(
            "swagger: '2.0'\nconsumes: [{offered}]\npaths: {{ /: {{ put: {{ parameters: [{body}] }} }} }}"
        ));
        assert_eq!(http(&description.actions[0]).body.as_ref().unwrap().media_type, chosen);
        assert_eq!(check_body(&description, json!("<a/>")).is_ok(), chosen == "application/xml");
    }
}

#[test]
fn a_json_body_takes_a_file_where_another_media_type_does() {
    let offering = |other: &str| {
        let json = "application/json: { schema: { type: object, required: [url] } }";
        import(format!(
            "openapi: 3.0.0\npaths: {{ /: {{ put: {{ requestBody: {{ content: {{ {json}, {other} }} }} }} }} }}"
        ))
    };
    let file = json!({ "$beeuni_attachment": "a" });
    assert_eq!(check_body(&offering("image/png: {}"), file.clone()), Ok(()));
    assert!(check_body(&offering("image/png: {}"), json!("text")).is_err());
    let form = offering(
        "multipart/form-data: { schema: { type: object, required: [scan], properties: { scan: { format: binary } } } }",
    );
    assert_eq!(check_body(&form, json!({ "scan": file })), Ok(()));
    assert!(check_body(&form, file).unwrap_err().ends_with("not an attachment."));
}

#[test]
fn a_summary_is_one_plain_line() {
    let more = "It goes on, and on. ".repeat(1_000);
    let text = format!("<p>Lists your\n<code>charges</code>.\u{1b} {}.</p>\n\n{more}", "a".repeat(200));
    let description = Description::of_tools([Tool { description: text, ..tool("list", Value::Null) }]);
    let action = &description.actions[0];
    assert_eq!(action.summary, "Lists your charges.");
    assert!(action.description.starts_with("Lists your charges. aaa") && action.description.chars().count() <= 6_001);
}

#[test]
fn a_form_whose_field_is_a_file_only_in_words_is_sent_as_multipart_when_it_carries_one() {
    let field = "{ name: file, in: formData, type: string, description: Contents via `multipart/form-data`. }";
    let description = import(format!("swagger: '2.0'\npaths: {{ /: {{ post: {{ parameters: [{field}] }} }} }}"));
    let body = http(&description.actions[0]).body.as_ref().unwrap();
    assert_eq!(body.media_type, "application/x-www-form-urlencoded");
    assert_eq!(body.with_files.as_ref().unwrap().media_type, "multipart/form-data");
}
