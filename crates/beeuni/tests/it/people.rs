//! Users, sign-in, tokens and membership.

use std::time::Duration;

use beeuni_api::{
    AccountRole, CredentialKind, Timestamp,
    accounts::{CreateAccount, ListAccounts, ListMembers, RemoveMember, SetMember},
    tokens::{CreateToken, DeleteToken, ListTokens},
    users::{CompleteSetup, GetMe, GetSetup, SignIn, SignOut},
};
use http::header::ORIGIN;

use crate::support::*;

#[tokio::test]
async fn the_printed_link_creates_the_operator_once() -> TestResult {
    let server = TestServer::start().await?;
    let (_, token) = server.setup_link.as_ref().unwrap().split_once("token=").unwrap();
    let setup = |token: &str, email: &str, password: &str| {
        let input = CompleteSetup { token: token.into(), email: email.parse().unwrap(), password: password.into() };
        let anonymous = server.anonymous();
        async move { anonymous.call(input).await }
    };
    assert!(server.anonymous().call(GetSetup {}).await?.needed);
    assert_eq!(status(setup("guess", "mira@example.com", PASSWORD).await), 403);
    assert_eq!(status(setup(token, "mira@example.com", "short").await), 400);

    let (first, second) =
        tokio::join!(setup(token, "Mira@Example.com", PASSWORD), setup(token, "mira@example.com", PASSWORD));
    let (session, refused) = if first.is_ok() { (first?, second) } else { (second?, first) };

    assert_eq!(status(refused), 409);
    let me = server.with_cookie(&session.token).call(GetMe {}).await?;
    assert_eq!((&*me.email, me.is_operator), ("mira@example.com", true));
    assert!(!server.anonymous().call(GetSetup {}).await?.needed);
    assert!(!server.sign_up("noor").await?.call(GetMe {}).await?.is_operator);
    server.finish().await
}

#[tokio::test]
async fn wrong_passwords_are_rate_limited_and_do_not_tell_who_has_a_user() -> TestResult {
    let server = TestServer::start().await?;
    let mira = server.sign_up("mira").await?;
    let anonymous = server.anonymous();
    let sign_in = |email: &str, password: &str| {
        anonymous.call(SignIn { email: email.parse().unwrap(), password: password.into() })
    };

    let unknown = sign_in("nobody@example.com", PASSWORD).await.unwrap_err();
    for _ in 0..10 {
        assert_eq!(sign_in(&mira.email, "wrong").await.unwrap_err(), unknown);
    }
    assert_eq!(status(sign_in(&mira.email, PASSWORD).await), 429);

    server.advance(Duration::from_secs(301))?;
    sign_in(" MIRA@example.com ", PASSWORD).await?;
    server.finish().await
}

#[tokio::test]
async fn a_cookie_changes_things_only_from_beeunis_own_pages_and_until_sign_out() -> TestResult {
    let server = TestServer::start().await?;
    let mira = server.sign_up("mira").await?;
    let browser = server.browser(&mira).await?;
    let create = || CreateToken { name: "laptop".parse().unwrap(), expires_at: None };

    let other_site = browser.clone().with_header(ORIGIN, "http://127.0.0.1:1".parse()?);
    assert_eq!(other_site.call(create()).await.unwrap_err().code, "wrong_origin");
    assert_eq!(status(server.with_cookie(&mira.token.as_str().into()).call(GetMe {}).await), 401);
    browser.call(create()).await?;

    browser.call(SignOut {}).await?;
    assert_eq!(status(browser.call(GetMe {}).await), 401);
    server.finish().await
}

#[tokio::test]
async fn a_token_survives_a_crash_and_works_until_it_is_revoked_or_expires() -> TestResult {
    let mut server = TestServer::start().await?;
    let (mira, noor) = (server.sign_up("mira").await?, server.sign_up("noor").await?);
    let in_an_hour = Timestamp::now() + Duration::from_secs(3600);
    let lasting = mira.call(CreateToken { name: "lasting".parse()?, expires_at: None }).await?;
    let brief = mira.call(CreateToken { name: "brief".parse()?, expires_at: Some(in_an_hour) }).await?;
    server.kill().await?;
    server.launch().await?;

    assert!(lasting.token.expose().starts_with("beeuni_pat_"));
    let me = server.client(brief.token.expose()).call(GetMe {}).await?;
    assert_eq!(me.credential_kind, CredentialKind::PersonalAccessToken);
    server.advance(Duration::from_secs(3601))?;
    assert_eq!(server.client(brief.token.expose()).call(GetMe {}).await.unwrap_err().code, "invalid_token");

    assert_eq!(status(noor.call(DeleteToken { token_id: lasting.token_id }).await), 404);
    server.client(lasting.token.expose()).call(GetMe {}).await?;
    mira.call(DeleteToken { token_id: lasting.token_id }).await?;
    assert_eq!(status(server.client(lasting.token.expose()).call(GetMe {}).await), 401);
    let names: Vec<_> = mira.call(ListTokens {}).await?.tokens.into_iter().map(|token| token.name).collect();
    assert_eq!(names, ["brief", "First token"]);
    server.finish().await
}

#[tokio::test]
async fn an_account_keeps_an_owner_and_only_owners_make_owners() -> TestResult {
    let server = TestServer::start().await?;
    let (mira, noor) = (server.sign_up("mira").await?, server.sign_up("noor").await?);
    let account_id = mira.call(CreateAccount { name: "Acme".parse()? }).await?.account_id;
    let set = |person: &Person, role| SetMember { account_id, email: person.email.clone(), role };

    mira.call(set(&noor, AccountRole::Admin)).await?;
    assert_eq!(noor.call(ListAccounts {}).await?.accounts.len(), 2);
    assert_eq!(status(noor.call(set(&noor, AccountRole::Owner)).await), 403);
    assert_eq!(status(noor.call(RemoveMember { account_id, user_id: mira.user_id }).await), 403);
    assert_eq!(status(mira.call(set(&mira, AccountRole::Member)).await), 409);

    mira.call(set(&noor, AccountRole::Owner)).await?;
    let leave = |person: &Person| RemoveMember { account_id, user_id: person.user_id };
    let (first, second) = tokio::join!(mira.call(leave(&mira)), noor.call(leave(&noor)));
    assert_ne!(first.is_ok(), second.is_ok());
    let (stayed, left) = if first.is_ok() { (noor, mira) } else { (mira, noor) };
    assert_eq!(stayed.call(ListMembers::of(account_id)).await?.members.len(), 1);
    assert_eq!(status(left.call(ListMembers::of(account_id)).await), 403);
    server.finish().await
}

#[tokio::test]
async fn no_mcp_tool_signs_in_even_with_the_password() -> TestResult {
    let server = TestServer::start().await?;
    let mira = server.sign_up("mira").await?;
    let body = serde_json::json!({ "email": mira.email, "password": PASSWORD });
    let call = serde_json::json!({ "method": "POST", "path": "/v1/auth/sign-in", "body": body });

    let refusal = server.mcp(&mira.token).error("call_api", call).await?;
    assert!(refusal.contains("403") && !refusal.contains("beeuni_web_"), "{refusal}");
    server.finish().await
}

#[tokio::test]
async fn a_refusal_reaches_a_client_that_sends_all_of_a_large_body_before_it_reads() -> TestResult {
    use tokio::io::{AsyncReadExt, AsyncWriteExt};
    let server = TestServer::start().await?;
    let (mira, body) = (server.sign_up("mira").await?, vec![b' '; 52_000_000]);
    for (path, token, expected) in [
        ("/v1/mcp", &*mira.token, "over the limit"),
        ("/v1/accounts", &mira.token, "over the limit"),
        ("/v1/mcp", "old", "revoked"),
    ] {
        let mut connection = tokio::net::TcpStream::connect(server.url.trim_start_matches("http://")).await?;
        let head = format!(
            "POST {path} HTTP/1.1\r\nauthorization: Bearer {token}\r\ncontent-type: application/json\r\n\
             content-length: {}\r\n\r\n",
            body.len()
        );
        connection.write_all(&[head.as_bytes(), &body].concat()).await?;
        let mut answer = String::new();
        connection.read_to_string(&mut answer).await?;
        assert!(answer.contains(expected), "{answer}");
    }
    server.finish().await
}
