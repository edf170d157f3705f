//! The CLI as the `beeuni` tool runs it. Its refusals are tested beside its parser, and through MCP.

use std::time::Duration;

use beeuni_api::{SessionId, audit::ListAudit};
use beeuni_cli::{ToolCall, ToolOutput, run_as_tool};

use super::sessions::shell_with_session;
use crate::{audit::events_of, support::*};

fn call(args: &[&str]) -> ToolCall {
    ToolCall {
        args: args.iter().map(ToString::to_string).collect(),
        project: None,
        session_id: None,
        time_limit: Duration::from_secs(120),
        max_stdout_chars: 1000,
        max_stderr_chars: 1000,
    }
}

async fn run(person: &Person, call: ToolCall) -> ToolOutput {
    run_as_tool((*person).clone().for_mcp_tool("beeuni"), call).await
}

#[tokio::test]
async fn with_an_id_a_command_makes_one_call() -> TestResult {
    let server = TestServer::start().await?;
    let mira = server.sign_up("mira").await?;
    let project_id = mira.create_project("website").await?.project_id;

    let output =
        run(&mira, ToolCall { project: Some(project_id.to_string()), ..call(&["secrets", "ls", "--json"]) }).await;

    assert_eq!((output.exit_code, &*output.stdout, output.is_json), (0, "{\"secrets\":[]}\n", true));
    let events = mira.call(ListAudit { limit: Some(2), ..events_of(mira.account_id) }).await?.events;
    assert_eq!([&events[0].action, &events[1].action], ["secret.list", "project.create"]);
    server.finish().await
}

#[tokio::test]
async fn nothing_waits_for_input_and_no_path_leads_back_to_mcp() -> TestResult {
    let server = TestServer::start().await?;
    let mira = server.sign_up("mira").await?;
    mira.create_project("website").await?;

    for (args, exit_code, message) in [
        (&["projects", "rm", "website"][..], 2, "Add --yes"),
        (&["secrets", "set", "KEY"], 2, "Standard input is empty in this tool"),
        (&["api", "POST", "/v1/x/../mcp"], 1, "(403 path_refused)"),
        (&["api", "GET", "/v1/oauth/grants"], 1, "(403 path_refused)"),
        (&[], 2, "Usage: beeuni"),
    ] {
        let output = run(&mira, call(args)).await;
        assert!(output.exit_code == exit_code && output.stderr.contains(message), "{output:?}");
    }
    server.finish().await
}

#[tokio::test]
async fn output_and_time_are_bounded() -> TestResult {
    let server = TestServer::start().await?;
    let mira = server.sign_up("mira").await?;
    let session_id: SessionId = shell_with_session(&server, &mira).await?.output("echo $SESSION").await?.parse()?;
    let exec = |line| ToolCall { session_id: Some(session_id), ..call(&["sessions", "exec", line]) };

    let long = run(&mira, exec("yes 🐝 | head -c 1000000; exit 3")).await;
    assert_eq!((long.exit_code, long.truncated, long.stdout), (3, true, "🐝\n".repeat(500)));

    let endless = run(&mira, ToolCall { time_limit: Duration::from_millis(100), ..exec("sleep 600") }).await;
    assert_eq!((endless.exit_code, endless.timed_out), (124, true));
    server.finish().await
}
