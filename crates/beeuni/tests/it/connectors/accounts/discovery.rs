//! An MCP server says where its people sign in, and Beeuni registers itself there.

use beeuni_api::users::{SignIn, session_cookie};
use http::header::{COOKIE, ORIGIN};
use serde_json::Value;

use super::*;

/// Turns everyone away, and has this resource metadata at `path`. `$SELF` stands for its origin.
async fn guarded(challenge: &'static str, path: &'static str, metadata: Value) -> TestResult<Service> {
    Service::start(move |request| {
        let own = |text: &str| text.replace("$SELF", &format!("http://{}", request.header("host")));
        match request.path() {
            asked if asked == path => reply(200, &[], own(&metadata.to_string())),
            "/mcp" => reply(401, &[("www-authenticate", &own(challenge))], ""),
            _ => reply(200, &[], "<html>Our home page</html>"),
        }
    })
    .await
}

const AT_ROOT: &str = "/.well-known/oauth-protected-resource";

impl Workspace {
    async fn declare_server(&self, server: &Service) -> TestResult<ConnectOptions> {
        let manifest = format!("connectors:\n  notes: {{ provider: mcp, url: \"{}/mcp\" }}\n", server.url);
        self.push(&[("beeuni.yaml", &manifest)]).await?;
        self.options("notes").await
    }
}

#[tokio::test]
async fn sign_in_is_found_by_each_way_that_servers_announce_it_and_needs_no_set_up() -> TestResult {
    let (issuer, workspace) = (Issuer::start().await?, Workspace::open().await?);
    issuer.ways.lock().metadata = json!({ "scopes_supported": ["all", "notes", "offline_access"] });
    let metadata =
        json!({ "resource": "$SELF/mcp", "authorization_servers": [issuer.service.url], "scopes_supported": ["all"] });
    for (challenge, path, scope) in [
        (r#"Bearer resource_metadata="$SELF/about", scope="notes""#, "/about", "notes offline_access"),
        ("Bearer", "/.well-known/oauth-protected-resource/mcp", "all offline_access"),
        ("Bearer", AT_ROOT, "all offline_access"),
    ] {
        let server = guarded(challenge, path, metadata.clone()).await?;
        let offer = workspace.declare_server(&server).await?.oauth.unwrap();
        assert_eq!(
            (offer.client, &*offer.scopes.join(" "), &offer.sign_in_at),
            (ClientSource::Automatic, scope, &issuer.service.url)
        );

        assert_eq!(workspace.sign_in_to("notes").await?.recipient, server.url);
        assert_eq!(issuer.grants("authorization_code").pop().unwrap()["resource"], format!("{}/mcp", server.url));
        let registration =
            issuer.service.received().into_iter().rfind(|request| request.path() == "/register").unwrap();
        assert_eq!(serde_json::from_slice::<Value>(&registration.body)?["redirect_uris"], json!([offer.callback_url]));
    }
    // An older server is its own authorization server.
    assert_eq!(workspace.declare_server(&issuer.service).await?.oauth.unwrap().client, ClientSource::Automatic);
    workspace.finish_without(&[CLIENT_SECRET, "access-token-"]).await
}

#[tokio::test]
async fn metadata_that_would_mislead_is_refused_and_a_key_is_still_offered() -> TestResult {
    let (issuer, workspace) = (Issuer::start().await?, Workspace::open().await?);
    let elsewhere = &issuer.api.url;
    for (resource, changes, words) in [
        (elsewhere.as_str(), json!({}), "asks for a token that is meant for"),
        ("$SELF", json!({ "issuer": elsewhere }), "no OAuth metadata in its own name"),
        ("$SELF", json!({ "code_challenge_methods_supported": ["plain"] }), "PKCE"),
        ("$SELF", json!({ "authorization_endpoint": "javascript:alert(1)" }), "not a web address"),
    ] {
        issuer.ways.lock().metadata = changes;
        let metadata = json!({ "resource": resource, "authorization_servers": [issuer.service.url] });
        let options = workspace.declare_server(&guarded("Bearer", AT_ROOT, metadata).await?).await?;
        assert!(options.oauth.is_none() && options.oauth_error.as_ref().unwrap().contains(words), "{options:?}");
    }
    let options = workspace.declare_server(&guarded("Bearer", "/none", json!({})).await?).await?;
    assert_eq!((options.oauth, options.oauth_error, options.key), (None, None, KeyKind::Key));
    workspace.server.finish().await
}

#[tokio::test]
async fn an_answer_must_name_the_issuer_that_promised_to() -> TestResult {
    let (issuer, workspace) = (Issuer::start().await?, Workspace::open().await?);
    workspace.declare_server(&issuer.service).await?;
    let browser = workspace.server.browser(&workspace.ada).await?;
    for wrong in ["&iss=other-", "&none="] {
        let callback_url = approved(&workspace.start_sign_in(&browser, "notes").await?).await?;
        assert_refused(browser.call(answer(&callback_url.replace("&iss=", wrong))).await, 400, "from another service");
    }
    assert_eq!(issuer.grants("authorization_code"), []);
    workspace.server.finish().await
}

#[tokio::test]
async fn a_public_server_gives_a_url_as_its_client_id_where_it_cannot_register() -> TestResult {
    const PUBLIC: &str = "https://beeuni.example";
    let (issuer, mut workspace) = (Issuer::start().await?, Workspace::open().await?);
    issuer.ways.lock().metadata =
        json!({ "registration_endpoint": null, "client_id_metadata_document_supported": true });
    assert_eq!(workspace.declare_server(&issuer.service).await?.oauth.unwrap().client, ClientSource::Missing);

    let sign_in = SignIn { email: workspace.ada.email.clone(), password: PASSWORD.into() };
    let cookie =
        format!("{}={}", session_cookie(PUBLIC), workspace.server.anonymous().call(sign_in).await?.token.expose());
    let browser =
        workspace.server.anonymous().with_header(COOKIE, cookie.parse()?).with_header(ORIGIN, PUBLIC.parse()?);
    let publish =
        |serve: &mut tokio::process::Command| super::super::allow_loopback(serve.args(["--public-url", PUBLIC]));
    workspace.server.restart_with(publish).await?;
    let asked = query_of(&workspace.start_sign_in(&browser, "notes").await?);
    let document: Value =
        HTTP.get(asked["client_id"].replace(PUBLIC, &workspace.server.url)).send().await?.json().await?;
    assert_eq!(
        (&document["client_id"], &document["redirect_uris"]),
        (&json!(asked["client_id"]), &json!([asked["redirect_uri"]]))
    );
    workspace.server.finish().await
}

#[tokio::test]
async fn a_call_that_lacks_a_scope_names_it() -> TestResult {
    let challenge = r#"Bearer error="insufficient_scope", scope="issues:read""#;
    let service = Service::start(move |_| reply(403, &[("www-authenticate", challenge)], "")).await?;
    let workspace = Workspace::with_tracker(&service, "").await?;
    assert!(workspace.failed_call("tracker.list_issues", json!({})).await?.contains("needs the scope `issues:read`"));
    workspace.server.finish().await
}
