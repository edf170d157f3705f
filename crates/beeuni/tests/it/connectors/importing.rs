//! A description with faults in it, as its vendor published it.

use serde_json::json;

use super::*;

const SHOP: &str = "openapi: 3.0.3
servers: [{ url: '/{version}', variables: { version: { default: v1 } } }]
paths:
  /orders/{id}:
    get: { operationId: getOrder, parameters: [{ $ref: '#/components/parameters/gone' }] }
    put:
      operationId: putOrder
      parameters:
        - { name: id, in: path, schema: { type: integer } }
        - { name: Shop-Version, in: header, required: true }
      requestBody:
        content:
          application/json:
            schema: { required: [sku], properties: { sku: { type: string, pattern: '([a-z' } } }
";

/// [`SHOP`] as Windows saves it, from a service that also answers its calls.
async fn shop() -> TestResult<(Workspace, Service)> {
    let saved = format!("\u{feff}{}", SHOP.replace('\n', "\r\n"));
    let service =
        Service::start(
            move |request| if request.path() == "/api.yaml" { reply(200, &[], saved.clone()) } else { echo(request) },
        )
        .await?;
    let workspace = Workspace::open().await?;
    let manifest = format!(
        "connectors:
  shop:
    provider: openapi
    spec: {}/api.yaml
    variables: {{ version: v2 }}
    headers: {{ Shop-Version: '7' }}
{ALLOW_ALL}",
        service.url
    );
    workspace.push(&[("beeuni.yaml", &manifest)]).await?;
    Ok((workspace, service))
}

#[tokio::test]
async fn a_faulty_operation_is_reported_and_the_others_can_be_called() -> TestResult {
    let (workspace, service) = shop().await?;
    let shop = workspace.connector("shop").await?;
    let cause = "`#/components/parameters/gone` points to nothing in the description.";
    assert_eq!(shop["skipped"], json!([{ "operation": "GET /orders/{id}", "cause": cause }]));
    assert_eq!(shop["action_count"], 1);

    workspace.call("shop.put_order", json!({ "id": "9007199254740993", "body": { "sku": "a" } })).await?;
    let sent = service.last();
    assert_eq!((sent.path(), sent.header("shop-version")), ("/v2/orders/9007199254740993", "7"));
    workspace.server.finish().await
}

#[tokio::test]
async fn a_number_that_would_be_rounded_is_not_sent() -> TestResult {
    let (workspace, service) = shop().await?;
    let arguments =
        workspace.here(json!({ "tool": "shop.put_order", "args": { "id": 1, "body": { "sku": "a", "total": 0 } } }));
    let call = rpc("tools/call", json!({ "name": "call_connector", "arguments": arguments }));
    let answer =
        workspace.mcp.post(call.to_string().replace(r#""total":0"#, r#""total":18446744073709551617"#)).await?;
    let text = answer.json["result"]["content"][0]["text"].to_string();
    assert!(text.contains("`body.total` is too large a number"), "{text}");
    assert!(service.received().iter().all(|request| request.method == "GET"));
    workspace.server.finish().await
}
