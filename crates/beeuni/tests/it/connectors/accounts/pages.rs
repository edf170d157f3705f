//! The pages of accounts, in Chromium.

use super::{choice::project_with_tracker, *};
use crate::web::browser::walk;

#[tokio::test]
async fn the_pages_connect_by_key_by_oauth_and_by_reuse() -> TestResult {
    const KEY: &str = "wiki-key-4f9a";
    let (issuer, wiki) = (Issuer::start().await?, Service::echoing().await?);
    // By another name it is another site, whose redirect must still bring the person's cookie back.
    let sign_in_at = issuer.service.url.replace("127.0.0.1", "localhost");
    let auth = issuer.auth("scopes: [issues.read, issues.write]").replacen(&issuer.service.url, &sign_in_at, 1);
    let both = format!("{auth}\n  wiki: {{ provider: http, base_url: \"{}\", auth: {{ type: bearer }} }}", wiki.url);
    let server = TestServer::start_with(super::super::allow_loopback).await?;
    let mira = server.sign_up("mira").await?;
    let workspace =
        Workspace { project: mira.create_project("Site").await?, mcp: server.mcp(&mira.token), ada: mira, server };
    workspace.declare_tracker(&issuer.api, &both).await?;
    let other = project_with_tracker(&workspace.ada, &issuer.api, &auth).await?.project_id;

    let given = json!({
        "other_project_id": other, "wiki_url": wiki.url, "key": KEY,
        "sign_in_at": sign_in_at, "client_id": CLIENT_ID, "client_secret": CLIENT_SECRET,
    });
    walk("accounts", &workspace.server, workspace.here(given)).await?;
    workspace.call("wiki.get", json!({ "path": "/" })).await?;
    assert_eq!(wiki.last().header("authorization"), format!("Bearer {KEY}"));
    assert_eq!(read(&workspace.ada, other, None).await?.http_status, Some(200));
    workspace.finish_without(&[KEY, CLIENT_SECRET]).await
}
