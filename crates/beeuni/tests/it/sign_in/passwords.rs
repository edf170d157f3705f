//! Changing and resetting a password, and a person's browsers.

use std::time::Duration;

use beeuni_api::{
    Problem,
    logins::StartLogin,
    security::{ChangePassword, ListBrowsers, SignOutBrowser, SignOutOtherBrowsers},
    users::{BrowserSession, GetMe, SignIn},
};
use http::header::USER_AGENT;

use super::{code, in_browser};
use crate::{cli::shell::Shell, support::*};

pub async fn sign_in(server: &TestServer, person: &Person, password: &str) -> Result<BrowserSession, Problem> {
    server.anonymous().call(SignIn { email: person.email.clone(), password: password.into() }).await
}

/// Runs `beeuni admin reset-password`, and gives what it prints.
pub async fn reset(server: &TestServer, arguments: &str) -> TestResult<String> {
    let mut shell = Shell::new()?.with("BEEUNI_DATA_DIR", server.path("data").display());
    if let Some(url) = &server.database_url {
        shell = shell.with("BEEUNI_DATABASE_URL", url);
    }
    shell
        .transcript(&format!("echo 'from the operator' | beeuni admin reset-password --password-stdin {arguments}"))
        .await
}

#[tokio::test]
async fn changing_a_password_takes_the_old_one_and_signs_other_browsers_out() -> TestResult {
    let server = TestServer::start().await?;
    let mira = server.sign_up("mira").await?;
    let (laptop, phone) = (server.browser(&mira).await?, server.browser(&mira).await?);
    let change = |old: &str, new: &str| laptop.call(ChangePassword { password: old.into(), new_password: new.into() });
    assert_eq!(code(change("a guess", "a new password").await), "wrong_password");
    assert_eq!(code(change(PASSWORD, "short").await), "invalid_input");
    phone.call(GetMe {}).await?;

    change(PASSWORD, "a new password").await?;
    assert_eq!(status(phone.call(GetMe {}).await), 401);
    mira.call(GetMe {}).await?;
    assert_eq!(status(sign_in(&server, &mira, PASSWORD).await), 401);
    sign_in(&server, &mira, "a new password").await?;
    for _ in 0..10 {
        assert_eq!(status(change("a guess", PASSWORD).await), 403);
    }
    assert_eq!(status(change("a new password", PASSWORD).await), 429);
    server.finish().await
}

#[tokio::test]
async fn the_operator_resets_a_password_while_the_server_runs() -> TestResult {
    let server = TestServer::start().await?;
    let mira = server.sign_up("mira").await?;
    let laptop = server.browser(&mira).await?;
    assert!(reset(&server, "--email nobody@example.com").await?.contains("has no user"));
    assert!(reset(&server, "--email Mira@Example.com").await?.contains("has the new password"));
    assert_eq!(status(laptop.call(GetMe {}).await), 401);
    assert_eq!(status(sign_in(&server, &mira, PASSWORD).await), 401);
    sign_in(&server, &mira, "from the operator").await?;
    server.finish().await
}

#[tokio::test]
async fn a_person_sees_and_ends_their_own_browsers_alone() -> TestResult {
    let server = TestServer::start().await?;
    let (mira, omar) = (server.sign_up("mira").await?, server.sign_up("omar").await?);
    let mut browsers = Vec::new();
    for agent in [
        "Mozilla/5.0 (Windows NT 10.0) AppleWebKit/537.36 Chrome/140.0 Safari/537.36 Edg/140.0",
        "Mozilla/5.0 (iPhone; CPU iPhone OS 18_0 like Mac OS X) Version/18.0 Mobile Safari/604.1",
        "curl/8",
    ] {
        let attempt = SignIn { email: mira.email.clone(), password: PASSWORD.into() };
        let session = server.anonymous().with_header(USER_AGENT, agent.parse()?).call(attempt).await?;
        browsers.push(in_browser(&server, &session.token));
    }
    let omars = server.browser(&omar).await?;
    let listed = browsers[0].call(ListBrowsers {}).await?.browsers;
    let shown: Vec<_> = listed.iter().map(|it| (it.name.as_deref(), it.is_current)).collect();
    assert_eq!(shown, [(Some("Edge on Windows"), true), (None, false), (Some("Safari on iPhone"), false)]);

    let end_phone = SignOutBrowser { browser_id: listed[2].browser_id };
    assert_eq!(status(omar.call(end_phone.clone()).await), 404);
    browsers[0].call(end_phone).await?;
    assert_eq!(status(browsers[1].call(GetMe {}).await), 401);
    browsers[2].call(SignOutOtherBrowsers {}).await?;
    assert_eq!(status(browsers[0].call(GetMe {}).await), 401);
    assert_eq!(browsers[2].call(ListBrowsers {}).await?.browsers.len(), 1);
    omars.call(GetMe {}).await?;

    for _ in 0..100 {
        sign_in(&server, &mira, PASSWORD).await?;
    }
    assert_eq!(mira.call(ListBrowsers {}).await?.browsers.len(), 100);
    assert_eq!(status(browsers[2].call(GetMe {}).await), 401);
    server.advance(Duration::from_hours(30 * 24))?;
    assert_eq!(mira.call(ListBrowsers {}).await?.browsers, []);
    server.finish().await
}

#[tokio::test]
async fn a_flood_of_terminal_logins_is_refused_until_it_ends() -> TestResult {
    let server = TestServer::start().await?;
    let (anyone, start) = (server.anonymous(), StartLogin { machine: "laptop".parse()?, callback_port: None });
    let flood = futures_util::future::join_all((0..250).map(|_| anyone.call(start.clone()))).await;
    let refused: Vec<_> = flood.into_iter().filter_map(Result::err).collect();
    assert!((1..=150).contains(&refused.len()) && refused.iter().all(|problem| problem.status == 429));
    server.advance(Duration::from_secs(10))?;
    anyone.call(start).await?;
    server.finish().await
}
