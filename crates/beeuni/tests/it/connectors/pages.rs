//! The pages of connectors and their actions, in Chromium.

use super::*;
use crate::web::browser::{HOSTILE, walk};

#[tokio::test]
async fn an_action_is_found_and_tried_and_a_services_text_stays_text() -> TestResult {
    let service = Service::start(|_| json_reply(200, &json!({ "id": 7, "title": HOSTILE }))).await?;
    let workspace =
        Workspace::with_tracker(&service, &format!("  wiki: {{ provider: openapi, spec: '{}' }}", service.url)).await?;
    let description = TRACKER.replace("Get an issue", &json!(HOSTILE).to_string());
    let broken = "  /broken:\n    get: { parameters: [{ $ref: '#/nowhere' }] }\n";
    workspace.push(&[("specs/tracker.yaml", &(description + broken))]).await?;

    let mira = workspace.server.sign_up("mira").await?;
    workspace.ada.share_project(&workspace.project, &mira, beeuni_api::ProjectRole::Member).await?;
    let given = json!({ "empty_project_id": mira.create_project("Empty").await?.project_id });
    walk("actions", &workspace.server, workspace.here(given)).await?;
    assert_eq!(service.last().target, "/issues/7");
    workspace.server.finish().await
}
