//! `/v1/mcp`.

mod api_tools;
mod definitions;
mod eras;
mod transport;

use crate::support::*;

/// A server, and its one user connected with a personal access token.
async fn connected() -> TestResult<(TestServer, Person, Mcp)> {
    let server = TestServer::start().await?;
    let mira = server.sign_up("mira").await?;
    let mcp = server.mcp(&mira.token);
    Ok((server, mira, mcp))
}

#[track_caller]
fn assert_mentions(text: &str, parts: &[&str]) {
    assert!(parts.iter().all(|part| text.contains(part)), "not all of {parts:?} are in: {text}");
}
