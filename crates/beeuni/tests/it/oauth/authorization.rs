//! From an app's request to its first tokens.

use std::time::Duration;

use beeuni_api::{
    ClientId, Narrowing,
    oauth::{AnswerAuthorization, Review, ReviewAuthorization},
    users::GetMe,
};
use serde_json::json;

use crate::support::*;

fn error_name(refused: TestResult<ConnectedApp>) -> String {
    refused.err().expect("tokens were issued").to_string()
}

#[tokio::test]
async fn case_10_private_https_and_loopback_redirects_all_work_for_one_client() -> TestResult {
    let server = TestServer::start().await?;
    let mira = server.sign_up("mira").await?;
    let shown = [
        ("cursor://anysphere.cursor-mcp/oauth/callback", "cursor://anysphere.cursor-mcp"),
        ("https://editor.example/cb?tenant=1", "editor.example"),
        ("http://localhost:8787/callback", "localhost"),
    ];
    let (_, client) = server.register(json!({ "redirect_uris": shown.map(|(uri, _)| uri) })).await?;
    let client_id: ClientId = client["client_id"].as_str().unwrap().parse()?;

    for (uri, host) in shown {
        let query = authorization_query(client_id, &[("redirect_uri", uri)]);
        let Review::Ask(app) = server.anonymous().call(ReviewAuthorization { query: query.clone() }).await? else {
            panic!()
        };
        assert_eq!((&*app.redirect_host, app.verified), (host, false));
        let answer = AnswerAuthorization { query, approve: true, narrowing: Narrowing::default() };
        let location = server.browser(&mira).await?.call(answer).await?.location;
        assert!(location.starts_with(uri), "{location}");
        let back = query_of(&location);
        assert_eq!((&*back["state"], &back["iss"]), ("a b&c", &server.url));
        assert_eq!(server.redeem(client_id, &back["code"]).await?.call(GetMe {}).await?.user_id, mira.user_id);
    }
    server.finish().await
}

#[tokio::test]
async fn case_11_a_loopback_redirect_may_change_its_port_and_nothing_else() -> TestResult {
    let server = TestServer::start().await?;
    let (client_id, anonymous) = (server.register_app("Editor").await?, server.anonymous());
    let review = |changes: &[(&str, &str)]| {
        anonymous.call(ReviewAuthorization { query: authorization_query(client_id, changes) })
    };

    assert!(matches!(review(&[("redirect_uri", "http://127.0.0.1:51000/callback")]).await?, Review::Ask(_)));
    for uri in ["http://127.0.0.1:51000/other", "http://localhost:33418/callback", "https://evil.test/callback"] {
        assert_eq!(review(&[("redirect_uri", uri)]).await.unwrap_err().code, "invalid_redirect_uri");
    }
    assert_eq!(review(&[("client_id", ClientId::generate().as_str())]).await.unwrap_err().code, "invalid_client");
    server.finish().await
}

#[tokio::test]
async fn a_faulty_or_denied_request_goes_back_with_its_error_state_and_issuer() -> TestResult {
    let server = TestServer::start().await?;
    let browser = server.browser(&server.sign_up("mira").await?).await?;
    let client_id = server.register_app("Editor").await?;
    let elsewhere = format!("{}.evil.test/v1/mcp", server.url);

    for (change, approve, error) in [
        (("code_challenge", ""), true, "invalid_request"),
        (("code_challenge_method", "plain"), true, "invalid_request"),
        (("response_type", "token"), true, "unsupported_response_type"),
        (("resource", &*elsewhere), true, "invalid_target"),
        (("scope", "beeuni"), false, "access_denied"),
    ] {
        let answer = AnswerAuthorization {
            query: authorization_query(client_id, &[change]),
            approve,
            narrowing: Narrowing::default(),
        };
        let back = query_of(&browser.call(answer).await?.location);
        assert_eq!((&*back["error"], &*back["state"], &back["iss"]), (error, "a b&c", &server.url));
        assert!(!back.contains_key("code"));
    }
    server.finish().await
}

#[tokio::test]
async fn case_15_extra_scopes_and_any_spelling_of_our_resource_get_beeuni_and_a_refresh_token() -> TestResult {
    let server = TestServer::start().await?;
    let (mira, client_id) = (server.sign_up("mira").await?, server.register_app("Editor").await?);
    for resource in ["", "/", "/v1/mcp", "/v1/mcp/"].map(|path| format!("{}{path}", server.url.to_uppercase())) {
        let query = authorization_query(client_id, &[("scope", "beeuni offline_access"), ("resource", &resource)]);
        let app = server.redeem(client_id, &server.approved_code(&mira, query, Narrowing::default()).await?).await?;
        assert!(app.token.starts_with("beeuni_oat_") && !app.refresh_token.is_empty());
    }
    server.finish().await
}

#[tokio::test]
async fn a_code_is_tied_to_its_client_verifier_redirect_and_resource_and_expires() -> TestResult {
    let server = TestServer::start().await?;
    let mira = server.sign_up("mira").await?;
    let (client_id, other) = (server.register_app("Editor").await?, server.register_app("Other").await?);
    let approve = || server.approved_code(&mira, authorization_query(client_id, &[]), Narrowing::default());
    let (code, late_code) = (approve().await?, approve().await?);
    let exchange = async |client_id, verifier, extra| {
        let form = [("grant_type", "authorization_code"), ("code", &code), ("code_verifier", verifier), extra];
        server.buy_tokens(client_id, &form).await
    };
    let (right, wrong_verifier) = (("redirect_uri", CALLBACK), "x".repeat(43));

    assert_eq!(error_name(exchange(other, VERIFIER, right).await), "invalid_grant");
    assert_eq!(error_name(exchange(ClientId::generate(), VERIFIER, right).await), "invalid_client");
    assert_eq!(error_name(exchange(client_id, &wrong_verifier, right).await), "invalid_grant");
    assert_eq!(error_name(exchange(client_id, "", right).await), "invalid_request");
    assert_eq!(
        error_name(exchange(client_id, VERIFIER, ("redirect_uri", "http://127.0.0.1:1/callback")).await),
        "invalid_grant"
    );
    assert_eq!(error_name(exchange(client_id, VERIFIER, ("resource", "https://evil.test")).await), "invalid_target");
    exchange(client_id, VERIFIER, right).await?;

    server.advance(Duration::from_secs(301))?;
    assert_eq!(error_name(server.redeem(client_id, &late_code).await), "invalid_grant");
    server.finish().await
}

#[tokio::test]
async fn a_code_works_once_even_in_a_race_and_a_second_use_revokes_the_first() -> TestResult {
    let server = TestServer::start().await?;
    let (mira, client_id) = (server.sign_up("mira").await?, server.register_app("Editor").await?);
    let code = server.approved_code(&mira, authorization_query(client_id, &[]), Narrowing::default()).await?;

    let outcomes = futures_util::future::join_all((0..8).map(|_| server.redeem(client_id, &code))).await;

    let winners: Vec<_> = outcomes.into_iter().flatten().collect();
    assert_eq!(winners.len(), 1);
    assert_eq!(status(winners[0].call(GetMe {}).await), 401);
    server.finish().await
}
