//! Discovery and registration.

use std::time::Duration;

use beeuni_api::oauth::{Review, ReviewAuthorization};
use serde_json::{Value, json};

use crate::support::*;

async fn get(server: &TestServer, path: &str) -> TestResult<reqwest::Response> {
    Ok(HTTP.get(format!("{}{path}", server.url)).header("host", "evil.test").send().await?)
}

#[tokio::test]
async fn case_14_the_issuer_is_the_public_url_everywhere_and_never_the_host_header() -> TestResult {
    let server = TestServer::start_with(|serve| {
        serve.args(["--public-url", "HTTPS://Beeuni.Example.com:443/"]);
    })
    .await?;
    let base = "https://beeuni.example.com";

    for suffix in ["", "/v1/mcp"] {
        let resource: Value =
            get(&server, &format!("/.well-known/oauth-protected-resource{suffix}")).await?.json().await?;
        assert_eq!(
            (&resource["resource"], &resource["authorization_servers"]),
            (&json!(format!("{base}/v1/mcp")), &json!([base]))
        );
        let issuer: Value =
            get(&server, &format!("/.well-known/oauth-authorization-server{suffix}")).await?.json().await?;
        assert_eq!(
            (&issuer["issuer"], &issuer["token_endpoint"]),
            (&json!(base), &json!(format!("{base}/v1/oauth/token")))
        );
    }
    let query = authorization_query(server.register_app("Editor").await?, &[("response_type", "token")]);
    let Review::SendBack(back) = server.anonymous().call(ReviewAuthorization { query }).await? else { panic!() };
    assert_eq!(query_of(&back.location)["iss"], base);
    server.finish().await
}

#[tokio::test]
async fn case_18_a_well_known_path_gives_metadata_or_a_json_404() -> TestResult {
    let server = TestServer::start().await?;
    for path in [
        "/.well-known/openid-configuration",
        "/.well-known/openid-configuration/v1/mcp",
        "/v1/mcp/.well-known/openid-configuration",
        "/.well-known/oauth-protected-resource/other",
    ] {
        let response = get(&server, path).await?;
        assert_eq!(response.status(), 404, "{path}");
        assert_eq!(response.json::<Value>().await?["code"], "not_found");
    }
    server.finish().await
}

#[tokio::test]
async fn any_origin_may_discover_register_and_get_tokens_but_not_consent() -> TestResult {
    let server = TestServer::start().await?;
    let preflight = |path: &str| HTTP.request(http::Method::OPTIONS, format!("{}{path}", server.url)).send();
    for path in ["/.well-known/oauth-authorization-server", "/v1/oauth/register", "/v1/oauth/token", "/v1/oauth/revoke"]
    {
        let response = preflight(path).await?;
        assert_eq!(response.status(), 204);
        assert_eq!(response.headers()["access-control-allow-origin"], "*");
        assert!(!response.headers().contains_key("access-control-allow-credentials"));
    }
    assert!(!preflight("/v1/oauth/consent").await?.headers().contains_key("access-control-allow-origin"));
    server.finish().await
}

#[tokio::test]
async fn cases_12_and_13_registration_fills_in_defaults_and_sends_no_secret_or_null() -> TestResult {
    let server = TestServer::start().await?;
    let plain = json!({ "client_name": "Editor", "redirect_uris": [CALLBACK] });
    let greedy = json!({
        "client_name": "Editor", "redirect_uris": [CALLBACK], "token_endpoint_auth_method": "client_secret_post",
        "grant_types": ["client_credentials", "authorization_code"], "scope": "admin", "logo_uri": null,
    });
    for metadata in [plain, greedy] {
        let (status, mut client) = server.register(metadata).await?;
        let fields = client.as_object_mut().unwrap();
        assert!(
            fields.remove("client_id").unwrap().is_string() && fields.remove("client_id_issued_at").unwrap().is_i64()
        );
        let granted = json!({
            "client_name": "Editor", "redirect_uris": [CALLBACK], "token_endpoint_auth_method": "none",
            "grant_types": ["authorization_code", "refresh_token"], "response_types": ["code"], "scope": "beeuni",
        });
        assert_eq!((status, client), (201, granted));
    }
    server.finish().await
}

#[tokio::test]
async fn unsafe_or_oversized_registrations_are_refused_by_name() -> TestResult {
    let server = TestServer::start().await?;
    for uri in [
        "http://example.com/cb",
        "http://localhost.example.com/cb",
        "https://example.com/cb#x",
        "https://user@example.com/cb",
        "javascript:alert(1)",
        "Java\tScript:alert(1)",
        "data:text/html,x",
        "file:///etc/passwd",
        "blob:https://example.com/1",
        "vbscript:x",
        "about:blank",
        "/callback",
    ] {
        let (status, refusal) = server.register(json!({ "redirect_uris": [CALLBACK, uri] })).await?;
        assert_eq!((status, &refusal["error"]), (400, &json!("invalid_redirect_uri")), "{uri}");
    }
    assert_eq!(server.register(json!({})).await?.1["error"], "invalid_redirect_uri");
    for metadata in [json!("text"), json!({ "redirect_uris": [CALLBACK], "client_name": "two\nlines" })] {
        assert_eq!(server.register(metadata).await?.1["error"], "invalid_client_metadata");
    }
    assert_eq!(server.register(json!({ "redirect_uris": [CALLBACK], "x": "x".repeat(40_000) })).await?.0, 413);
    server.finish().await
}

#[tokio::test]
async fn registration_is_rate_limited() -> TestResult {
    let server = TestServer::start().await?;
    let register = || server.register(json!({ "redirect_uris": [CALLBACK] }));
    for _ in 0..10 {
        let replies = futures_util::future::try_join_all((0..30).map(|_| register())).await?;
        assert!(replies.iter().all(|(status, _)| *status == 201));
    }
    assert_eq!(register().await?.0, 429);
    server.advance(Duration::from_secs(61))?;
    assert_eq!(register().await?.0, 201);
    server.finish().await
}
