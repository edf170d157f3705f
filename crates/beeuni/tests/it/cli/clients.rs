//! SCIM tokens, project CLI tokens and OAuth clients.

use beeuni_api::{server::GetOpenApi, tokens::CreateProjectToken};

use super::shell::Shell;
use crate::support::*;

#[tokio::test]
async fn an_admin_manages_scim_tokens_and_oauth_clients() -> TestResult {
    let server = TestServer::start().await?;
    let mira = server.sign_up("mira").await?;
    let shell = Shell::of(&server, &mira)?;
    assert_prints!(
        shell,
        "account_credentials",
        "
        beeuni tokens scim ls
        beeuni tokens scim new Okta --expires 1y | cut -c 1-12
        beeuni tokens scim new Old --expires 2001-01-31
        beeuni tokens scim ls
        beeuni tokens scim rm okta --yes
        beeuni tokens oauth-clients new Portal --redirect-uri https://portal.example/back --secret | cut -c 1-25 | tail -1
        beeuni tokens oauth-clients new Desktop --redirect-uri desk://back --redirect-uri http://localhost/back
        beeuni tokens oauth-clients new Old --redirect-uri http://old.example/
        beeuni tokens oauth-clients ls
        beeuni tokens oauth-clients rotate portal --yes | cut -c 1-25 | tail -1
        beeuni tokens oauth-clients rotate desktop --yes
        beeuni tokens oauth-clients rm portal --yes
        "
    );
    server.finish().await
}

#[tokio::test]
async fn a_project_token_works_in_its_project_and_cannot_widen_itself() -> TestResult {
    let server = TestServer::start().await?;
    let mira = server.sign_up("mira").await?;
    mira.create_project("shop").await?;
    let other = mira.create_project("other").await?;
    let shell = Shell::of(&server, &mira)?.with("OTHER", other.project_id);
    assert_prints!(
        shell,
        "project_tokens",
        "
        beeuni projects cli-tokens new ci --project shop > token
        beeuni projects cli-tokens ls --project shop
        beeuni projects cli-tokens rm ci --project other --yes
        BEEUNI_TOKEN=$(< token) beeuni projects ls
        BEEUNI_TOKEN=$(< token) beeuni projects set --name store | grep Name
        BEEUNI_TOKEN=$(< token) beeuni projects info $OTHER
        BEEUNI_TOKEN=$(< token) beeuni tokens new wider
        BEEUNI_TOKEN=$(< token) beeuni projects cli-tokens new longer
        beeuni projects cli-tokens rm ci --project store --yes; BEEUNI_TOKEN=$(< token) beeuni whoami
        "
    );
    server.finish().await
}

#[tokio::test]
async fn no_route_of_an_account_or_of_a_persons_credentials_admits_a_project_token() -> TestResult {
    let server = TestServer::start().await?;
    let mira = server.sign_up("mira").await?;
    let project_id = mira.create_project("shop").await?.project_id;
    let token = mira.call(CreateProjectToken { project_id, name: "ci".parse()?, expires_at: None }).await?.token;
    let document = mira.call(GetOpenApi {}).await?;
    let mut tried = 0;
    for (template, methods) in document["paths"].as_object().unwrap() {
        let path =
            template.replace("{accountId}", mira.account_id.as_str()).replace("{projectId}", project_id.as_str());
        for (method, operation) in methods.as_object().unwrap() {
            let is_personal = operation["x-permission"] == "self.manage" || operation["x-credentials"] == "person";
            let is_on_account = template.contains("{accountId}") && !operation["x-permission"].is_null();
            if is_personal || is_on_account {
                let request = HTTP.request(method.to_uppercase().parse()?, format!("{}{path}", server.url));
                assert_eq!(request.bearer_auth(token.expose()).send().await?.status(), 403, "{method} {path}");
                tried += 1;
            }
        }
    }
    assert!(tried > 20);
    server.finish().await
}
