//! Chromium in previews. The steps are in tests/browser/previews.mjs.

use serde_json::json;

use super::*;
use crate::{mcp::clients::nginx::Nginx, web::browser::walk};

async fn walk_previews(flags: Vec<String>, nginx: Option<(&mut Nginx, &str)>) -> TestResult {
    let (node, vite) = (test_tool("clients/node"), test_tool("vite"));
    let start_vite = format!("cd ~ && mkdir -p app && cd app && exec {}/node_modules/.bin/vite", vite.display());
    let server = TestServer::start_with(move |serve| {
        serve.args(&flags).arg("--sandbox-mount").arg(&node).arg("--sandbox-mount").arg(&vite);
    });
    let stage = Stage::on(server.await?).await?;
    let mut url = stage.server.url.as_str();
    if let Some((nginx, public_url)) = nginx {
        nginx.serve_tls(&stage.server).await?;
        url = public_url;
    }
    let given = json!({
        "url": url,
        "listener": stage.server.url,
        "token": stage.mira.token,
        "site": stage.origin,
        "neighbour": stage.serve(3001, "node ~/site.cjs 3001 127.0.0.1").await?,
        "session_id": stage.session_id,
        "empty_session": stage.mira.open_sandbox(&stage.project).await?,
        "start_vite": start_vite,
    });
    walk("previews", &stage.server, given).await?;
    stage.server.finish().await
}

#[tokio::test]
async fn previews_work_and_stay_apart_on_localhost() -> TestResult {
    walk_previews(Vec::new(), None).await
}

/// The worst case: previews are Beeuni's siblings, and each other's, so a browser counts them all as one site.
#[tokio::test]
async fn previews_work_and_stay_apart_beside_beeuni_behind_a_proxy_with_https() -> TestResult {
    let mut nginx = Nginx::new()?;
    let public_url = format!("https://beeuni.example.test:{}", nginx.port);
    let flags = ["--public-url", &public_url, "--apps-domain", "example.test"].map(String::from);
    walk_previews(flags.into(), Some((&mut nginx, &public_url))).await
}
