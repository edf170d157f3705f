use beeuni_api::Permission;
use serde_json::json;

use super::{Visitor, browser::walk};
use crate::support::*;

#[tokio::test]
async fn an_admin_manages_members_groups_roles_and_service_accounts_in_the_browser() -> TestResult {
    let server = TestServer::start().await?;
    let (mira, omar) = (server.sign_up("mira").await?, server.sign_up("omar").await?);
    server.sign_up("noor").await?;
    let joined = omar.create_project("Billing").await?;
    omar.share_project(&joined, &mira, beeuni_api::ProjectRole::Viewer).await?;
    for number in 0..51 {
        omar.create_group(&format!("Team {number:02}"), &[]).await?;
    }
    let project_id = mira.create_project("Storefront").await?.project_id;
    walk("team", &server, json!({ "project": project_id, "joined": joined.project_id })).await?;
    server.finish().await
}

#[tokio::test]
async fn pages_offer_what_a_custom_role_allows() -> TestResult {
    let server = TestServer::start().await?;
    let mira = server.sign_up("mira").await?;
    let (noor, project_id) = (mira.hire(&server, "noor").await?, mira.create_project("shop").await?.project_id);
    mira.create_role("keeper", &[Permission::ManageSecrets]).await?;
    mira.call(granting(project_id, noor.user_id, "keeper", None)).await?;

    let visitor = Visitor::signed_in(&server, &noor).await?;
    visitor.get(&format!("/projects/{project_id}/secrets")).await?.assert_shows(200, "Save secret");
    let settings = visitor.get(&format!("/projects/{project_id}/settings")).await?;
    assert!(settings.status == 200 && !settings.html.contains("Delete project"));
    server.finish().await
}
