//! Made-up API descriptions, of any size.

use serde_json::{Map, Value, json};

const OWNERS: &str = "team customer project vendor store campaign workspace device region partner clinic course fleet \
                      tenant warehouse channel event portfolio studio league";
const THINGS: &str = "invoice message ticket file order payment comment report member webhook meeting contact task \
                      shipment review budget alert coupon survey document refund license photo schedule subscription";
const VERBS: [(&str, &str, &str); 5] = [
    ("list", "get", ""),
    ("create", "post", ""),
    ("get", "get", "/{id}"),
    ("update", "patch", "/{id}"),
    ("delete", "delete", "/{id}"),
];

/// Up to 2,500 operations. Each takes about 4 kB, as those of large public APIs do.
pub fn with_operations(count: usize) -> Value {
    let (mut paths, mut schemas) = (json!({}), Map::new());
    let pairs = OWNERS.split_whitespace().flat_map(|owner| THINGS.split_whitespace().map(move |thing| (owner, thing)));
    for (owner, thing) in pairs.take(count / VERBS.len()) {
        let (name, shared) =
            (format!("{owner}_{thing}"), json!({ "$ref": format!("#/components/schemas/{owner}_{thing}") }));
        schemas.insert(name.clone(), record(thing, 55));
        for (verb, method, end) in VERBS {
            let mut operation = json!({
                "operationId": format!("{verb}_{name}"),
                "summary": format!("{verb} a {owner}'s {thing}"),
                "description": format!("Lets a caller with access to the {owner} {verb} its {thing}s. It is rate limited."),
                "parameters": [{ "name": "expand", "in": "query", "schema": { "type": "string" } }],
                "responses": { "200": { "description": "Done", "content": { "application/json": { "schema": shared } } } },
            });
            if !end.is_empty() {
                operation["parameters"][0] =
                    json!({ "name": "id", "in": "path", "required": true, "schema": { "type": "string" } });
            }
            if matches!(method, "post" | "patch") {
                operation["requestBody"] =
                    json!({ "content": { "application/json": { "schema": record(thing, 55) } } });
            }
            paths[format!("/{owner}/{thing}s{end}")][method] = operation;
        }
    }
    json!({ "openapi": "3.0.3", "info": { "title": "Made up", "version": "1" }, "paths": paths, "components": { "schemas": schemas } })
}

fn record(thing: &str, fields: usize) -> Value {
    let field = |number| {
        let kind = ["string", "integer", "boolean"][number % 3];
        let description = format!("Field {number} of the {thing}, which is kept as it was last set.");
        (format!("field_{number}"), json!({ "type": kind, "description": description }))
    };
    json!({ "type": "object", "properties": (0..fields).map(field).collect::<Map<_, _>>() })
}

/// One read and one change, each with an argument to check.
pub fn smallest() -> Value {
    let responses = json!({ "200": { "description": "Done" } });
    let parameters = json!([{ "name": "id", "in": "path", "required": true, "schema": { "type": "string" } }]);
    let operation = |name| json!({ "operationId": name, "parameters": parameters, "responses": responses });
    let paths = json!({ "/things/{id}": { "get": operation("read"), "post": operation("change") } });
    json!({ "openapi": "3.0.3", "info": { "title": "No-op", "version": "1" }, "paths": paths })
}
