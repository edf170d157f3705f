//! The `beeuni` tool.

use futures_util::{StreamExt, stream::FuturesUnordered};
use serde_json::{Value, json};

use super::*;

/// Command lines, and what their refusal says: the reason, and the alternative.
const REFUSALS: &[(&[&str], [&str; 2])] = &[
    (
        &["--host localhost whoami", "whoami --host=localhost", "projects --host localhost ls", "hosts", "hosts ls"],
        ["another server", "already acts as the caller"],
    ),
    (&["login", "logout"], ["sign-in", "already signed in"]),
    (&["init", "ship", "deploy", "projects clone shop"], ["local folder", "`run_command`"]),
    (&["tools", "tools ls"], ["beeuni.yaml", "beeuni tools ls"]),
    (&["apps deploy site"], ["local folder", "beeuni apps deploy <path>"]),
    (&["env pull", "env push"], ["local file", "secrets set KEY=value"]),
    (&["token", "whoami --token-only"], ["raw token", "whoami --json"]),
    (&["update", "uninstall", "serve", "admin create-user"], ["the machine", "no alternative"]),
    (
        &["tui", "t", "connect", "attach", "sessions connect", "sessions shell", "sessions forward 80"],
        ["interactive terminal", "`read_session`"],
    ),
    (&["chat", "sessions chat"], ["interactive chat", "--prompt"]),
];

fn args(line: &str) -> Value {
    json!({ "args": line.split(' ').collect::<Vec<_>>() })
}

async fn failure(mcp: &Mcp, arguments: Value) -> TestResult<Value> {
    Ok(serde_json::from_str(&mcp.error("beeuni", arguments).await?)?)
}

#[tokio::test]
async fn commands_run_as_the_caller_in_the_project_that_is_named() -> TestResult {
    let (server, mira, mcp) = connected().await?;
    let project_id = mcp.call("beeuni", args("projects create shop --json")).await?["json"]["project_id"].take();
    mira.create_project("other").await?;
    let in_shop = |line: &str| json!({ "args": args(line)["args"], "project_id": project_id });

    mcp.call("beeuni", in_shop("secrets set KEY=--host")).await?;
    let mut listed = mcp.call("beeuni", in_shop("secrets ls --json")).await?;
    assert_eq!(listed["json"].take()["secrets"][0]["name"], "KEY");
    assert_eq!(listed, json!({ "exit_code": 0, "json": null, "stderr": "", "truncated": false, "timed_out": false }));
    for (line, expected) in
        [("secrets ls", "KEY"), ("beeuni secrets ls", "KEY"), ("--help", "secrets"), ("secrets --help --json", "unset")]
    {
        assert_mentions(mcp.call("beeuni", in_shop(line)).await?["stdout"].as_str().unwrap(), &[expected]);
    }

    let outsider = server.mcp(&server.sign_up("noor").await?.token);
    let denied = failure(&outsider, in_shop("secrets ls")).await?;
    assert_eq!(denied["exit_code"], 1);
    assert_mentions(&denied["stderr"].to_string(), &["403"]);
    assert_eq!(failure(&mcp, args("secrets ls;id")).await?["exit_code"], 2);
    server.finish().await
}

#[tokio::test]
async fn the_whole_refusal_table_holds_wherever_flags_stand() -> TestResult {
    let (server, mira, mcp) = connected().await?;
    for (line, says) in REFUSALS.iter().flat_map(|(lines, says)| lines.iter().map(move |line| (line, says))) {
        let among = line.replacen(' ', " --json ", usize::from(!line.starts_with('-')));
        for line in [line.to_string(), format!("--json {line}"), format!("--project shop {line} --json"), among] {
            let refusal = failure(&mcp, args(&line)).await?;
            assert_eq!((&refusal["exit_code"], &refusal["stdout"]), (&json!(2), &json!("")), "{line}");
            assert_mentions(&format!("{line}: {}", refusal["stderr"]), says);
        }
    }
    let events =
        mira.call(beeuni_api::audit::ListAudit { limit: Some(1000), ..crate::audit::events_of(mira.account_id) });
    assert!(events.await?.events.iter().all(|event| event.mcp_tool.is_none() || event.action == "server.mcp"));
    server.finish().await
}

#[tokio::test]
async fn the_servers_environment_does_not_reach_a_command() -> TestResult {
    let server = TestServer::start_with(|serve| {
        serve.envs(
            ["BEEUNI_TOKEN", "BEEUNI_API_URL", "BEEUNI_PROJECT_ID", "BEEUNI_SESSION_ID"]
                .map(|name| (name, "servers-own")),
        );
    })
    .await?;
    let mira = server.sign_up("mira").await?;
    mira.create_project("shop").await?;
    for line in ["whoami --json", "secrets ls", "--help", "sessions ls --help"] {
        let printed = server.mcp(&mira.token).text("beeuni", args(line)).await?;
        assert!(!printed.contains("servers-own") && !printed.contains(&mira.token), "{printed}");
    }
    server.finish().await
}

#[tokio::test]
async fn long_output_is_cut_and_says_so() -> TestResult {
    let (server, _, mcp, session_id) = in_session().await?;
    let exec = |command: &str| mcp.call("beeuni", json!({ "args": ["sessions", "exec", session_id, command] }));

    let counted = exec("seq 20000; seq 3000 >&2").await?;
    let chars = ["stdout", "stderr"].map(|stream| counted[stream].as_str().unwrap().chars().count());
    assert_eq!((chars, &counted["truncated"]), ([24_000, 8_000], &json!(true)));
    assert_eq!(exec("head -c 20000 /dev/zero").await?["truncated"], true);
    let info = mcp.call("beeuni", json!({ "args": ["sessions", "info", "--json"], "session_id": session_id })).await?;
    assert_eq!(info["json"]["session_id"], session_id.as_str());
    server.finish().await
}

#[tokio::test]
async fn a_fifth_command_is_busy_for_that_caller_alone_until_the_time_limit_ends_the_rest() -> TestResult {
    let (server, mira, mcp, session_id) = in_session().await?;
    let noor = server.mcp(&server.sign_up("noor").await?.token);
    // Another credential gets the same person no more.
    let app = server.mcp(&server.approve_app(&mira, "Editor", Default::default()).await?.token);
    let sleep = json!({ "args": ["sessions", "exec", session_id, "sleep 999"] });
    let callers = [&mcp, &mcp, &mcp, &app, &app];
    let mut commands: FuturesUnordered<_> =
        callers.iter().map(|client| client.error("beeuni", sleep.clone())).collect();

    assert_mentions(&commands.next().await.unwrap()?, &["Busy", "Retry"]);
    noor.call("beeuni", args("whoami")).await?;
    while let Some(ended) = commands.next().await {
        assert_eq!(serde_json::from_str::<Value>(&ended?)?["timed_out"], true);
    }
    mcp.call("beeuni", args("whoami")).await?;
    server.finish().await
}
