//! Who gets into a preview.

use std::time::Duration;

use beeuni_api::{
    Narrowing, ProjectRole,
    audit::{ListAudit, Outcome},
    shares::{GetSharing, ShareLevel, ShareSession},
    users::{SESSION_COOKIE, SignIn, SignOut},
};

use super::*;
use crate::audit::events_of;

#[tokio::test]
async fn a_ticket_works_once_on_its_own_host_and_its_pass_ends_with_the_sign_in() -> TestResult {
    let stage = Stage::start().await?;
    let (browser, other) = (stage.server.browser(&stage.mira).await?, stage.origin.replace("//3000-", "//3001-"));
    let sent_away = stage.get("/cart?a=1").header(header::ACCEPT, "text/html").send().await?;
    let sign_in = format!("{}/previews/{}/3000?path=%2Fcart%3Fa%3D1", stage.server.url, stage.session_id);
    assert_eq!(header_of(&sent_away, "location"), sign_in);

    let ticket = stage.ticket(&browser, "//elsewhere.example/\r\nx").await?;
    let entered = stage.get(&ticket).send().await?;
    let (pass, attributes) = header_of(&entered, "set-cookie").split_once("; ").unwrap();
    assert_eq!(attributes, "Path=/; HttpOnly; SameSite=Lax");
    let next = header_of(&entered, "location");
    let arrived = stage.get(next).header(header::COOKIE, pass).send().await?;
    assert_eq!(header_of(&arrived, "location"), format!("{}//elsewhere.example/x", stage.origin));
    assert!(json(stage.get(next)).await?["detail"].as_str().unwrap().contains("keeps no cookie"));

    let (misplaced, late) = (stage.ticket(&browser, "/").await?, stage.ticket(&browser, "/").await?);
    assert_eq!(header_of(&stage.get(&ticket).send().await?, "set-cookie"), "");
    assert_eq!(header_of(&stage.get(&misplaced.replace(&stage.origin, &other)).send().await?, "set-cookie"), "");
    stage.server.advance(Duration::from_secs(61))?;
    assert_eq!(header_of(&stage.get(&late).send().await?, "set-cookie"), "");

    let cookies = format!("beeuni_pass=rubbish; theme=dark; {pass}");
    let seen = json(stage.get("/").header(header::COOKIE, &cookies).bearer_auth("the-apps-own")).await?;
    assert_eq!([&seen["headers"]["cookie"], &seen["headers"]["authorization"]], ["theme=dark", "Bearer the-apps-own"]);
    assert_eq!(status(stage.get(&other).header(header::COOKIE, pass)).await?, 401);

    let mut stream = stage.get("/stream").header(header::COOKIE, pass).send().await?;
    assert_eq!(stream.chunk().await?.unwrap(), "first");
    browser.call(SignOut {}).await?;
    assert_eq!(status(stage.get("/").header(header::COOKIE, pass)).await?, 401);
    assert!(!stream.chunk().await.unwrap_err().is_timeout());
    stage.server.finish().await
}

#[tokio::test]
async fn only_those_who_may_use_the_sandbox_get_in_and_nothing_of_beeunis_is_served_there() -> TestResult {
    let stage = Stage::start().await?;
    let Stage { server, mira, .. } = &stage;
    let omar = server.sign_up("omar").await?;
    mira.share_project(&stage.project, &omar, ProjectRole::Manager).await?;
    let reader = server.approve_app(mira, "Reader", Narrowing { read_only: true, project_ids: None }).await?;
    assert_eq!(status(stage.get("/")).await?, 401);
    assert_eq!(status(stage.get("/").bearer_auth(&omar.token)).await?, 403);
    assert!(stage.ticket(&server.browser(&omar).await?, "/").await.is_err());
    assert!(stage.ticket(mira, "/").await.is_err());
    let host = stage.origin.trim_start_matches("http://");
    let asking = http::Request::get("/").header(header::HOST, host).body(beeuni_api::Body::empty())?;
    assert_eq!(reader.send(asking).await?.status(), 403);

    for path in ["/v1/me", "/sign-in", "/v1/mcp", "/.well-known/oauth-authorization-server"] {
        let seen = json(stage.get_as_mira(path)).await?;
        assert_eq!((&seen["url"], &seen["headers"]["authorization"]), (&path.into(), &Value::Null));
    }
    for host in ["other.localhost", "a.b.localhost", &host.replace("3000-", "03000-")] {
        assert_eq!(json(stage.get_as_mira(&format!("http://{host}/v1/health"))).await?["code"], "unknown_site");
    }
    assert_eq!(json(stage.get_as_mira(&format!("{}/v1/site", server.url))).await?["code"], "unknown_site");

    let refusals =
        ListAudit { action: Some("port.visit".into()), outcome: Some(Outcome::Denied), ..events_of(mira.account_id) };
    eventually("both refusals", async || Ok(mira.call(refusals.clone()).await?.events.len() == 2)).await?;
    stage.server.finish().await
}

#[tokio::test]
async fn over_plain_http_a_planted_cookie_neither_ends_nor_replaces_a_sign_in() -> TestResult {
    let server = TestServer::start().await?;
    let mut tokens = Vec::new();
    for name in ["mira", "omar"] {
        let sign_in = SignIn { email: server.sign_up(name).await?.email, password: PASSWORD.into() };
        tokens.push(server.anonymous().call(sign_in).await?.token.expose().to_owned());
    }
    let me = |planted: &str| {
        let cookies = format!("{SESSION_COOKIE}={planted}; {SESSION_COOKIE}={}", tokens[0]);
        HTTP.get(format!("{}/v1/me", server.url)).header(header::COOKIE, cookies)
    };
    assert_eq!(json(me("rubbish")).await?["email"], "mira@example.com");
    assert_eq!(status(me(&tokens[1])).await?, 403);
    assert_eq!(status(me("").header(header::ORIGIN, "http://3000-ses.example")).await?, 401);
    server.finish().await
}

#[tokio::test]
async fn a_shared_sessions_preview_is_for_its_writers_and_a_visit_counts_as_writing() -> TestResult {
    let stage = Stage::start().await?;
    let (session_id, noor) = (stage.session_id, stage.server.sign_up("noor").await?);
    stage.mira.share_project(&stage.project, &noor, ProjectRole::Member).await?;
    for (level, expected, writers) in [(ShareLevel::Read, 403, 0), (ShareLevel::Write, 200, 1)] {
        stage.mira.call(ShareSession { session_id, with: "project".into(), level: Some(level) }).await?;
        assert_eq!(status(stage.get("/").bearer_auth(&noor.token)).await?, expected);
        assert_eq!(stage.mira.call(GetSharing { session_id }).await?.writers.len(), writers);
    }
    stage.server.finish().await
}

#[tokio::test]
async fn a_port_on_which_nothing_can_listen_gets_no_link() -> TestResult {
    let server = TestServer::start().await?;
    let mira = server.sign_up("mira").await?;
    let session_id = mira.open_sandbox(&mira.create_project("Shop").await?).await?.session_id;
    assert!(mira.run(session_id, "python3 -m http.server 1023").await?.stderr.contains("PermissionError"));
    let refused = mira.call(GetPreview { session_id, port: 1023.try_into()? }).await.unwrap_err();
    assert!(refused.detail.contains("below port 1024"), "{refused:?}");
    server.finish().await
}
