//! Calls that services take, where their descriptions say it badly or not at all.

use beeuni_actions::{File, Files, request};

use super::*;

/// The first action's request, as its path and query, its content type and its body.
fn sent(description: &Description, args: Value) -> Result<[String; 3], String> {
    check(description, args.clone())?;
    let file = File { name: "a.zip".into(), content_type: "application/zip".into(), bytes: "PK".into() };
    let files = Files([("zip".to_owned(), file)].into());
    let base = "https://example.com".parse().unwrap();
    let request = request::build(http(&description.actions[0]), &base, args.as_object().unwrap(), &files)?;
    let content_type = request.headers().get("content-type").map_or("", |value| value.to_str().unwrap());
    let (target, body) = (request.uri().path_and_query().unwrap(), String::from_utf8_lossy(request.body()));
    Ok([target.to_string(), content_type.to_owned(), body.into_owned()])
}

#[test]
fn a_patch_keeps_what_it_leaves_out_and_a_list_is_a_json_patch() {
    let description = import(
        "swagger: '2.0'
consumes: [application/json-patch+json, application/merge-patch+json, application/strategic-merge-patch+json]
paths: { /: { patch: { parameters: [{ name: body, in: body, schema: { type: object } }] } } }",
    );
    let content_type = |body| sent(&description, json!({ "body": body })).map(|[_, content_type, _]| content_type);
    assert_eq!(content_type(json!({ "items": [] })).unwrap(), "application/strategic-merge-patch+json");
    assert_eq!(content_type(json!([{ "op": "remove", "path": "/a" }])).unwrap(), "application/json-patch+json");
    assert!(content_type(json!([{ "op": "remove" }])).unwrap_err().contains("`body[0].path`"));
}

#[test]
fn a_file_for_a_string_of_any_media_type_is_sent_as_it_is() {
    let description = import(
        "openapi: 3.0.0\npaths: { /: { post: { requestBody: { content: { '*/*': { schema: { type: string } } } } } } }",
    );
    let args = json!({ "body": { "$beeuni_attachment": "zip" } });
    assert_eq!(sent(&description, args).unwrap(), ["/", "application/zip", "PK"]);
}

#[test]
fn a_decimal_that_is_given_as_a_string_keeps_its_last_zeros() {
    let description = import(
        "swagger: '2.0'
paths:
  /:
    post:
      parameters:
        - { name: since, in: query, type: number }
        - { name: share, in: query, type: number, maximum: 1 }
        - { name: count, in: query, type: integer }
        - { name: ts, in: formData, type: number }",
    );
    let [target, _, body] = sent(&description, json!({ "since": "1.50", "body": { "ts": "17.000100" } })).unwrap();
    assert_eq!([target, body], ["/?since=1.50", "ts=17.000100"]);
    assert!(input_schema(&description).to_string().contains("pass that string"));
    for wrong in [json!({ "since": "1.x" }), json!({ "share": "2.0" }), json!({ "count": "1.0" })] {
        assert!(sent(&description, wrong).is_err());
    }
    assert!(
        check_body(&with_body("\n    Body: { properties: { a: { type: number } } }"), json!({ "a": "1.0" })).is_err()
    );
}

#[test]
fn a_top_folder_can_be_read_unless_that_is_another_operation() {
    let top = |method: &str, spans: bool, other: &str| {
        let description = import(format!(
            "openapi: 3.0.0
paths:
  /{{repo}}/files/{{path}}: {{ {method}: {{ parameters: [{{ name: path, in: path, x-multi-segment: {spans} }}] }} }}
  {other}"
        ));
        sent(&description, json!({ "repo": "site", "path": "" })).ok().map(|[target, ..]| target)
    };
    assert_eq!(top("get", true, "").unwrap(), "/site/files/");
    assert_eq!(
        [top("delete", true, ""), top("get", false, ""), top("get", true, "/{id}/files/: { get: {} }")],
        [None, None, None]
    );
}
