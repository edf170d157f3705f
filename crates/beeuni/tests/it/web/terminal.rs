//! The terminal on the session page.

use serde_json::json;

use super::browser::walk;
use crate::support::*;

#[tokio::test]
async fn the_terminal_takes_keys_pastes_and_the_mouse_and_reattaches() -> TestResult {
    let server = TestServer::start().await?;
    let mira = server.sign_up("mira").await?;
    let session = mira.open_sandbox(&mira.create_project("Storefront").await?).await?;
    walk("terminal", &server, json!({ "session_url": session.url })).await?;
    server.finish().await
}
