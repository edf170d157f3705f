//! The official conformance suite. Its other scenarios need fixture tools, or features that Beeuni does not offer.

use beeuni_api::users::{SESSION_COOKIE, SignIn};

use super::{
    programs::{Dialogue, free_port},
    sign_in::{approve, authorization_url},
    *,
};

/// Checks that need fixture tools, prompts or resources. The suite fails if one of them passes.
const BASELINE: &str = "server:
  - server-stateless:sep-2575-server-rejects-undeclared-capability
  - server-stateless:sep-2575-missing-capability-http-400
  - server-stateless:sep-2575-http-server-no-independent-requests-on-stream
  - server-stateless:sep-2575-server-no-log-without-loglevel
  - caching:sep-2549-prompts-list-caching-hints
  - caching:sep-2549-resources-list-caching-hints
  - caching:sep-2549-resources-templates-list-caching-hints
";

async fn passes(version: &str, scenarios: &[&str]) -> TestResult {
    let (server, mira, _) = connected().await?;
    // The suite cannot send a token.
    let mut nginx = Nginx::new()?;
    nginx.serve_plainly(&server, &format!("proxy_set_header Authorization 'Bearer {}';", mira.token)).await?;
    fs::write(nginx.path("baseline.yml"), BASELINE)?;

    let url = format!("http://127.0.0.1:{}/v1/mcp", nginx.port);
    for scenario in scenarios {
        let choice = ["server", "--url", &url, "--spec-version", version, "--scenario", scenario];
        let report =
            nginx.home.run("conformance", &[&choice[..], &["--expected-failures", "baseline.yml"]].concat()).await?;
        assert!(report.contains("SUCCESS"), "{scenario} checked nothing: {report}");
    }
    server.finish().await
}

#[tokio::test]
async fn the_legacy_server_scenarios_pass() -> TestResult {
    passes("2025-11-25", &["server-initialize", "ping", "tools-list", "dns-rebinding-protection"]).await
}

#[tokio::test]
async fn the_modern_server_scenarios_pass() -> TestResult {
    passes(MODERN, &["tools-list", "http-header-validation", "dns-rebinding-protection", "server-stateless", "caching"])
        .await
}

#[tokio::test]
async fn both_authorization_scenarios_pass() -> TestResult {
    let (server, mira, mcp) = connected().await?;
    let (home, client_id) = (Home::new()?, server.register_app("Conformance").await?);
    let port = free_port()?;
    let line =
        format!("authorization --url {} --client-id {client_id} --port {port} --resource {}", server.url, mcp.url);

    let mut suite = Dialogue::start(home.command("conformance", &line.split(' ').collect::<Vec<_>>()))?;
    HTTP.get(approve(&HTTP, &suite.hear(authorization_url).await?, &mira).await?).send().await?;

    let report = suite.finish().await?;
    assert_mentions(
        &report,
        &["authorization-server-metadata-endpoint: 1 passed, 0 failed", "authorization-code-grant: 1 passed, 0 failed"],
    );
    server.finish().await
}

/// One wants a fixed URL as the client's id, and the other a second sign-in with nobody there to approve it.
const CLIENT_BASELINE: &str = "client: [auth/basic-cimd, auth/scope-step-up]";

#[tokio::test]
async fn a_connector_passes_the_client_scenarios_of_authorization() -> TestResult {
    let server = TestServer::start_with(|serve| _ = serve.args(["--allow-private-host", "localhost"])).await?;
    let mira = server.sign_up("mira").await?;
    let project = mira.create_project("shop").await?;
    mira.push_files(&project, &[("beeuni.yaml", crate::connectors::ALLOW_ALL)]).await?;
    let session = server.anonymous().call(SignIn { email: mira.email.clone(), password: PASSWORD.into() }).await?;

    let mut home = Home::new()?;
    home.variables = vec![
        ("BEEUNI_URL", server.url.clone()),
        ("BEEUNI_COOKIE", format!("{SESSION_COOKIE}={}", session.token.expose())),
        ("BEEUNI_PROJECT_ID", project.project_id.to_string()),
    ];
    fs::write(home.folder.path().join("baseline.yml"), CLIENT_BASELINE)?;
    fs::write(home.folder.path().join("connector.mjs"), include_str!("connector.mjs"))?;
    let choice = ["client", "--suite", "auth", "--command", "node connector.mjs", "--timeout", "150000"];
    let report = home.run("conformance", &[&choice[..], &["--expected-failures", "baseline.yml"]].concat()).await?;
    assert_mentions(&report, &["auth/metadata-default", "auth/pre-registration"]);
    server.finish().await
}
