use std::time::Duration;

use beeuni_api::{
    AccountRole, CredentialKind, Permission, Principal, ProjectRole, Timestamp,
    accounts::{ListAccounts, ListMembers, RemoveMember, SetMember},
    assignments::{ListAccess, RevokeAccess},
    audit::ListAudit,
    groups::{AddToGroup, DeleteGroup, GetGroup, ListGroups, ListPrincipals},
    projects::{GetProject, ListProjects},
    service_accounts::DeleteServiceAccount,
    sessions::StartSession,
    tokens::CreateToken,
    users::GetMe,
};
use serde_json::{Value, json};

use crate::{audit::events_of, support::*};

const HOUR: Duration = Duration::from_hours(1);

#[tokio::test]
async fn a_role_for_a_time_adds_to_the_lasting_one_and_is_gone_at_the_next_request() -> TestResult {
    let mut server = TestServer::start().await?;
    let mira = server.sign_up("mira").await?;
    let (noor, project_id) = (mira.hire(&server, "noor").await?, mira.create_project("shop").await?.project_id);
    let on_call = mira.create_group("On call", &[&noor]).await?;
    let after = |hours| Some(Timestamp::now() + HOUR * hours);
    mira.call(granting(project_id, noor.user_id, "viewer", after(5))).await?;
    mira.call(granting(project_id, noor.user_id, "member", after(3))).await?;
    mira.call(granting(project_id, on_call, "manager", after(1))).await?;
    assert_eq!(status(mira.call(granting(project_id, on_call, "member", Some(Timestamp::now() - HOUR))).await), 400);
    let roles =
        async || noor.call(ListProjects {}).await.map(|list| Vec::from_iter(list.projects.iter().map(|it| it.role)));

    assert_eq!(roles().await?, [ProjectRole::Manager]);
    server.advance(HOUR * 2)?;
    assert_eq!(roles().await?, [ProjectRole::Member]);
    server.kill().await?;
    server.advance(HOUR * 2)?;
    server.launch().await?;
    assert_eq!(roles().await?, [ProjectRole::Viewer]);
    server.advance(HOUR * 2)?;
    assert_eq!(status(noor.call(GetProject { project_id }).await), 403);
    assert_eq!(mira.call(ListAccess::of(project_id)).await?.access.len(), 1);
    server.finish().await
}

#[tokio::test]
async fn someone_who_is_removed_and_comes_back_starts_with_nothing() -> TestResult {
    let server = TestServer::start().await?;
    let mira = server.sign_up("mira").await?;
    let (noor, project_id) = (mira.hire(&server, "noor").await?, mira.create_project("shop").await?.project_id);
    let (account_id, group_id) = (mira.account_id, mira.create_group("Design", &[&noor]).await?);
    let at_home = noor.create_group("Design", &[&noor]).await?;
    mira.call(granting(project_id, group_id, "member", None)).await?;
    mira.grant(project_id, &noor, ProjectRole::Viewer).await?;
    let revoked = mira.call(RevokeAccess { project_id, principal: noor.email.clone().into(), role: None }).await?;
    assert_eq!(revoked.remaining[0].to_string(), "member on shop, through the group Design");
    mira.grant_account_wide(noor.user_id, "admin", Some(Timestamp::now() + HOUR)).await?;

    mira.call(RemoveMember { account_id, user_id: noor.user_id }).await?;
    mira.call(SetMember { account_id, email: noor.email.clone(), role: AccountRole::Member }).await?;
    assert_eq!(noor.call(ListProjects {}).await?.projects, []);
    assert_eq!(mira.call(GetGroup { account_id, group_id }).await?.member_count, 0);
    assert_eq!(noor.call(GetGroup { account_id: noor.account_id, group_id: at_home }).await?.member_count, 1);
    server.finish().await
}

#[tokio::test]
async fn nothing_of_another_account_can_be_named() -> TestResult {
    let server = TestServer::start().await?;
    let (mira, omar) = (server.sign_up("mira").await?, server.sign_up("omar").await?);
    let (account_id, project_id) = (mira.account_id, mira.create_project("shop").await?.project_id);
    let (own, foreign) = (mira.create_group("ours", &[]).await?, omar.create_group("theirs", &[&omar]).await?);
    omar.create_role("releaser", &[Permission::MoveMain]).await?;
    let (bot, _) = omar.create_service_account("bot").await?;

    for stranger in [omar.user_id.into(), omar.email.clone().into(), foreign.into(), "group:theirs".parse()?, bot] {
        assert_eq!(status(mira.call(granting(project_id, stranger.clone(), "viewer", None)).await), 404);
        let members: Vec<Principal> = vec![mira.user_id.into(), stranger];
        assert_eq!(status(mira.call(AddToGroup { account_id, group_id: own, members }).await), 404);
    }
    assert_eq!(mira.call(GetGroup { account_id, group_id: own }).await?.member_count, 0);
    assert_eq!(status(mira.call(granting(project_id, own, "releaser", None)).await), 404);
    assert_eq!(status(mira.call(DeleteGroup { account_id, group_id: foreign }).await), 404);
    server.finish().await
}

#[tokio::test]
async fn a_service_account_starts_with_nothing_and_works_under_its_own_name() -> TestResult {
    let server = TestServer::start().await?;
    let mira = server.sign_up("mira").await?;
    let (account_id, project) = (mira.account_id, mira.create_project("shop").await?);
    let (principal, token) = mira.create_service_account("Deploy").await?;
    let bot = server.client(&token);
    let me = bot.call(GetMe {}).await?;
    assert!(token.starts_with("beeuni_sa_") && me.email.starts_with("service:deploy#") && !me.is_operator);
    assert_eq!(bot.call(ListAccounts {}).await?.accounts, []);
    assert_eq!(status(bot.call(ListMembers::of(account_id)).await), 403);
    assert_eq!(status(bot.call(CreateToken { name: "own".parse()?, expires_at: None }).await), 403);
    assert!(Checkout::of(&project, &token).await.is_err());

    mira.call(granting(project.project_id, principal, "member", None)).await?;
    Checkout::of(&project, &token).await?;
    let session = bot.call(StartSession { run_agent: Some(false), ..new_session(&project, "Go") }).await?;
    let ran = server
        .mcp(&token)
        .call("run_command", json!({ "session_id": session.session_id, "command": "beeuni whoami" }))
        .await?;
    assert!(ran.to_string().contains("service:deploy#"), "{ran}");
    let started = ListAudit { action: Some("session.create".into()), ..events_of(account_id) };
    let record = mira.call(started).await?.events.remove(0);
    assert_eq!((record.actor, record.credential_kind), (me.email, CredentialKind::ServiceAccount));

    mira.call(DeleteServiceAccount { account_id, service_account: "deploy".parse()? }).await?;
    assert_eq!(status(bot.call(GetMe {}).await), 401);
    let (_, token) = mira.create_service_account("deploy").await?;
    assert_eq!(server.client(&token).call(ListProjects {}).await?.projects, []);
    server.finish().await
}

#[tokio::test]
async fn lists_are_paged_in_order_and_searched_as_text() -> TestResult {
    let server = TestServer::start().await?;
    let mira = server.sign_up("mira").await?;
    let (account_id, project_id) = (mira.account_id, mira.create_project("shop").await?.project_id);
    for name in ["b_1", "Ärger", "bx1", "100%", "A", "mira@example.com"] {
        mira.call(granting(project_id, mira.create_group(name, &[]).await?, "viewer", None)).await?;
    }
    assert!(mira.create_group("äRGER", &[]).await.unwrap_err().to_string().contains("already has a group"));
    for (search, found) in [("B_", "b_1"), ("%", "100%"), (" äR ", "Ärger")] {
        let list = mira.call(ListGroups { account_id, search: Some(search.into()), limit: None, cursor: None }).await?;
        assert_eq!(Vec::from_iter(list.groups.iter().map(|group| &group.name)), [found]);
    }

    let everyone = mira.call(ListPrincipals { account_id, search: None, limit: None, cursor: None }).await?.principals;
    let (mut paged, mut cursor) = (Vec::new(), None);
    for _ in 0..4 {
        let page = mira.call(ListAccess { limit: Some(2), cursor, ..ListAccess::of(project_id) }).await?;
        paged.extend(page.access.into_iter().map(|access| access.principal));
        cursor = page.next_cursor;
    }
    assert_eq!((&paged, cursor), (&everyone, None));
    let labels: Vec<_> = paged.iter().map(|principal| principal.label()).collect();
    assert_eq!(labels, ["100%", "A", "b_1", "bx1", "mira@example.com", "mira@example.com", "Ärger"]);
    server.finish().await
}

#[tokio::test]
async fn a_person_is_also_granted_by_the_field_email() -> TestResult {
    let server = TestServer::start().await?;
    let mira = server.sign_up("mira").await?;
    let (noor, project_id) = (mira.hire(&server, "noor").await?, mira.create_project("shop").await?.project_id);
    let body = json!({ "email": "Noor@example.com", "role": "viewer" }).to_string();
    let reply = mira.send(http::Request::post(format!("/v1/projects/{project_id}/access")).body(body.into())?).await?;
    let reply: Value = serde_json::from_slice(&reply.into_body().bytes(usize::MAX).await?)?;
    assert_eq!(json!([reply["user_id"], reply["email"], reply["role"]]), json!([noor.user_id, noor.email, "viewer"]));
    server.finish().await
}
