//! Clients that an account's admin registers.

use beeuni_api::{
    ClientId, Narrowing, ProjectRole,
    accounts::{CreateAccount, ListAccounts},
    oauth::{AnswerAuthorization, ListGrants, Review, ReviewAuthorization},
    oauth_clients::{CreateOauthClient, DeleteOauthClient, ListOauthClients, RotateOauthClientSecret},
    projects::{GetProject, ListProjects},
    users::GetMe,
};
use serde_json::Value;

use crate::support::*;

async fn register(admin: &Person, has_secret: bool) -> TestResult<(ClientId, String)> {
    let (name, redirect_uris) = ("Portal".parse()?, vec![CALLBACK.into()]);
    let new = admin.call(CreateOauthClient { account_id: admin.account_id, name, redirect_uris, has_secret }).await?;
    Ok((new.client_id, new.client_secret.map(|secret| secret.expose().to_owned()).unwrap_or_default()))
}

#[tokio::test]
async fn an_accounts_client_is_verified_and_reaches_nothing_beyond_that_account() -> TestResult {
    let server = TestServer::start().await?;
    let (mira, omar) = (server.sign_up("mira").await?, server.sign_up("omar").await?);
    let (own, shared) = (mira.create_project("own").await?, omar.create_project("shared").await?);
    let (client_id, secret) = register(&omar, false).await?;
    let query = authorization_query(client_id, &[]);
    let Review::Ask(app) = server.anonymous().call(ReviewAuthorization { query: query.clone() }).await? else {
        panic!()
    };
    assert_eq!((app.verified, app.registered_by.as_deref(), &*secret), (true, Some("omar@example.com"), ""));

    let answer = AnswerAuthorization { query: query.clone(), approve: true, narrowing: Narrowing::default() };
    assert_eq!(status(server.browser(&mira).await?.call(answer).await), 403);
    omar.share_project(&shared, &mira, ProjectRole::Member).await?;
    let first = server.redeem(client_id, &server.approved_code(&mira, query, Narrowing::default()).await?).await?;
    let refresh = [("grant_type", "refresh_token"), ("refresh_token", &*first.refresh_token)];
    for app in [&server.buy_tokens(client_id, &refresh).await?, &first] {
        let projects = app.call(ListProjects {}).await?.projects;
        assert_eq!(projects.iter().map(|project| project.project_id).collect::<Vec<_>>(), [shared.project_id]);
        assert_eq!(app.call(ListAccounts {}).await?.accounts.len(), 1);
        assert_eq!(status(app.call(GetProject { project_id: own.project_id }).await), 403);
        assert_eq!(status(app.call(CreateAccount { name: "Mine".parse()? }).await), 403);
        assert_eq!(app.call(GetMe {}).await?.account_id, omar.account_id);
    }
    assert!(mira.call(ListGrants {}).await?.grants[0].verified);
    assert_eq!(omar.call(ListOauthClients { account_id: omar.account_id }).await?.clients[0].people, 1);

    let account_id = mira.account_id;
    assert_eq!(status(mira.call(DeleteOauthClient { account_id, client_id }).await), 404);
    assert_eq!(status(mira.call(RotateOauthClientSecret { account_id, client_id }).await), 404);
    first.call(GetMe {}).await?;
    assert_eq!(status(omar.call(RotateOauthClientSecret { account_id: omar.account_id, client_id }).await), 409);
    omar.call(DeleteOauthClient { account_id: omar.account_id, client_id }).await?;
    assert_eq!(status(first.call(GetMe {}).await), 401);
    assert_eq!(mira.call(ListGrants {}).await?.grants, []);
    server.finish().await
}

#[tokio::test]
async fn a_client_with_a_secret_must_show_the_current_one() -> TestResult {
    let server = TestServer::start().await?;
    let mira = server.sign_up("mira").await?;
    let (client_id, old) = register(&mira, true).await?;
    let code = server.approved_code(&mira, authorization_query(client_id, &[]), Narrowing::default()).await?;
    let redeem = async |secret: &str| {
        let form = [
            ("grant_type", "authorization_code"),
            ("code", &*code),
            ("code_verifier", VERIFIER),
            ("client_secret", secret),
        ];
        server.buy_tokens(client_id, &form).await
    };
    for wrong in ["", "beeuni_ocs_wrong"] {
        assert_eq!(redeem(wrong).await.err().unwrap().to_string(), "invalid_client");
    }
    let app = redeem(&old).await?;

    let rotated = mira.call(RotateOauthClientSecret { account_id: mira.account_id, client_id }).await?;
    app.call(GetMe {}).await?;
    let refresh = |secret: &str| {
        let request = HTTP.post(format!("{}/v1/oauth/token", server.url)).basic_auth(client_id, Some(secret));
        request.form(&[("grant_type", "refresh_token"), ("refresh_token", &*app.refresh_token)]).send()
    };
    let refused = refresh(&old).await?;
    assert_eq!(
        (refused.status().as_u16(), refused.headers()["www-authenticate"].to_str()?),
        (401, "Basic realm=\"OAuth\"")
    );
    let tokens: Value = refresh(rotated.client_secret.unwrap().expose()).await?.json().await?;
    server.client(tokens["access_token"].as_str().unwrap()).call(GetMe {}).await?;

    let redirect_uris = vec!["http://portal.example/callback".into()];
    let insecure =
        CreateOauthClient { account_id: mira.account_id, name: "Old".parse()?, redirect_uris, has_secret: true };
    assert!(mira.call(insecure).await.unwrap_err().detail.contains("plain http"));
    server.finish().await
}

#[tokio::test]
async fn an_admin_registers_a_client_and_makes_a_project_key_in_the_browser() -> TestResult {
    let server = TestServer::start().await?;
    let mira = server.sign_up("mira").await?;
    mira.create_project("Storefront").await?;
    mira.create_project("Billing").await?;
    let given = serde_json::json!({ "authorization_query": authorization_query(ClientId::generate(), &[]) });
    crate::web::browser::walk("clients", &server, given).await?;
    server.finish().await
}
