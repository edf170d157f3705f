//! Clients whose id is the URL of their metadata.

use std::time::Duration;

use beeuni_api::{
    ClientId, Narrowing,
    oauth::{ListGrants, Review, ReviewAuthorization},
    users::GetMe,
};
use serde_json::{Value, json};

use crate::{mcp::clients::nginx::Nginx, support::*};

fn query(url: &str) -> String {
    authorization_query(ClientId::generate(), &[("client_id", url)])
}

async fn is_offered(server: &TestServer) -> TestResult<bool> {
    let metadata: Value =
        HTTP.get(format!("{}/.well-known/oauth-authorization-server", server.url)).send().await?.json().await?;
    Ok(metadata["client_id_metadata_document_supported"] == true)
}

async fn refusal(server: &TestServer, query: String) -> String {
    server.anonymous().call(ReviewAuthorization { query }).await.unwrap_err().detail
}

#[tokio::test]
async fn a_document_stands_in_for_registration_once_the_operator_allows_it() -> TestResult {
    let mut nginx = Nginx::new()?;
    let host = format!("127.0.0.1:{}", nginx.port);
    let origin = format!("https://{host}");
    let publisher = origin.clone();
    let site = Service::start(move |request| {
        let url = format!("{publisher}{}", request.path());
        let mut document = json!({ "client_id": url, "client_name": "Editor", "redirect_uris": [CALLBACK] });
        match request.path() {
            "/moved" => return reply(302, &[("location", "/client.json")], ""),
            "/borrowed" => document["client_id"] = format!("{publisher}/client.json").into(),
            "/secret" => document["token_endpoint_auth_method"] = "client_secret_basic".into(),
            "/script" => document["redirect_uris"] = json!(["javascript:alert(1)"]),
            "/large" => document["padding"] = "x".repeat(20_000).into(),
            _ => {}
        }
        reply(200, &[("cache-control", "public, max-age=600")], document.to_string())
    })
    .await?;
    nginx.serve_tls_for(&site.url).await?;
    let url = format!("{origin}/client.json");
    let with = |flags: &[&str]| {
        let (flags, authority): (Vec<String>, _) =
            (flags.iter().map(|flag| flag.to_string()).collect(), nginx.path("ca.crt"));
        move |serve: &mut tokio::process::Command| {
            serve.args(&flags).env("SSL_CERT_FILE", &authority);
        }
    };

    let mut server = TestServer::start_with(with(&[])).await?;
    let mira = server.sign_up("mira").await?;
    assert!(!is_offered(&server).await? && refusal(&server, query(&url)).await.contains("not registered"));
    server.restart_with(with(&["--oauth-client-documents", "--allow-private-host", &host])).await?;
    assert!(is_offered(&server).await? && refusal(&server, query(&url)).await.contains("not a public address"));
    assert!(site.received().is_empty());

    server.restart_with(with(&["--oauth-client-documents", "--oauth-client-documents-host", &host])).await?;
    let review = async || server.anonymous().call(ReviewAuthorization { query: query(&url) }).await;
    let Review::Ask(app) = review().await? else { panic!() };
    assert_eq!((&*app.name, app.verified, app.published_at.as_deref()), ("Editor", false, Some("127.0.0.1")));
    let code = server.approved_code(&mira, query(&url), Narrowing::default()).await?;
    let form =
        [("grant_type", "authorization_code"), ("client_id", &*url), ("code", &*code), ("code_verifier", VERIFIER)];
    let (_, tokens) = server.oauth("token", &form).await?;
    server.client(tokens["access_token"].as_str().unwrap()).call(GetMe {}).await?;
    assert_eq!(site.received().len(), 1);
    server.advance(Duration::from_secs(601))?;
    assert_eq!((review().await?, site.received().len()), (Review::Ask(app), 2));
    assert_eq!(mira.call(ListGrants {}).await?.grants[0].name, "Editor");

    for (path, cause) in [
        ("moved", "302"),
        ("borrowed", "own URL"),
        ("secret", "public client"),
        ("script", "scheme"),
        ("large", "limit"),
    ] {
        let detail = refusal(&server, query(&format!("{origin}/{path}"))).await;
        assert!(detail.contains(cause), "{detail}");
    }
    let elsewhere =
        authorization_query(ClientId::generate(), &[("client_id", &url), ("redirect_uri", "https://other.example/")]);
    assert!(refusal(&server, elsewhere).await.contains("did not register"));

    server.restart_with(with(&[])).await?;
    assert!(refusal(&server, query(&url)).await.contains("not registered"));
    let refresh = [
        ("grant_type", "refresh_token"),
        ("client_id", &*url),
        ("refresh_token", tokens["refresh_token"].as_str().unwrap()),
    ];
    assert_eq!(server.oauth("token", &refresh).await?.0, 200);
    server.finish().await
}
