//! Chromium signs in.

use beeuni_api::{AccountRole, groups::CreateGroup, projects::CreateProject};
use serde_json::json;

use super::{Company, SECRET};
use crate::{support::*, web::browser::walk};

#[tokio::test]
async fn an_owner_sets_up_a_real_provider_and_people_sign_in_through_it() -> TestResult {
    let acme = Company::without_sso().await?;
    let Company { server, provider, mira, omar, account_id } = &acme;
    let account_id = *account_id;
    acme.add(omar, AccountRole::Admin).await?;
    mira.call(CreateGroup { account_id, name: "Developers".parse()? }).await?;
    let project = mira.call(CreateProject { account_id, name: "Storefront".parse()?, from: None, token: None }).await?;
    let given =
        json!({ "issuer": provider.url, "secret": SECRET, "account_id": account_id, "project_id": project.project_id });
    walk("sso", server, given).await?;
    acme.server.finish().await
}

#[tokio::test]
async fn a_person_scans_the_code_signs_in_with_two_factors_and_changes_their_password() -> TestResult {
    let server = TestServer::start().await?;
    server.browser(&server.sign_up("mira").await?).await?;
    walk("security", &server, json!({ "qr_reader": test_tool("oidc/node_modules/jsqr/dist/jsQR.js") })).await?;
    server.finish().await
}
