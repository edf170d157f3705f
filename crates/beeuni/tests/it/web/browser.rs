//! Chromium walks the pages. The steps of each walk are in tests/browser.

use anyhow::{Context, ensure};
use beeuni_api::{ClientId, ProjectRole};
use serde_json::{Value, json};
use tokio::process::Command;

use crate::support::{
    MODEL_KEY, PASSWORD, ScriptedModel, TestResult, TestServer, VERIFIER, Wire, authorization_query, test_tool,
};

pub const HOSTILE: &str = "\"'><img src=x onerror=alert(1)><b class=injected>&amp;";

pub async fn walk(script: &str, server: &TestServer, mut given: Value) -> TestResult {
    let always = [("url", &*server.url), ("email", "mira@example.com"), ("password", PASSWORD), ("hostile", HOSTILE)];
    for (name, value) in always {
        given.as_object_mut().unwrap().entry(name).or_insert(value.into());
    }
    let mut node = Command::new("node");
    node.arg(format!("{}/tests/browser/{script}.mjs", env!("CARGO_MANIFEST_DIR")));
    node.arg(test_tool("browser")).arg(given.to_string()).kill_on_drop(true);
    let output = node.output().await.context("cannot run node")?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Ok(())
}

#[tokio::test]
async fn a_newcomer_is_led_from_the_printed_link_to_a_provider_a_project_and_connect_mcp() -> TestResult {
    let server = TestServer::start().await?;
    let model = ScriptedModel::start(Wire::Compatible).await?;
    model.says("Ready.");
    walk(
        "first-run",
        &server,
        json!({ "setup_link": server.setup_link, "model_url": model.base_url, "model_key": MODEL_KEY }),
    )
    .await?;
    model.finish()?;
    server.finish().await
}

#[tokio::test]
async fn case_16_consent_arrives_at_a_callback_on_another_origin_and_revoking_stops_the_next_request() -> TestResult {
    let server = TestServer::start().await?;
    let mira = server.sign_up("mira").await?;
    mira.create_project("Storefront").await?;
    mira.create_project("Billing").await?;
    let query = authorization_query(ClientId::generate(), &[]);
    walk("consent", &server, json!({ "authorization_query": query, "verifier": VERIFIER })).await?;
    server.finish().await
}

#[tokio::test]
async fn every_form_and_menu_works_without_scripts() -> TestResult {
    let server = TestServer::start().await?;
    server.sign_up("mira").await?;
    walk("no-scripts", &server, json!({})).await?;
    server.finish().await
}

#[tokio::test]
async fn a_projects_pages_show_its_settings_and_secrets_and_hostile_text_stays_text() -> TestResult {
    let server = TestServer::start().await?;
    let (mira, omar) = (server.sign_up("mira").await?, server.sign_up("omar").await?);
    omar.share_project(&omar.create_project("Billing").await?, &mira, ProjectRole::Viewer).await?;
    let project = mira.create_project("Storefront").await?;
    let session = mira.start_session(&project, "No model").await?;
    mira.settled(session.session_id).await?;

    walk("project", &server, json!({ "session_url": session.url })).await?;
    let secret = format!("first line\n</textarea>{HOSTILE}");
    let printed = mira.run(session.session_id, "printf %s \"$DEPLOY_KEY\" | wc -c").await?.stdout;
    assert_eq!(printed.trim(), secret.len().to_string(), "line breaks must stay as they were typed");
    server.finish().await
}
