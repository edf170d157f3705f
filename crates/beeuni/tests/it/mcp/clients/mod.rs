//! Real clients, at the versions that `scripts/test-tools/clients.sh` installs.

mod conformance;
mod drivers;
pub mod nginx;
mod programs;
mod sign_in;

use std::fs;

use serde_json::json;

use self::{
    drivers::{ClaudeCode, Codex, Inspector, RealClient, Sdk},
    nginx::Nginx,
    programs::Home,
};
use super::*;

/// Lists the tools, finds the project, starts a session and runs a command in its sandbox.
async fn work(client: &mut impl RealClient, server: &TestServer, person: &Person) -> TestResult {
    let project = person.create_project("shop").await?;
    let listed = server.mcp(&person.token).result("tools/list", json!({})).await?;
    let names = client.tool_names().await?;
    assert!(
        listed["tools"].as_array().unwrap().iter().all(|tool| names.iter().any(|name| tool["name"] == *name)),
        "{names:?}"
    );

    let project_id = client.call("list_projects", json!({})).await?["projects"][0]["project_id"].take();
    assert_eq!(project_id, project.project_id.as_str());
    let start = json!({ "project_id": project_id, "prompt": "By hand", "run_agent": false });
    let session_id = client.call("start_session", start).await?["session_id"].take();
    let ran = client.call("run_command", json!({ "session_id": session_id, "command": "ls \"$PWD\"/*.yaml" })).await?;
    assert_eq!((&ran["exit_code"], &ran["stdout"]), (&json!(0), &json!("/workspace/beeuni.yaml\n")));
    Ok(())
}

/// Has the client that `connect` starts, given a URL and a token, do the work and speak `version`.
async fn works_in<C: RealClient>(
    version: &str,
    connect: impl AsyncFnOnce(&mut Home, &str, &str) -> TestResult<C>,
) -> TestResult {
    let (server, mira, _) = connected().await?;
    let (mut home, mut nginx) = (Home::new()?, Nginx::new()?);
    nginx.serve_plainly(&server, "").await?;
    let mut client = connect(&mut home, &format!("http://127.0.0.1:{}/v1/mcp", nginx.port), &mira.token).await?;

    work(&mut client, &server, &mira).await?;

    let spoken = fs::read_to_string(nginx.path("versions"))?;
    assert_eq!(spoken.lines().rfind(|line| line.starts_with("POST 2")), Some(&*format!("POST {version}")));
    server.finish().await
}

#[tokio::test]
async fn claude_code_works_with_a_token() -> TestResult {
    works_in(MODERN, async |home, url, token| {
        ClaudeCode::add_server(home, url, &["--header", &format!("Authorization: Bearer {token}")]).await?;
        ClaudeCode::start(home).await
    })
    .await
}

#[tokio::test]
async fn codex_works_with_a_token_in_both_eras() -> TestResult {
    for version in ["2025-06-18", MODERN] {
        works_in(version, async |home, url, token| {
            home.variables.push(("BEEUNI_TOKEN", token.into()));
            Codex::configure(home, url, r#"bearer_token_env_var = "BEEUNI_TOKEN""#, version == MODERN)?;
            Codex::start(home).await
        })
        .await?;
    }
    Ok(())
}

#[tokio::test]
async fn inspector_works_in_both_eras_and_finds_no_fault_in_a_schema() -> TestResult {
    for (era, version) in [("legacy", "2025-11-25"), ("modern", MODERN)] {
        works_in(version, async |_, url, token| Inspector::new(url, token, era)).await?;
    }
    Ok(())
}

#[tokio::test]
async fn the_python_sdk_works_in_both_eras() -> TestResult {
    for (mode, version) in [("legacy", "2025-11-25"), ("auto", MODERN)] {
        works_in(version, async |home, url, token| Sdk::python(home, url, token, mode)).await?;
    }
    Ok(())
}

#[tokio::test]
async fn the_typescript_sdk_works() -> TestResult {
    works_in("2025-11-25", async |home, url, token| Sdk::typescript(home, url, token)).await
}
