//! Actions follow the default branch, and outlast their service's and the server's bad days.

use std::sync::Arc;

use beeuni_api::{
    ProjectRole,
    connections::SetConnectorCredential,
    connectors::{ListConnectors, SyncConnector},
};
use parking_lot::Mutex;
use serde_json::json;

use super::*;

#[tokio::test]
async fn a_push_of_the_description_changes_the_actions_at_once() -> TestResult {
    let workspace = Workspace::with_tracker(&Service::echoing().await?, "").await?;
    workspace.call("tracker.list_issues", json!({})).await?;
    workspace.push(&[("specs/tracker.yaml", &TRACKER.replace("listIssues", "findTickets"))]).await?;
    workspace.call("tracker.find_tickets", json!({})).await?;
    assert!(workspace.failed_call("tracker.list_issues", json!({})).await?.contains("no action"));

    workspace.push(&[("beeuni.yaml", "version: 1\n")]).await?;
    assert!(workspace.failed_call("tracker.find_tickets", json!({})).await?.contains("no connector"));
    workspace.server.finish().await
}

#[tokio::test]
async fn a_name_and_its_rules_stay_with_their_operation_when_a_rival_is_added() -> TestResult {
    let service = Service::echoing().await?;
    let policy = "policy: { rules: [{ match: tracker.create_issue, action: allow }] }";
    let mut workspace = Workspace::with_tracker(&service, policy).await?;
    let args = json!({ "body": { "title": "Footer" } });
    let path =
        workspace.tool("describe_connector_action", json!({ "tool": "tracker.create_issue" })).await?["path"].take();

    // Not even a sync that fails in between loses the names.
    workspace.push(&[("specs/tracker.yaml", "{")]).await?;
    assert_eq!(workspace.connector("tracker").await?["action_count"], 0);
    let rivalled = TRACKER.replace("paths:\n", "paths:\n  /wipe: { post: { operationId: create_issue } }\n");
    workspace.push(&[("specs/tracker.yaml", &rivalled)]).await?;
    for is_restarted in [false, true] {
        if is_restarted {
            workspace.server.kill().await?;
            workspace.server.launch().await?;
        }
        assert_eq!(workspace.connector("tracker").await?["action_count"], 5);
        let described = workspace.tool("describe_connector_action", json!({ "tool": "tracker.create_issue" })).await?;
        assert_eq!(described["path"], path);
        assert_eq!(workspace.call("tracker.create_issue", args.clone()).await?["status"], "ok");
    }
    workspace.server.finish().await
}

#[tokio::test]
async fn a_description_at_a_url_is_fetched_once_and_kept_until_a_sync_works() -> TestResult {
    let published = Arc::new(Mutex::new((200, TRACKER.to_owned())));
    let served = published.clone();
    let host = Service::start(move |_| {
        let (status, text) = served.lock().clone();
        reply(status, &[], text)
    })
    .await?;
    let mut workspace = Workspace::open().await?;
    let manifest = format!("connectors:\n  tracker: {{ provider: openapi, spec: '{}/api.yaml' }}\n", host.url);
    workspace.push(&[("beeuni.yaml", &manifest)]).await?;
    assert_eq!(workspace.connector("tracker").await?["action_count"], 4);
    workspace.server.kill().await?;
    workspace.server.launch().await?;
    assert_eq!((&workspace.connector("tracker").await?["action_count"], host.received().len()), (&json!(4), 1));

    let sync = SyncConnector { project_id: workspace.project.project_id, connector: "tracker".into() };
    *published.lock() = (503, String::new());
    assert!(workspace.ada.call(sync.clone()).await.unwrap_err().detail.contains("503"));
    let kept = workspace.connector("tracker").await?;
    assert!(kept["action_count"] == 4 && kept["sync_error"].as_str().unwrap().contains("503"), "{kept}");

    *published.lock() = (200, TRACKER[..TRACKER.find("  /issues/{id}").unwrap()].into());
    let synced = workspace.ada.call(sync).await?;
    assert_eq!((synced.action_count, synced.sync_error), (2, None));
    workspace.server.finish().await
}

#[tokio::test]
async fn a_connector_that_cannot_sync_says_why_and_leaves_the_others_working() -> TestResult {
    let service =
        Service::start(|request| if request.path() == "/page" { reply(200, &[], "<html>") } else { echo(request) })
            .await?;
    let broken = format!("  wiki: {{ provider: openapi, spec: '{}/page' }}", service.url);
    let workspace = Workspace::with_tracker(&service, &broken).await?;
    let wiki = workspace.connector("wiki").await?;
    assert!(wiki["action_count"] == 0 && wiki["sync_error"].is_string(), "{wiki}");
    assert!(workspace.failed_call("wiki.search", json!({})).await?.contains("beeuni connectors sync wiki"));
    let found = workspace.tool("search_connector_actions", json!({ "query": "list issues" })).await?;
    assert_eq!(found["actions"][0]["tool"], "tracker.list_issues");
    workspace.server.finish().await
}

#[tokio::test]
async fn actions_that_an_edit_hid_come_back_for_the_first_caller_whose_account_works() -> TestResult {
    let service = Service::start(|request| {
        let message: Value = serde_json::from_slice(&request.body).unwrap_or_default();
        let tools = match (request.header("authorization"), request.path()) {
            ("Bearer good-key", _) => json!([{ "name": "open" }, { "name": "private" }]),
            ("", "/lax") => json!([{ "name": "open" }]),
            _ => return reply(401, &[], ""),
        };
        let result = json!({ "protocolVersion": "2025-06-18", "tools": tools, "content": [] });
        match message["method"].as_str() {
            Some("server/discover") => reply(400, &[], ""),
            _ => json_reply(200, &json!({ "jsonrpc": "2.0", "id": message["id"], "result": result })),
        }
    })
    .await?;
    let workspace = Workspace::open().await?;
    let move_to = async |path: &str| {
        let notes = format!("{{ provider: mcp, url: '{}/{path}', auth: bearer }}", service.url);
        workspace.push(&[("beeuni.yaml", &format!("connectors:\n  notes: {notes}\n{ALLOW_ALL}"))]).await
    };
    move_to("first").await?;
    let omar = workspace.server.sign_up("omar").await?;
    workspace.ada.share_project(&workspace.project, &omar, ProjectRole::Member).await?;
    let project_id = workspace.project.project_id;
    for (person, key) in [(&workspace.ada, "good-key"), (&omar, "revoked-key")] {
        let (connector, value) = ("notes".into(), key.into());
        let (username, owner, label, fingerprint) = (None, None, None, None);
        person
            .call(SetConnectorCredential { project_id, connector, value, username, owner, label, fingerprint })
            .await?;
    }

    move_to("second").await?;
    let list = ListConnectors { project_id, connector: None };
    assert_eq!(omar.call(list.clone()).await?.connectors[0].action_count, 0);
    let refused = || {
        service
            .received()
            .iter()
            .filter(|it| it.method == "POST" && it.header("authorization").contains("revoked"))
            .count()
    };
    let before = refused();
    omar.call(list.clone()).await?;
    assert_eq!(refused(), before);
    assert_eq!(workspace.call("notes.private", json!({})).await?["status"], "ok");
    assert_eq!(omar.call(list.clone()).await?.connectors[0].action_count, 2);

    move_to("lax").await?;
    assert_eq!(workspace.ada.call(list).await?.connectors[0].action_count, 2);
    workspace.server.finish().await
}
