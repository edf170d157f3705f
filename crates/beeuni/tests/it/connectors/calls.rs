//! Finding an action, and running it.

use beeuni_api::audit::{AuditEvent, ListAudit, Outcome};
use serde_json::json;

use super::*;
use crate::audit::events_of;

async fn audited_calls(ada: &Person) -> TestResult<Vec<AuditEvent>> {
    Ok(ada.call(ListAudit { action: Some("connector.call".into()), ..events_of(ada.account_id) }).await?.events)
}

#[tokio::test]
async fn an_action_is_found_described_and_run() -> TestResult {
    let service = Service::echoing().await?;
    let workspace = Workspace::with_tracker(&service, ALLOW_ALL).await?;
    let tracker = workspace.connector("tracker").await?;
    assert_eq!([&tracker["provider"], &tracker["connected"]], [&json!("openapi"), &json!(true)]);
    assert_eq!(tracker["action_count"], 4);

    let found = workspace.tool("search_connector_actions", json!({ "query": "remove an issue", "limit": 1 })).await?;
    let first = json!({ "tool": "tracker.delete_issue", "risk": "destructive", "description": "Delete an issue" });
    assert_eq!(found["actions"], json!([first]));

    let described = workspace.tool("describe_connector_action", json!({ "tool": "tracker.create_issue" })).await?;
    assert_eq!([&described["method"], &described["path"], &described["risk"]], ["POST", "/issues", "write"]);
    assert_eq!(described["input_schema"]["required"], json!(["body"]));

    let result = workspace.call("tracker.create_issue", json!({ "body": { "title": "Bees" } })).await?;
    assert_eq!([&result["status"], &result["data"]["target"]], ["ok", "/issues"]);
    let sent = service.last();
    assert_eq!([&*sent.method, &sent.text()], ["POST", r#"{"title":"Bees"}"#]);
    assert!(sent.header("user-agent").starts_with("Beeuni/"));
    workspace.server.finish().await
}

#[tokio::test]
async fn no_connector_is_connected_for_one_who_may_not_call_it() -> TestResult {
    let workspace = Workspace::with_tracker(&Service::echoing().await?, "").await?;
    let viewer = workspace.server.sign_up("vera").await?;
    workspace.ada.share_project(&workspace.project, &viewer, beeuni_api::ProjectRole::Viewer).await?;
    let listed = workspace.server.mcp(&viewer.token).call("list_connectors", workspace.here(json!({}))).await?;
    assert_eq!([&listed["connectors"][0]["connected"], &listed["connectors"][0]["may_call"]], [false; 2]);
    workspace.server.finish().await
}

#[tokio::test]
async fn with_no_query_the_actions_are_listed_in_pages() -> TestResult {
    let workspace = Workspace::with_tracker(&Service::echoing().await?, "").await?;
    let first = workspace.tool("search_connector_actions", json!({ "limit": 3 })).await?;
    let rest = workspace.tool("search_connector_actions", json!({ "cursor": first["next_cursor"] })).await?;
    assert_eq!([first["actions"].as_array().unwrap().len(), rest["actions"].as_array().unwrap().len()], [3, 1]);
    assert!(rest["next_cursor"].is_null());
    workspace.server.finish().await
}

#[tokio::test]
async fn a_mistake_is_named_and_nothing_is_sent() -> TestResult {
    let service = Service::echoing().await?;
    let workspace = Workspace::with_tracker(&service, ALLOW_ALL).await?;
    for (tool, args, words) in [
        ("tracker.list_issues", json!({ "state": "shut" }), &["state", "open", "closed"][..]),
        ("tracker.list_issues", json!({ "limit": 101 }), &["limit", "100"]),
        ("tracker.list_issues", json!({ "limt": 1 }), &["limt", "`limit`"]),
        ("tracker.create_issue", json!({ "body": {} }), &["title"]),
        ("tracker.get_issue", json!({}), &["id"]),
        ("tracker.list_isues", json!({}), &["Did you mean `list_issues`"]),
        ("trakcer.list_issues", json!({}), &["Did you mean `tracker`"]),
        ("list_issues", json!({}), &["<connector>.<action>"]),
    ] {
        let error = workspace.failed_call(tool, args).await?;
        assert!(words.iter().all(|word| error.contains(word)), "{error}");
    }
    let bad_select = json!({ "tool": "tracker.delete_issue", "args": { "id": "1" }, "select": "$[" });
    assert!(workspace.tool_error("call_connector", bad_select).await?.contains("JSONPath"));
    assert_eq!(service.received().len(), 0);
    workspace.server.finish().await
}

#[tokio::test]
async fn long_data_is_a_preview_and_select_sees_all_of_it() -> TestResult {
    let issues: Vec<_> = (0..5000).map(|id| json!({ "id": id, "title": "é".repeat(40) })).collect();
    let page = json!({ "issues": issues, "next": "page-2" }).to_string();
    let headers = [("content-type", "application/json"), ("link", "</issues?page=2>; rel=\"next\"")];
    let service = Service::start(move |_| reply(200, &headers, page.clone())).await?;
    let workspace = Workspace::with_tracker(&service, "").await?;

    let preview = workspace.call("tracker.list_issues", json!({})).await?;
    assert_eq!([&preview["data_truncated"], &preview["data"]["next"]], [&json!(true), &json!("page-2")]);
    assert_eq!([&preview["data"]["issues"][7]["id"], &preview["headers"]["link"]], [&json!(7), &json!(headers[1].1)]);
    assert!(preview.to_string().chars().count() < 41_000);

    let last = json!({ "tool": "tracker.list_issues", "select": "$.issues[-2:].id" });
    let selected = workspace.tool("call_connector", last).await?;
    assert_eq!([&selected["data"], &selected["data_truncated"]], [&json!([4998, 4999]), &json!(null)]);

    assert!(preview["detail"].as_str().unwrap().contains("`select`") && selected["detail"].is_null());
    let missed = workspace.tool("call_connector", json!({ "tool": "tracker.list_issues", "select": "items" })).await?;
    let detail = missed["detail"].as_str().unwrap();
    assert!(missed["data"] == json!([]) && detail.contains(r#"{"issues":["#) && detail.len() < 2000, "{missed}");
    workspace.server.finish().await
}

#[tokio::test]
async fn a_change_is_in_the_audit_log_before_the_service_has_answered() -> TestResult {
    let service = Service::start_async(|_| std::future::pending()).await?;
    let mut workspace = Workspace::with_tracker(&service, ALLOW_ALL).await?;
    tokio::select! {
        result = workspace.call("tracker.delete_issue", json!({ "id": "1" })) => panic!("{result:?}"),
        arrived = eventually("the call", async || Ok(service.received().len() == 1)) => arrived?,
    }
    workspace.server.kill().await?;
    workspace.server.launch().await?;
    let [event] = &audited_calls(&workspace.ada).await?[..] else { panic!("not one record") };
    assert_eq!(
        [&event.target, &event.mcp_tool],
        [&Some("tracker.delete_issue".into()), &Some("call_connector".into())]
    );
    workspace.server.finish().await
}

#[tokio::test]
async fn a_call_that_the_service_refuses_is_audited_as_failed() -> TestResult {
    let service = Service::start(|_| json_reply(422, &json!({}))).await?;
    let workspace = Workspace::with_tracker(&service, ALLOW_ALL).await?;
    workspace.failed_call("tracker.delete_issue", json!({ "id": "1" })).await?;
    let outcomes: Vec<_> = audited_calls(&workspace.ada).await?.iter().map(|it| it.outcome).collect();
    assert_eq!(outcomes, [Outcome::Failed]);
    workspace.server.finish().await
}
