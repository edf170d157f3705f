//! A connected app's life: refreshing, narrowing and revocation.

use std::time::Duration;

use beeuni_api::{
    CredentialKind, Narrowing,
    oauth::{ListGrants, RevokeGrant},
    users::GetMe,
};

use crate::{audit::events_of, support::*};

const DAY: Duration = Duration::from_secs(24 * 3600);

async fn refresh(server: &TestServer, app: &ConnectedApp) -> TestResult<ConnectedApp> {
    server.buy_tokens(app.client_id, &[("grant_type", "refresh_token"), ("refresh_token", &app.refresh_token)]).await
}

async fn assert_signed_out(server: &TestServer, app: &ConnectedApp) {
    assert_eq!(status(app.call(GetMe {}).await), 401);
    assert_eq!(refresh(server, app).await.err().unwrap().to_string(), "invalid_grant");
}

#[tokio::test]
async fn case_17_processes_that_share_a_refresh_token_all_stay_signed_in() -> TestResult {
    let server = TestServer::start().await?;
    let shared = server.approve_app(&server.sign_up("mira").await?, "Editor", Narrowing::default()).await?;

    let (first, second) = tokio::try_join!(refresh(&server, &shared), refresh(&server, &shared))?;
    server.advance(Duration::from_secs(5))?;
    let third = refresh(&server, &shared).await?;

    server.advance(DAY)?;
    for process in [first, second, third] {
        assert_ne!(process.refresh_token, shared.refresh_token);
        assert_eq!(process.call(GetMe {}).await.unwrap_err().code, "invalid_token");
        refresh(&server, &process).await?.call(GetMe {}).await?;
    }
    server.finish().await
}

#[tokio::test]
async fn a_refresh_token_reused_after_the_grace_revokes_its_whole_family() -> TestResult {
    let server = TestServer::start().await?;
    let stolen = server.approve_app(&server.sign_up("mira").await?, "Editor", Narrowing::default()).await?;
    let current = refresh(&server, &stolen).await?;

    server.advance(Duration::from_secs(61))?;
    assert!(refresh(&server, &stolen).await.is_err());

    assert_signed_out(&server, &current).await;
    server.finish().await
}

#[tokio::test]
async fn an_app_stays_connected_through_a_crash_and_for_thirty_days_after_each_refresh() -> TestResult {
    let mut server = TestServer::start().await?;
    let mira = server.sign_up("mira").await?;
    let mut app = server.approve_app(&mira, "Editor", Narrowing::default()).await?;
    server.kill().await?;
    server.launch().await?;
    app.call(GetMe {}).await?;

    for _ in 0..2 {
        server.advance(DAY * 29)?;
        app = refresh(&server, &app).await?;
    }
    server.advance(DAY * 31)?;
    assert_signed_out(&server, &app).await;
    assert_eq!(mira.call(ListGrants {}).await?.grants, []);
    server.finish().await
}

#[tokio::test]
async fn revoking_an_app_stops_its_next_call_and_nothing_else() -> TestResult {
    let server = TestServer::start().await?;
    let (mira, noor) = (server.sign_up("mira").await?, server.sign_up("noor").await?);
    let editor = server.approve_app(&mira, "Editor", Narrowing::default()).await?;
    let chat = server.approve_app(&mira, "Chat", Narrowing::default()).await?;
    editor.call(GetMe {}).await?;

    let read = mira.call(events_of(mira.account_id)).await?.events.remove(0);
    assert_eq!((read.credential_kind, read.app_name.as_deref()), (CredentialKind::OauthApp, Some("Editor")));
    let listed = mira.call(ListGrants {}).await?.grants.remove(1);
    assert_eq!((&*listed.name, &*listed.redirect_host, listed.verified), ("Editor", "127.0.0.1", false));
    assert!(listed.last_used_at > Some(listed.approved_at));

    assert_eq!(status(noor.call(RevokeGrant { client_id: editor.client_id }).await), 404);
    mira.call(RevokeGrant { client_id: editor.client_id }).await?;

    assert_signed_out(&server, &editor).await;
    chat.call(GetMe {}).await?;
    assert_eq!(mira.call(ListGrants {}).await?.grants.len(), 1);
    server.finish().await
}

#[tokio::test]
async fn an_app_can_give_up_its_own_tokens_and_no_others() -> TestResult {
    let server = TestServer::start().await?;
    let mira = server.sign_up("mira").await?;
    let app = server.approve_app(&mira, "Editor", Narrowing::default()).await?;
    let revoke = async |token: &str| assert_eq!(server.oauth("revoke", &[("token", token)]).await.unwrap().0, 200);

    revoke("unknown").await;
    revoke(&mira.token).await;
    mira.call(GetMe {}).await?;

    revoke(&app.token).await;
    assert_eq!(status(app.call(GetMe {}).await), 401);
    let renewed = refresh(&server, &app).await?;
    revoke(&renewed.refresh_token).await;
    assert_signed_out(&server, &renewed).await;
    server.finish().await
}

#[tokio::test]
async fn approving_an_app_again_with_less_ends_its_wider_tokens() -> TestResult {
    let server = TestServer::start().await?;
    let mira = server.sign_up("mira").await?;
    let wide = server.approve_app(&mira, "Editor", Narrowing::default()).await?;
    let read_only = Narrowing { read_only: true, project_ids: None };

    let code = server.approved_code(&mira, authorization_query(wide.client_id, &[]), read_only.clone()).await?;
    let narrow = refresh(&server, &server.redeem(wide.client_id, &code).await?).await?;

    assert_signed_out(&server, &wide).await;
    assert_eq!(narrow.call(GetMe {}).await?.narrowing, read_only);
    assert_eq!(mira.call(ListGrants {}).await?.grants[0].narrowing, read_only);
    server.finish().await
}
