//! `beeuni doctor`, and servers that have no sandboxes.

use std::net::TcpListener;

use beeuni_api::sessions::StartSession;
use serde_json::Value;

use super::*;

/// The details of the checks that failed.
async fn failures(server: &TestServer, flags: &[&str]) -> TestResult<String> {
    let address = server.url.trim_start_matches("http://");
    let output = server.command().args(["doctor", "--json", "--listen", address]).args(flags).output().await?;
    let report: Value = serde_json::from_slice(&output.stdout)?;
    let failed = report["checks"].as_array().unwrap().iter().filter(|check| check["ok"] == false);
    let details: String = failed.filter_map(|check| check["detail"].as_str()).collect();
    assert_eq!(output.status.success(), details.is_empty());
    Ok(details)
}

async fn refusal_to_start(server: &TestServer) -> TestResult<Problem> {
    let mira = server.sign_up("mira").await?;
    let project = mira.create_project("Hive").await?;
    Ok(mira.call(StartSession { run_agent: Some(false), ..new_session(&project, "Hello") }).await.unwrap_err())
}

#[tokio::test]
async fn the_doctor_passes_a_working_server_and_names_what_is_wrong() -> TestResult {
    let server = TestServer::start().await?;
    assert_eq!(failures(&server, &[]).await?, "");
    assert_eq!(failures(&server, &["--public-url", &server.url]).await?, "");

    let alias = server.url.replace("127.0.0.1", "localhost");
    assert_says(&failures(&server, &["--public-url", &alias]).await?, &format!("Start it with `--public-url {alias}`"));
    let silent = TcpListener::bind("127.0.0.1:0")?;
    let url = format!("http://{}", silent.local_addr()?);
    std::thread::spawn(move || drop(silent.accept()));
    assert_says(&failures(&server, &["--public-url", &url]).await?, "does not answer");
    assert_says(&failures(&server, &["--disk-reserve-mib", "4000000000"]).await?, "--disk-reserve-mib");
    assert_says(&failures(&server, &["--data-dir", "/dev/null/data"]).await?, "--data-dir");
    server.finish().await
}

#[tokio::test]
async fn the_doctor_finds_whether_the_apps_domain_leads_to_previews() -> TestResult {
    let server = TestServer::start_with(|serve| _ = serve.args(["--apps-domain", "apps.test"])).await?;
    for (domain, verdict) in [("apps.test", "answers\n"), ("other.test", "but not as a preview")] {
        let mut doctor = server.command();
        doctor.args(["doctor", "--listen", server.url.trim_start_matches("http://"), "--apps-domain", domain]);
        // As its own proxy, the server stands in for DNS.
        let printed = String::from_utf8(doctor.env("HTTP_PROXY", &server.url).output().await?.stdout)?;
        assert_says(printed.split_once("previews").unwrap().1, verdict);
    }
    server.finish().await
}

#[tokio::test]
async fn where_nothing_can_isolate_the_server_runs_and_all_three_give_the_same_fix() -> TestResult {
    let server = TestServer::start_as(Operator::UserWithoutNamespaces, |_| {}).await?;
    let refusal = refusal_to_start(&server).await?;
    assert_eq!((refusal.status, &*refusal.code), (503, "sandbox_unavailable"));
    assert_says(&refusal.detail, "Sandboxes cannot start here");
    assert_says(&server.log(), &refusal.detail);
    assert_eq!(failures(&server, &[]).await?, refusal.detail);
    server.finish().await
}

#[tokio::test]
async fn with_sandboxes_switched_off_sessions_say_so() -> TestResult {
    let server = TestServer::start_with(|serve| _ = serve.env("BEEUNI_SANDBOX", "none")).await?;
    assert_says(&refusal_to_start(&server).await?.detail, "--sandbox local");
    server.finish().await
}
