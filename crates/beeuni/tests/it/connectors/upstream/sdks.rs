//! Against servers that are built on the official SDKs.

use std::{path::PathBuf, process::Stdio};

use anyhow::Context;
use tokio::{
    io::{AsyncBufReadExt, BufReader},
    process::{Child, Command},
};

use super::*;

const SOURCES: [(&str, &str); 2] =
    [("server.py", include_str!("python_server.py")), ("server.cjs", include_str!("typescript_server.cjs"))];

fn installed(path: &str) -> PathBuf {
    test_tool("clients").join(path)
}

fn python(mode: &str) -> String {
    format!("exec {} server.py {mode}", installed("venv/bin/python").display())
}

fn node(arguments: &str) -> String {
    format!(
        "NODE_PATH={} exec {} server.cjs {arguments}",
        installed("node_modules").display(),
        installed("bin/node").display()
    )
}

struct Notes {
    workspace: Workspace,
    _process: Option<Child>,
}

impl Notes {
    async fn over_http(command: &str, transport: Option<&str>) -> TestResult<Self> {
        let workspace = Workspace::open().await?;
        SOURCES.iter().try_for_each(|(name, source)| std::fs::write(workspace.server.path(name), source))?;
        let mut bash = Command::new("bash");
        bash.args(["-c", command]).current_dir(&workspace.server.folder).stdout(Stdio::piped()).kill_on_drop(true);
        let mut process = bash.spawn()?;
        let url = BufReader::new(process.stdout.as_mut().unwrap()).lines().next_line().await?;
        let mut declaration = json!({ "url": url.context("the MCP server did not start")? });
        transport.inspect(|transport| declaration["transport"] = json!(transport));
        workspace.declare_notes(declaration, &[]).await?;
        Ok(Self { workspace, _process: Some(process) })
    }

    async fn over_stdio(command: &str) -> TestResult<Self> {
        // The two programs are links, perhaps to somewhere else on this machine.
        let prefixes = ["venv/bin/python", "bin/node"].map(|program| installed(program).canonicalize().unwrap());
        let prefixes = prefixes.map(|program| program.ancestors().nth(2).unwrap().to_owned());
        let server = TestServer::start_with(move |serve| {
            for folder in prefixes.iter().chain([&installed("")]).filter(|folder| !folder.starts_with("/usr")) {
                serve.arg("--sandbox-mount").arg(folder);
            }
        });
        let workspace = Workspace::on(server.await?).await?;
        workspace.declare_notes(json!({ "command": command }), &SOURCES).await?;
        Ok(Self { workspace, _process: None })
    }

    async fn signed_in(self) -> TestResult<Self> {
        assert_has(&self.workspace.notes_sync_error().await?, "401");
        assert!(self.workspace.failed_call("notes.picture", json!({})).await?.contains("connect_connector"));
        assert_eq!(self.workspace.sign_in_to("notes").await?.sync_error, None);
        Ok(self)
    }

    /// What holds for every server, era and transport.
    async fn works(&self) -> TestResult<&Workspace> {
        let workspace = &self.workspace;
        assert_eq!(workspace.notes_sync_error().await?, Value::Null);
        for (action, risk) in [("picture", "read"), ("add_note", "write"), ("wipe", "destructive")] {
            assert_eq!(workspace.notes_risk(action).await?, risk);
        }
        assert_eq!(workspace.notes_data("add_note", json!({ "text": "tea" })).await?, json!({ "notes": ["tea"] }));
        let long = format!(" café\n{}", "🐝".repeat(500));
        assert_eq!(workspace.notes_data("add_note", json!({ "text": long })).await?, json!({ "notes": ["tea", long] }));
        assert!(workspace.failed_call("notes.add_note", json!({ "text": [] })).await?.contains("Nothing was sent"));

        let failure = workspace.notes_failure("wipe", json!({})).await?;
        assert_eq!(failure["status"], "error");
        assert_has(&failure["data"], "The notes are locked.");
        let blocks =
            json!([{ "type": "text", "text": "A dot." }, { "type": "image", "data": "ZG90", "mimeType": "image/png" }]);
        let pictures = futures_util::future::try_join_all((0..8).map(|_| workspace.notes_data("picture", json!({}))));
        assert_eq!(pictures.await?, vec![json!({ "content": blocks }); 8]);
        Ok(workspace)
    }

    async fn works_in(self, version: &str) -> TestResult {
        assert_eq!(self.works().await?.notes_data("version", json!({})).await?, version);
        self.workspace.server.finish().await
    }

    /// Its `roundabout` pings and hangs up in the legacy era, and asks to be called again in the modern one.
    /// Then it forgets its sessions, as a restart would.
    async fn works_the_long_way_round(self) -> TestResult {
        let workspace = self.works().await?;
        assert_eq!(workspace.notes_data("roundabout", json!({})).await?, "Here at last.");
        workspace.notes_data("forget_sessions", json!({})).await?;
        let after = workspace.notes_data("add_note", json!({ "text": "once" })).await?;
        assert_eq!(after["notes"].as_array().unwrap()[2..], ["once"]);
        self.workspace.server.finish().await
    }
}

#[tokio::test]
async fn python_works_over_streamable_http_in_the_modern_era() -> TestResult {
    Notes::over_http(&python("http"), None).await?.works_in(MODERN).await
}

#[tokio::test]
async fn python_works_over_sse_though_nobody_names_the_transport() -> TestResult {
    Notes::over_http(&python("sse"), None).await?.works_in("2025-11-25").await
}

#[tokio::test]
async fn python_works_over_stdio() -> TestResult {
    Notes::over_stdio(&python("stdio")).await?.works_in("2025-11-25").await
}

#[tokio::test]
async fn typescript_works_over_streamable_http_in_both_eras() -> TestResult {
    Notes::over_http(&node("legacy http"), None).await?.works_the_long_way_round().await?;
    Notes::over_http(&node("modern http"), Some("http")).await?.works_the_long_way_round().await
}

#[tokio::test]
async fn typescript_works_over_sse() -> TestResult {
    Notes::over_http(&node("legacy sse"), Some("sse")).await?.works_the_long_way_round().await
}

#[tokio::test]
async fn typescript_works_over_stdio_in_both_eras() -> TestResult {
    Notes::over_stdio(&node("legacy stdio")).await?.works_the_long_way_round().await?;
    Notes::over_stdio(&node("modern stdio")).await?.works_the_long_way_round().await
}

#[tokio::test]
async fn python_works_with_oauth_and_a_token_that_it_drops_is_refreshed() -> TestResult {
    let notes = Notes::over_http(&python("oauth"), None).await?.signed_in().await?;
    let echoed = notes.workspace.notes_data("expire_token", json!({})).await?;
    assert_has(&echoed, "CREDENTIAL");
    notes.works_in(MODERN).await
}

#[tokio::test]
async fn typescript_works_with_oauth() -> TestResult {
    Notes::over_http(&node("legacy oauth"), None).await?.signed_in().await?.works_the_long_way_round().await
}
