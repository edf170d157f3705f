//! Finding and running connectors' actions.

use serde_json::json;

use super::shell::Shell;
use crate::{connectors::*, support::*};

#[tokio::test]
async fn actions_are_listed_searched_shown_and_called() -> TestResult {
    let service = Service::start(|request| match request.path() {
        "/issues/404" => json_reply(404, &json!({ "error": "no such issue" })),
        _ => {
            reply(200, &[("content-type", "application/json")], r#"[{"id": 12345678901234567890123, "title": "Bees"}]"#)
        }
    })
    .await?;
    let policy = "policy:\n  rules: [{ match: tracker.delete_*, action: block }]";
    let workspace = Workspace::with_tracker(&service, policy).await?;
    assert_prints!(
        Shell::of(&workspace.server, &workspace.ada)?,
        "connectors",
        r#"
        beeuni connectors ls
        beeuni connectors show tracker
        beeuni connectors search open a new issue --limit 1
        beeuni connectors search --limit 3
        beeuni connectors show tracker.get_issue
        beeuni connectors call tracker.list_issues
        echo '{"state": "open"}' | beeuni connectors call tracker.list_issues - --select '$[*].title'
        beeuni connectors call tracker.get_issue --args '{"id": "404"}'
        beeuni connectors call tracker.get_issue '{id: 7}'
        beeuni connectors call tracker.list_issues '{"state": "shut"}'
        beeuni connectors call tracker.delete_issue '{"id": "7"}' --json
        beeuni connectors call tracker.create_issue '{"body": {"title": "Wasps"}}'
        beeuni connectors sync
        beeuni connectors sync wiki
        "#
    );
    workspace.server.finish().await
}

#[tokio::test]
async fn apps_are_searched_and_paged() -> TestResult {
    let workspace = Workspace::open().await?;
    assert_prints!(
        Shell::of(&workspace.server, &workspace.ada)?,
        "connector_apps",
        r#"
        beeuni connectors apps google drive --limit 1
        beeuni connectors apps --category Analytics --cursor 1
        beeuni connectors apps stripe --json
        beeuni connectors apps zebra
        beeuni connectors apps --category games
        "#
    );
    workspace.server.finish().await
}
