//! `/v1/mcp`.

pub mod api_tools;
mod bans;
mod cli_tool;
pub mod clients;
mod definitions;
mod eras;
mod projects;
mod sandbox;
mod sessions;
mod transport;

use beeuni_api::SessionId;
use serde_json::{Value, json};

use crate::support::*;

/// A server, and its one user connected with a personal access token.
async fn connected() -> TestResult<(TestServer, Person, Mcp)> {
    let server = TestServer::start().await?;
    let mira = server.sign_up("mira").await?;
    let mcp = server.mcp(&mira.token);
    Ok((server, mira, mcp))
}

/// The same, with a session in which no agent runs.
async fn in_session() -> TestResult<(TestServer, Person, Mcp, SessionId)> {
    let (server, mira, mcp) = connected().await?;
    let project_id = mira.create_project("shop").await?.project_id;
    let mut session =
        mcp.call("start_session", json!({ "project_id": project_id, "prompt": "", "run_agent": false })).await?;
    Ok((server, mira, mcp, serde_json::from_value(session["session_id"].take())?))
}

/// Pages of short lines, around a line that is longer than two pages.
fn long_text() -> String {
    let lines = "a \"quoted\" bee 🐝\n".repeat(4000);
    format!("{lines}{}\n{lines}", "é".repeat(110_000))
}

/// Follows each page's last line, as a model would, and joins the pages.
async fn read_in_pages(mcp: &Mcp, tool: &str, mut arguments: Value) -> TestResult<String> {
    let mut whole = String::new();
    loop {
        let page = mcp.text(tool, arguments.clone()).await?;
        assert!(page.chars().count() < 51_000);
        let Some((text, ending)) = page.rsplit_once('\n').filter(|(_, ending)| ending.contains("offset=")) else {
            assert!(!whole.is_empty(), "it all came in one page");
            return Ok(whole + &page);
        };
        whole += text;
        whole += if tool == "list_files" { "\n" } else { "" };
        arguments["column"] = Value::Null;
        for (name, value) in ending.split(' ').filter_map(|word| word.split_once('=')) {
            arguments[name] = value.parse::<u64>()?.into();
        }
    }
}

#[track_caller]
fn assert_mentions(text: &str, parts: &[&str]) {
    assert!(parts.iter().all(|part| text.contains(part)), "not all of {parts:?} are in: {text}");
}
