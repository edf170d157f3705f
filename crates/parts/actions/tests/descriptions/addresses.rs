//! Where requests go, and with which credential.

use super::*;

const PATHS: &str = "paths: { /a: { get: {} } }";

fn base_url(start: &str, declared: Value) -> Result<String, String> {
    Ok(import_as(format!("{start}\n{PATHS}"), declared)?.base_url.map(String::from).unwrap_or_default())
}

#[test]
fn an_address_is_completed_from_where_the_description_is() {
    for (start, at_a_url, in_a_file) in [
        ("openapi: 3.0.0", "http://docs.test/", ""),
        ("openapi: 3.0.0\nservers: [{ url: /v2 }]", "http://docs.test/v2", ""),
        ("openapi: 3.0.0\nservers: [{ url: ./v2 }]", "http://docs.test/specs/v2", ""),
        ("openapi: 3.0.0\nservers: [{ url: api.test/v2 }]", "https://api.test/v2", "https://api.test/v2"),
        ("openapi: 3.0.0\nservers: [{ url: 'https://{team}.test' }]", "", ""),
        ("openapi: 3.0.0\nservers: [{ url: 'file:///etc' }]", "", ""),
        ("swagger: '2.0'\nbasePath: v1", "http://docs.test/v1", ""),
        ("swagger: '2.0'\nhost: api.test:81", "http://api.test:81/", "https://api.test:81/"),
        ("swagger: '2.0'\nhost: api.test\nschemes: [http, https]", "https://api.test/", "https://api.test/"),
    ] {
        assert_eq!(base_url(start, json!({ "spec": "http://docs.test/specs/api.yaml" })).unwrap(), at_a_url, "{start}");
        assert_eq!(base_url(start, json!({})).unwrap(), in_a_file, "{start}");
    }
}

#[test]
fn variables_fill_a_server_and_a_mistyped_one_is_refused() {
    let start = "openapi: 3.0.0
servers:
  - url: 'https://{region}.test:{port}/v1'
    variables: { region: { default: us, enum: [us, eu] }, port: { default: 8443 } }
  - url: 'https://{host}/api'";
    let with = |variables| base_url(start, json!({ "variables": variables }));
    assert_eq!(with(json!({})).unwrap(), "https://us.test:8443/v1");
    assert_eq!(with(json!({ "region": "eu" })).unwrap(), "https://eu.test:8443/v1");
    assert_eq!(with(json!({ "host": "own.test" })).unwrap(), "https://own.test/api");
    assert_eq!(
        with(json!({ "regoin": "eu" })).unwrap_err(),
        "Its servers have no variable `regoin`. Did you mean `region`?"
    );
    assert_eq!(with(json!({ "region": "au" })).unwrap_err(), "The variable `region` takes one of `eu`, `us`.");
}

#[test]
fn an_operation_can_have_a_server_of_its_own() {
    let description = import(
        "openapi: 3.0.0
servers: [{ url: 'https://api.test' }]
paths:
  /a:
    servers: [{ url: 'https://files.test' }]
    get: {}
    put: { servers: [{ url: 'https://uploads.test' }] }
    post: { servers: [{ url: 'https://api.test' }] }",
    );
    let own: Vec<_> =
        description.actions.iter().map(|action| http(action).base_url.as_ref().map(|url| url.as_str())).collect();
    assert_eq!(own, [Some("https://files.test/"), Some("https://uploads.test/"), None]);
}

#[test]
fn the_credential_is_the_easiest_that_serves_most_operations() {
    let auth = |security: &str| {
        let document = format!(
            "openapi: 3.0.0
servers: [{{ url: 'https://api.test/v1' }}]
{PATHS}
{security}
components:
  securitySchemes:
    digest: {{ type: http, scheme: digest }}
    basic: {{ type: http, scheme: Basic }}
    key: {{ type: apiKey, in: query, name: k }}
    BearerToken: {{ type: apiKey, in: header, name: Authorization }}
    implicit: {{ type: oauth2, flows: {{ implicit: {{ authorizationUrl: /in }} }} }}
    code: {{ type: oauth2, flows: {{ authorizationCode: {{ authorizationUrl: /in, tokenUrl: 'https://id.test/t' }} }} }}"
        );
        json!(import(document).auth)
    };
    let bearer = json!({ "type": "bearer" });
    assert_eq!(auth("security: [{ digest: [] }, { code: [] }, { basic: [] }]"), json!({ "type": "basic" }));
    assert_eq!(auth("security: [{ key: [] }]"), json!({ "type": "api_key", "in": "query", "name": "k" }));
    assert_eq!(
        [auth("security: [{ BearerToken: [] }]"), auth("security: [{ implicit: [] }]"), auth("")],
        [&bearer; 3].map(Value::clone)
    );
    assert_eq!([auth("security: []"), auth("security: [{ key: [] }, {}]")], [Value::Null, Value::Null]);
    assert_eq!(
        auth("security: [{ code: [read] }]"),
        json!({ "type": "oauth", "authorization_url": "https://api.test/in", "token_url": "https://id.test/t", "scopes": ["read"] })
    );
}
