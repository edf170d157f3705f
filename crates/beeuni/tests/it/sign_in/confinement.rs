//! What a sign-in through a provider reaches, and what a required one keeps out.

use std::time::Duration;

use beeuni_api::{
    AccountId, AccountRole, Client, Narrowing, ProjectRole,
    accounts::{CreateAccount, ListAccounts},
    changes::OpenChange,
    logins::{AnswerLogin, FinishLogin, StartLogin},
    oauth::{AnswerAuthorization, ListGrants, RevokeGrant},
    projects::{CreateProject, DeleteProject, GetProject, ListDeletedProjects, ListProjects, Project},
    providers::ListProviders,
    review::ListReview,
    sandbox::RunCommand,
    security::{ChangePassword, GetSecurity, ListBrowsers, SignOutBrowser, SignOutOtherBrowsers, StartTotp},
    sessions::FollowSession,
    sso::StartSsoLink,
    tokens::{CreateToken, DeleteToken, ListTokens},
    users::GetMe,
};
use futures_util::TryStreamExt;
use serde_json::json;

use super::{Company, code, verified};
use crate::support::*;

/// A project with a change request in it, which the review inbox lists.
async fn project_in(person: &Person, account_id: AccountId, name: &str) -> TestResult<Project> {
    let project = person.call(CreateProject { account_id, name: name.parse()?, from: None, token: None }).await?;
    let checkout = Checkout::of(&project, &person.token).await?;
    checkout.commit(&[("notes.md", name)]).await?;
    checkout.git("push origin HEAD:refs/heads/notes").await?;
    let change = json!({ "project_id": project.project_id, "branch": "notes", "title": name });
    person.call(serde_json::from_value::<OpenChange>(change)?).await?;
    Ok(project)
}

/// The browser, and each kind of credential that comes of it.
async fn all_made_by(server: &TestServer, browser: Client) -> TestResult<Vec<Client>> {
    let new_token = CreateToken { name: "script".parse()?, expires_at: None };
    let token = server.client(browser.call(new_token.clone()).await?.token.expose());
    let tokens_token = server.client(token.call(new_token).await?.token.expose());

    let login = server.anonymous().call(StartLogin { machine: "laptop".parse()?, callback_port: None }).await?;
    browser.call(AnswerLogin { user_code: login.user_code, approve: true }).await?;
    let cli = server.anonymous().call(FinishLogin { device_code: login.device_code, code: None }).await?.token;

    let client_id = server.register_app("Editor").await?;
    let query = authorization_query(client_id, &[]);
    let back = browser.call(AnswerAuthorization { query, approve: true, narrowing: Narrowing::default() }).await?;
    let app = server.redeem(client_id, &query_of(&back.location)["code"]).await?;
    let refresh = [("grant_type", "refresh_token"), ("refresh_token", &*app.refresh_token)];
    let refreshed = server.buy_tokens(client_id, &refresh).await?;
    Ok(vec![browser, token, tokens_token, server.client(cli.expose()), app.clone(), refreshed.clone()])
}

/// The names in each list that spans accounts.
async fn listed(client: &Client) -> TestResult<String> {
    let accounts = client.call(ListAccounts {}).await?.accounts.into_iter().map(|it| it.name);
    let projects = client.call(ListProjects {}).await?.projects.into_iter().map(|it| it.name);
    let deleted = client.call(ListDeletedProjects {}).await?.projects.into_iter().map(|it| it.name);
    let review = client.call(serde_json::from_value::<ListReview>(json!({}))?).await?.items;
    Ok(accounts
        .chain(projects)
        .chain(deleted)
        .chain(review.into_iter().map(|it| it.title))
        .collect::<Vec<_>>()
        .join(" "))
}

#[tokio::test]
async fn every_credential_that_comes_of_single_sign_on_reaches_its_account_alone() -> TestResult {
    let acme = Company::open().await?;
    let Company { server, mira, account_id, .. } = &acme;
    let (work, private) =
        (project_in(mira, *account_id, "work").await?, project_in(mira, mira.account_id, "own").await?);
    mira.call(DeleteProject { project_id: mira.create_project("old").await?.project_id }).await?;
    assert_eq!(listed(mira).await?, "mira@example.com Acme own work old own work");

    for client in all_made_by(server, acme.link(mira, &verified("mira")).await?).await? {
        let me = client.call(GetMe {}).await?;
        assert_eq!((me.account_id, me.is_operator, me.by_sso), (*account_id, false, true));
        assert_eq!(listed(&client).await?, "Acme work work");
        client.call(GetProject { project_id: work.project_id }).await?;
        assert_eq!(status(client.call(GetProject { project_id: private.project_id }).await), 403);
        assert_eq!(status(client.call(ListProviders { account_id: mira.account_id }).await), 403);
        assert_eq!(status(client.call(CreateAccount { name: "More".parse()? }).await), 403);
    }
    acme.server.finish().await
}

#[tokio::test]
async fn single_sign_on_neither_sees_nor_ends_what_the_password_made() -> TestResult {
    let acme = Company::open().await?;
    let Company { server, mira, .. } = &acme;
    let app = server.approve_app(mira, "Editor", Narrowing::default()).await?;
    let laptop = server.browser(mira).await?;
    let browser_id = laptop.call(ListBrowsers {}).await?.browsers[0].browser_id;
    let token_id = mira.call(ListTokens {}).await?.tokens[0].token_id;
    let sso = acme.link(mira, &verified("mira")).await?;

    assert_eq!(sso.call(ListTokens {}).await?.tokens, []);
    assert_eq!(sso.call(ListGrants {}).await?.grants, []);
    assert_eq!(sso.call(ListBrowsers {}).await?.browsers.len(), 1);
    assert_eq!(status(sso.call(DeleteToken { token_id }).await), 404);
    assert_eq!(status(sso.call(RevokeGrant { client_id: app.client_id }).await), 404);
    assert_eq!(status(sso.call(SignOutBrowser { browser_id }).await), 404);
    sso.call(SignOutOtherBrowsers {}).await?;
    let (query, narrowing) =
        (authorization_query(app.client_id, &[]), Narrowing { read_only: true, project_ids: None });
    sso.call(AnswerAuthorization { query, approve: true, narrowing }).await?;
    for client in [&laptop, &app, mira] as [&Client; 3] {
        client.call(GetMe {}).await?;
    }

    assert_eq!(status(sso.call(GetSecurity {}).await), 403);
    assert_eq!(status(sso.call(StartTotp { password: PASSWORD.into() }).await), 403);
    assert_eq!(
        status(sso.call(ChangePassword { password: PASSWORD.into(), new_password: PASSWORD.into() }).await),
        403
    );
    assert_eq!(status(sso.call(StartSsoLink { name: "acme".parse()?, next: None }).await), 403);
    acme.server.finish().await
}

#[tokio::test]
async fn a_required_provider_turns_away_every_other_way_in_but_an_owners() -> TestResult {
    let acme = Company::open().await?;
    let Company { server, mira, omar, account_id, .. } = &acme;
    let project = project_in(mira, *account_id, "work").await?;
    mira.share_project(&project, omar, ProjectRole::Manager).await?;
    let read = GetProject { project_id: project.project_id };
    assert_eq!(status(acme.set(json!({ "required": true })).await), 409);
    let by_sso = all_made_by(server, acme.link(omar, &verified("omar")).await?).await?;
    let by_password = all_made_by(server, server.browser(omar).await?).await?;
    let session_id = omar.open_sandbox(&project).await?.session_id;
    let follow = serde_json::from_value::<FollowSession>(json!({ "session_id": session_id }))?;
    let stream = omar.call(follow).await?.0;

    acme.set(json!({ "required": true })).await?;
    for client in &by_password {
        assert_eq!(code(client.call(read.clone()).await), "sso_required");
        assert_eq!(listed(client).await?, "omar@example.com");
        assert_eq!(client.call(GetMe {}).await?.sso_required, ["acme"]);
    }
    for client in by_sso.iter().chain([&**mira]) {
        client.call(read.clone()).await?;
        assert!(client.call(GetMe {}).await?.sso_required.is_empty());
    }
    let command = json!({ "session_id": session_id, "command": "beeuni secrets ls" });
    let job = by_sso[1].call(serde_json::from_value::<RunCommand>(command)?).await?;
    assert_eq!(job.exit_code, Some(0), "a session's own token goes on working");
    let end = tokio::time::timeout(Duration::from_secs(100), stream.try_collect::<Vec<_>>()).await?;
    assert_eq!(code(end), "sso_required");

    acme.add(omar, AccountRole::Owner).await?;
    omar.call(read.clone()).await?;
    acme.add(omar, AccountRole::Admin).await?;
    assert_eq!(code(omar.call(read.clone()).await), "sso_required");
    acme.set(json!({ "required": false })).await?;
    omar.call(read).await?;
    acme.server.finish().await
}
