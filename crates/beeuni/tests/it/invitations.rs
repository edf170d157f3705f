//! Invitations and password resets, with and without mail.

use std::time::Duration;

use beeuni_api::{
    AccountRole, Client, Plaintext, Problem,
    accounts::{ListAccounts, RemoveMember, SetMember},
    audit::ListAudit,
    invitations::*,
    tokens::CreateToken,
    users::{GetMe, SignIn},
};
use beeuni_db::{Sql, params};
use http::header::ORIGIN;
use serde_json::json;

use crate::{audit::events_of, cli::shell::Shell, support::*, web::browser::walk};

const NEW_PASSWORD: &str = "a new long password";

fn token_of(link: &str) -> Plaintext {
    link.split_once("?token=").unwrap().1.into()
}

fn invitation(host: &Person, email: &str, role: AccountRole) -> InviteMember {
    InviteMember { account_id: host.account_id, email: email.parse().unwrap(), role }
}

async fn link(inviter: &Client, invitation: InviteMember) -> TestResult<Plaintext> {
    Ok(token_of(inviter.call(invitation).await?.link.unwrap().expose()))
}

async fn sign_up(server: &TestServer, token: &Plaintext) -> Result<Client, Problem> {
    let session = server.anonymous().call(SignUp { token: token.clone(), password: PASSWORD.into() }).await?;
    Ok(server.with_cookie(&session.token).with_header(ORIGIN, server.url.parse().unwrap()))
}

async fn role_in(host: &Person, guest: &Client) -> TestResult<Option<AccountRole>> {
    let accounts = guest.call(ListAccounts {}).await?.accounts;
    Ok(accounts.iter().find(|account| account.account_id == host.account_id).map(|account| account.role))
}

async fn add(host: &Person, email: &str) -> Result<(), Problem> {
    host.call(SetMember { account_id: host.account_id, email: email.parse()?, role: AccountRole::Member })
        .await
        .map(drop)
}

async fn reset_link(server: &TestServer, smtp: &Smtp, email: &str) -> TestResult<Plaintext> {
    server.anonymous().call(RequestPasswordReset { email: email.parse()? }).await?;
    Ok(token_of(smtp.next().await?.link()))
}

async fn reset(server: &TestServer, token: &Plaintext, password: &str) -> Result<(), Problem> {
    server.anonymous().call(ResetPassword { token: token.clone(), password: password.into() }).await.map(drop)
}

#[tokio::test]
async fn a_mailed_invitation_makes_one_member_and_its_inviter_never_sees_the_link() -> TestResult {
    let (smtp, server) = Smtp::with_server().await?;
    let (mira, omar) = (server.sign_up("mira").await?, server.sign_up("omar").await?);
    assert_eq!(mira.call(invitation(&mira, "Noor@Example.com", AccountRole::Admin)).await?.link, None);
    let mail = smtp.next().await?;
    for part in ["AUTH PLAIN AGJlZXVuaQBwQHNz", "MAIL FROM:<beeuni@example.com>", "RCPT TO:<noor@example.com>"] {
        assert!(mail.envelope.contains(part), "{mail:?}");
    }
    assert!(mail.link().starts_with(&format!("{}/invitation?token=", server.url)));

    let token = token_of(mail.link());
    assert_eq!(status(server.anonymous().call(SignUp { token: token.clone(), password: "short".into() }).await), 400);
    let tries = futures_util::future::join_all((0..4).map(|_| sign_up(&server, &token))).await;
    let [noor] = &tries.into_iter().flatten().collect::<Vec<_>>()[..] else { panic!("a link works exactly once") };
    assert_eq!(role_in(&mira, noor).await?, Some(AccountRole::Admin));
    assert!(!noor.call(GetMe {}).await?.is_operator);
    add(&omar, "noor@example.com").await?;
    assert_eq!(status(mira.call(invitation(&mira, "noor@example.com", AccountRole::Owner)).await), 409);

    let events =
        mira.call(ListAudit { action: Some("invitation.*".into()), ..events_of(mira.account_id) }).await?.events;
    assert!(events.iter().any(|event| (&*event.actor, &*event.action) == ("noor@example.com", "invitation.sign_up")));
    assert!(!json!(events).to_string().contains(token.expose()));
    server.finish().await
}

#[tokio::test]
async fn a_mail_that_is_refused_or_would_go_in_the_clear_invites_nobody() -> TestResult {
    let (smtp, mut server) = Smtp::with_server().await?;
    let mira = server.sign_up("mira").await?;
    assert_eq!(status(mira.call(invitation(&mira, "noor@refused.example", AccountRole::Member)).await), 502);
    server.restart_with(smtp.settings("?tls=required")).await?;
    assert_eq!(status(mira.call(invitation(&mira, "noor@example.com", AccountRole::Member)).await), 502);

    let pending = ListInvitations { account_id: mira.account_id, search: None, limit: None, cursor: None };
    assert_eq!(mira.call(pending).await?.invitations, []);
    assert!(smtp.is_empty() && server.log().contains("no such mailbox") && server.log().contains("STARTTLS"));
    let refusal = server.restart_with(smtp.settings("?tsl=none")).await.unwrap_err().to_string();
    assert!(refusal.contains("--smtp-url") && !refusal.contains("p%40ss"), "{refusal}");
    Ok(())
}

#[tokio::test]
async fn an_invitation_gives_no_way_into_an_existing_user() -> TestResult {
    let server = TestServer::start().await?;
    let (mira, noor) = (server.sign_up("mira").await?, server.sign_up("noor").await?);
    let token = link(&mira, invitation(&mira, &noor.email, AccountRole::Member)).await?;
    let accept = || AcceptInvitation { token: token.clone() };

    assert_eq!(status(sign_up(&server, &token).await), 409);
    assert_eq!(status(server.browser(&mira).await?.call(accept()).await), 403);
    assert_eq!(role_in(&mira, &noor).await?, None);
    server.browser(&noor).await?.call(accept()).await?;
    assert_eq!(role_in(&mira, &noor).await?, Some(AccountRole::Member));
    assert_eq!(status(server.browser(&noor).await?.call(accept()).await), 404);
    server.finish().await
}

#[tokio::test]
async fn a_link_ends_when_it_is_replaced_withdrawn_or_old_or_its_inviter_or_invitee_is_removed() -> TestResult {
    let server = TestServer::start().await?;
    let (mira, omar) = (server.sign_up("mira").await?, server.sign_up("omar").await?);
    let (account_id, member) = (mira.account_id, |email: &str| invitation(&mira, email, AccountRole::Member));
    let is_good =
        async |token: &Plaintext| server.anonymous().call(ReadInvitation { token: token.clone() }).await.is_ok();

    let unused = link(&mira, member(&omar.email)).await?;
    mira.call(SetMember { account_id, email: omar.email.clone(), role: AccountRole::Admin }).await?;
    assert_eq!(status(omar.call(invitation(&mira, "alias@example.com", AccountRole::Owner)).await), 403);
    let by_omar = link(&omar, member("alias@example.com")).await?;
    assert!(is_good(&by_omar).await);
    mira.call(RemoveMember { account_id, user_id: omar.user_id }).await?;
    assert!(!is_good(&by_omar).await && !is_good(&unused).await);

    let (first, second) = (link(&mira, member("a@example.com")).await?, link(&mira, member("a@example.com")).await?);
    let shell = Shell::of(&server, &mira)?;
    let withdrawn = token_of(&shell.output("beeuni members invite b@example.com").await?);
    assert_eq!(
        shell.output("beeuni members invites --search B@ | cut -f2,3").await?,
        "EMAIL\tROLE\nb@example.com\tmember"
    );
    shell.output("beeuni members uninvite B@example.com").await?;
    assert!(!is_good(&first).await && is_good(&second).await && !is_good(&withdrawn).await);
    server.advance(Duration::from_hours(7 * 24))?;
    assert_eq!(status(sign_up(&server, &second).await), 404);
    server.finish().await
}

#[tokio::test]
async fn a_link_that_its_inviter_saw_proves_no_address_to_another_account() -> TestResult {
    let mut server = TestServer::start().await?;
    let (mira, omar, lena) =
        (server.sign_up("mira").await?, server.sign_up("omar").await?, server.sign_up("lena").await?);
    let email = "chief@example.com";
    let claimant = sign_up(&server, &link(&omar, invitation(&omar, email, AccountRole::Member)).await?).await?;
    let kept = claimant.call(CreateToken { name: "kept".parse()?, expires_at: None }).await?.token;
    assert_eq!(add(&mira, email).await.unwrap_err().code, "unproven_address");
    add(&omar, email).await?;

    claimant
        .call(AcceptInvitation { token: link(&lena, invitation(&lena, email, AccountRole::Member)).await? })
        .await?;
    assert_eq!(status(add(&mira, email).await), 409);
    assert_eq!(status(server.anonymous().call(RequestPasswordReset { email: email.parse()? }).await), 409);

    let smtp = Smtp::start().await?;
    server.restart_with(smtp.settings("")).await?;
    reset(&server, &reset_link(&server, &smtp, email).await?, NEW_PASSWORD).await?;
    add(&mira, email).await?;
    assert_eq!(status(server.client(kept.expose()).call(GetMe {}).await), 401);
    server.finish().await
}

#[tokio::test]
async fn a_reset_link_works_once_for_an_hour_and_only_for_the_address_that_got_it() -> TestResult {
    let (smtp, server) = Smtp::with_server().await?;
    let (mira, noor) = (server.sign_up("mira").await?, server.sign_up("noor").await?);
    let browser = server.browser(&mira).await?;
    let expired = reset_link(&server, &smtp, &mira.email).await?;
    for silent in ["nobody@example.com", "mira@example.com"] {
        server.anonymous().call(RequestPasswordReset { email: silent.parse()? }).await?;
    }
    let outdated = reset_link(&server, &smtp, &noor.email).await?;
    let db = server.database()?;
    let tx = db.begin().await?;
    tx.execute(Sql("UPDATE users SET email = 'other@example.com' WHERE user_id = $1"), params![noor.user_id]).await?;
    tx.commit().await?;
    assert_eq!(status(reset(&server, &outdated, NEW_PASSWORD).await), 404);
    assert!(smtp.is_empty());

    server.advance(Duration::from_hours(1))?;
    assert_eq!(status(reset(&server, &expired, NEW_PASSWORD).await), 404);
    let token = reset_link(&server, &smtp, &mira.email).await?;
    assert_eq!(status(reset(&server, &token, "short").await), 400);
    reset(&server, &token, NEW_PASSWORD).await?;
    assert_eq!(status(reset(&server, &token, PASSWORD).await), 404);

    let sign_in = |password: &str| SignIn { email: mira.email.clone(), password: password.into() };
    assert_eq!(status(server.anonymous().call(sign_in(PASSWORD)).await), 401);
    server.anonymous().call(sign_in(NEW_PASSWORD)).await?;
    assert_eq!(status(browser.call(GetMe {}).await), 401);
    mira.call(GetMe {}).await?;

    let overtaken = reset_link(&server, &smtp, &mira.email).await?;
    let change = json!({ "password": NEW_PASSWORD, "new_password": PASSWORD });
    Shell::of(&server, &mira)?.output(&format!("beeuni api POST /v1/me/password -d '{change}'")).await?;
    assert_eq!(status(reset(&server, &overtaken, NEW_PASSWORD).await), 404);
    server.finish().await
}

#[tokio::test]
async fn people_invite_join_and_reset_a_password_in_a_browser() -> TestResult {
    let mut server = TestServer::start().await?;
    server.sign_up("mira").await?;
    let omar = server.sign_up("omar").await?;
    let to_mira = omar.call(invitation(&omar, "mira@example.com", AccountRole::Member)).await?.link;
    walk("invitations", &server, json!({ "link": to_mira })).await?;

    let smtp = Smtp::start().await?;
    server.restart_with(smtp.settings("")).await?;
    walk("reset-password", &server, json!({})).await?;
    walk("reset-password", &server, json!({ "link": smtp.next().await?.link() })).await?;
    server.finish().await
}
