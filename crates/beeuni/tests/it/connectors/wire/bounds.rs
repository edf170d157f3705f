//! An argument stays an argument: it cannot make the request another one.

use super::*;

#[tokio::test]
async fn no_argument_leaves_its_place_or_changes_the_method() -> TestResult {
    let service = Service::echoing().await?;
    let workspace = workspace_with(json!({ "shop": described_at(&service.url) }), SHOP).await?;

    for name in ["..", ".", "../admin", "a/../../b", "..\\admin", "%2e%2E", "%252e%252e%252f", "..;/admin"] {
        let refusal = workspace.failed_call("shop.get_file", json!({ "name": name })).await?;
        assert!(refusal.contains("`name` would lead to another path"), "{name}: {refusal}");
    }
    for (args, cause) in [
        (json!({ "name": "" }), "cannot be empty"),
        (json!({ "name": "a", "X-Note": "a\r\nX-Admin: 1" }), "cannot hold a line break"),
        (json!({ "name": "a", "extra": { "Q": "b" } }), "`extra` cannot set `Q`"),
        (json!({ "name": "a", "extra": { "_method": "DELETE" } }), "into another method"),
        (json!({ "name": "a", "extra": { ".Method": "DELETE" } }), "into another method"),
        (json!({ "name": "a", "extra": { "$httpMethod": "POST" } }), "into another method"),
    ] {
        let refusal = workspace.failed_call("shop.get_file", args).await?;
        assert!(refusal.contains(cause), "{refusal}");
    }
    let args = json!({ "id": 1, "id_in_query": 1, "body": { "id": 1, "_method": "DELETE" } });
    assert!(workspace.failed_call("shop.put_category", args).await?.contains("into another method"));
    assert!(service.received().is_empty());

    let sent = workspace.call("shop.get_file", json!({ "name": "//other.example/@x?y#z" })).await?;
    assert_eq!(sent["data"]["target"], "/files/%2F%2Fother.example%2F%40x%3Fy%23z");
    workspace.server.finish().await
}

#[tokio::test]
async fn a_declared_header_is_sent_in_place_of_the_usual_one() -> TestResult {
    let service = Service::echoing().await?;
    let mut shop = described_at(&service.url);
    shop["headers"] = json!({ "Accept": "application/vnd.shop.v2", "X-Note": "declared" });
    let workspace = workspace_with(json!({ "shop": shop }), SHOP).await?;

    workspace.call("shop.get_file", json!({ "name": "a" })).await?;
    assert_eq!(
        [service.last().header("accept"), service.last().header("x-note")],
        ["application/vnd.shop.v2", "declared"]
    );
    workspace.server.finish().await
}
