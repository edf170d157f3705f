use beeuni_api::{ClientId, oauth::ListGrants};

use super::Visitor;
use crate::support::{CALLBACK, TestResult, TestServer, authorization_query, query_of};

fn consent_path(client_id: ClientId, changes: &[(&str, &str)]) -> String {
    format!("/oauth/authorize?{}", authorization_query(client_id, changes))
}

#[tokio::test]
async fn an_unknown_app_or_callback_gets_an_error_page_and_no_redirect() -> TestResult {
    let server = TestServer::start().await?;
    let visitor = Visitor::signed_in(&server, &server.sign_up("mira").await?).await?;
    let client_id = server.register_app("Editor").await?;

    let unknown_callback = consent_path(client_id, &[("redirect_uri", "https://other.example/callback")]);
    for path in [consent_path(ClientId::generate(), &[]), unknown_callback, "/oauth/authorize".into()] {
        let stranger = Visitor::new(&server).get(&path).await?;
        for reply in [stranger, visitor.get(&path).await?, visitor.post(&path, &[("action", "approve")]).await?] {
            reply.assert_shows(400, "<h1>");
            assert_eq!(reply.header("location"), "");
        }
    }

    let faulty = visitor.get(&consent_path(client_id, &[("code_challenge_method", "plain")])).await?;
    assert!(faulty.location().starts_with(CALLBACK));
    assert_eq!(query_of(faulty.location())["error"], "invalid_request");
    server.finish().await
}

#[tokio::test]
async fn consent_cannot_be_framed_forged_or_given_by_accident() -> TestResult {
    let server = TestServer::start().await?;
    let mira = server.sign_up("mira").await?;
    let visitor = Visitor::signed_in(&server, &mira).await?;
    let client_id = server.register_app("Editor").await?;
    let path = consent_path(client_id, &[]);

    let page = visitor.get(&format!("{path}&action=approve")).await?;
    page.assert_shows(200, "Unverified app");
    assert!(page.header("content-security-policy").contains("frame-ancestors 'none'"));
    let approve = ("action", "approve");
    assert_eq!(visitor.with_origin("https://other.example").post(&path, &[approve]).await?.status, 403);
    assert!(Visitor::new(&server).post(&path, &[approve]).await?.location().starts_with("/sign-in?next="));
    assert_eq!(visitor.post(&path, &[]).await?.status, 400);
    assert_eq!(visitor.post(&path, &[approve, ("projects", "chosen")]).await?.status, 400);
    let denied = visitor.post(&path, &[("action", "deny")]).await?;
    assert_eq!(query_of(denied.location())["error"], "access_denied");
    assert_eq!(mira.call(ListGrants {}).await?.grants, []);

    let approved = visitor.post(&path, &[approve]).await?;
    server.redeem(client_id, &query_of(approved.location())["code"]).await?;
    assert_eq!(mira.call(ListGrants {}).await?.grants[0].narrowing, Default::default());
    server.finish().await
}
