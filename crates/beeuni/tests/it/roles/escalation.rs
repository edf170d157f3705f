//! Nobody raises their own access, by any road.

use std::{fmt::Debug, time::Duration};

use beeuni_api::{
    AccountRole, Permission, Problem, Timestamp,
    accounts::{RemoveMember, SetMember},
    assignments::{GrantAccountAccess, RevokeAccess},
    audit::{AddAuditWebhook, SetAuditRetention},
    groups::{AddToGroup, DeleteGroup, RemoveGroupMember, RenameGroup},
    roles::{CreateRole, DeleteRole, UpdateRole},
    service_accounts::{CreateServiceAccount, CreateServiceToken, DeleteServiceAccount},
    sessions::GetSession,
    shares::ShareSession,
};

use serde_json::json;

use crate::support::*;

const HOUR: Duration = Duration::from_hours(1);

#[track_caller]
fn refused<T: Debug>(result: Result<T, Problem>, why: &str) {
    let problem = result.unwrap_err();
    assert!(problem.status == 403 && problem.detail.contains(why), "{problem}");
}

#[tokio::test]
async fn one_who_manages_people_gives_and_takes_only_what_they_hold() -> TestResult {
    use Permission::*;
    let server = TestServer::start().await?;
    let mira = server.sign_up("mira").await?;
    let (hana, omar) = (mira.hire(&server, "hana").await?, mira.hire(&server, "omar").await?);
    let (account_id, project_id) = (mira.account_id, mira.create_project("shop").await?.project_id);
    mira.create_role("people", &[ManageMembers, ManageGroups, ManageRoles, ManageServiceAccounts, ManageProject])
        .await?;
    mira.create_role("releaser", &[MoveMain]).await?;
    mira.grant_account_wide(hana.user_id, "people", None).await?;
    let group_id = mira.create_group("Release", &[&omar]).await?;
    let (bot, _) = mira.create_service_account("bot").await?;
    for holder in [group_id.into(), bot] {
        mira.call(granting(project_id, holder, "releaser", None)).await?;
    }
    let (me, lack) = (hana.user_id, "which you lack");

    refused(hana.call(granting(project_id, me, "member", None)).await, lack);
    refused(hana.call(granting(project_id, me, "releaser", None)).await, lack);
    let (role, expires_at) = ("admin".parse()?, Some(Timestamp::now() + HOUR));
    refused(hana.call(GrantAccountAccess { account_id, principal: me.into(), role, expires_at }).await, lack);
    refused(hana.call(SetMember { account_id, email: hana.email.clone(), role: AccountRole::Admin }).await, lack);
    refused(hana.call(AddToGroup { account_id, group_id, members: vec![me.into()] }).await, lack);
    refused(hana.call(RenameGroup { account_id, group_id, name: "Everyone".parse()? }).await, lack);
    let (role, permissions) = ("people".parse()?, Some(vec![ManageRoles, ReadAudit]));
    refused(hana.call(UpdateRole { account_id, role, name: None, description: None, permissions }).await, lack);
    let (name, permissions) = ("mine".parse()?, vec![ManageSecrets]);
    refused(hana.call(CreateRole { account_id, name, description: None, permissions }).await, lack);
    let (service_account, name) = ("bot".parse()?, "mine".parse()?);
    refused(hana.call(CreateServiceToken { account_id, service_account, name, expires_at: None }).await, lack);

    refused(hana.call(RemoveMember { account_id, user_id: mira.user_id }).await, lack);
    refused(hana.call(RevokeAccess { project_id, principal: group_id.into(), role: None }).await, lack);
    refused(hana.call(RemoveGroupMember { account_id, group_id, member: omar.user_id.into() }).await, lack);
    refused(hana.call(DeleteGroup { account_id, group_id }).await, lack);
    refused(hana.call(DeleteRole { account_id, role: "releaser".parse()? }).await, lack);
    refused(hana.call(DeleteServiceAccount { account_id, service_account: "bot".parse()? }).await, lack);

    hana.call(granting(project_id, omar.user_id, "viewer", None)).await?;
    hana.call(RemoveMember { account_id, user_id: omar.user_id }).await?;
    server.finish().await
}

#[tokio::test]
async fn what_is_held_for_a_time_cannot_be_made_to_last() -> TestResult {
    let server = TestServer::start().await?;
    let mira = server.sign_up("mira").await?;
    let (noor, account_id) = (mira.hire(&server, "noor").await?, mira.account_id);
    let project_id = mira.create_project("shop").await?.project_id;
    let (end, group_id) = (Timestamp::now() + HOUR, mira.create_group("Managers", &[]).await?);
    let (bot, _) = mira.create_service_account("bot").await?;
    for holder in [group_id.into(), bot] {
        mira.call(granting(project_id, holder, "manager", None)).await?;
    }
    mira.grant_account_wide(noor.user_id, "admin", Some(end)).await?;
    let (me, brief) = (noor.user_id, "only for a time");
    let token = |expires_at| {
        let (service_account, name) = ("bot".parse().unwrap(), "mine".parse().unwrap());
        noor.call(CreateServiceToken { account_id, service_account, name, expires_at })
    };

    for longer in [None, Some(end + HOUR)] {
        refused(noor.call(granting(project_id, me, "viewer", longer)).await, brief);
        refused(token(longer).await, brief);
    }
    refused(noor.call(SetMember { account_id, email: noor.email.clone(), role: AccountRole::Admin }).await, brief);
    refused(noor.call(AddToGroup { account_id, group_id, members: vec![me.into()] }).await, brief);
    noor.call(granting(project_id, me, "manager", Some(end))).await?;
    token(Some(end)).await?;
    refused(noor.call(AddAuditWebhook { account_id, url: format!("{}/hook", server.url) }).await, brief);
    refused(noor.call(SetAuditRetention { account_id, days: Some(7) }).await, brief);
    server.finish().await
}

#[tokio::test]
async fn not_even_an_owner_joins_a_group_to_read_what_was_shared_with_it() -> TestResult {
    let server = TestServer::start().await?;
    let mira = server.sign_up("mira").await?;
    let (noor, project) = (mira.hire(&server, "noor").await?, mira.create_project("shop").await?);
    let (account_id, group_id) = (mira.account_id, mira.create_group("Legal", &[&noor]).await?);
    mira.call(granting(project.project_id, group_id, "member", None)).await?;
    let session_id = noor.open_sandbox(&project).await?.session_id;
    noor.call(ShareSession { session_id, with: "group:Legal".into(), level: None }).await?;
    let add_mira = AddToGroup { account_id, group_id, members: vec![mira.user_id.into()] };

    refused(mira.call(add_mira.clone()).await, "cannot add yourself");
    assert_eq!(status(mira.call(GetSession { session_id }).await), 403);
    mira.call(SetMember { account_id, email: noor.email.clone(), role: AccountRole::Admin }).await?;
    noor.call(add_mira).await?;
    mira.call(GetSession { session_id }).await?;
    server.finish().await
}

#[tokio::test]
async fn nobody_makes_a_token_to_read_what_was_shared_with_a_service_account() -> TestResult {
    let server = TestServer::start().await?;
    let mira = server.sign_up("mira").await?;
    let (noor, project) = (mira.hire(&server, "noor").await?, mira.create_project("shop").await?);
    let (account_id, service_account) = (mira.account_id, "deploy".parse()?);
    mira.call(CreateServiceAccount { account_id, name: "deploy".parse()?, description: None }).await?;
    let new_token = CreateServiceToken { account_id, service_account, name: "ci".parse()?, expires_at: None };
    let deploy = server.mcp(mira.call(new_token.clone()).await?.token.expose());
    mira.call(granting(project.project_id, noor.user_id, "member", None)).await?;
    mira.call(granting(project.project_id, "service:deploy".parse::<beeuni_api::Principal>()?, "member", None)).await?;
    let session_id = noor.open_sandbox(&project).await?.session_id;
    noor.call(ShareSession { session_id, with: "service:deploy".into(), level: None }).await?;

    refused(mira.call(new_token).await, "Have them unshare");
    deploy.call("read_session", json!({ "session_id": session_id })).await?;
    let (own, listing) = (server.mcp(&mira.token), json!({ "args": ["audit", "ls", "--actor", "Service:Deploy"] }));
    eventually("its record", async || Ok(own.text("beeuni", listing.clone()).await?.contains("service:deploy#")))
        .await?;
    server.finish().await
}

#[tokio::test]
async fn only_a_person_is_an_owner() -> TestResult {
    let server = TestServer::start().await?;
    let mira = server.sign_up("mira").await?;
    let refusal = mira.grant_account_wide(mira.create_group("All", &[]).await?, "owner", None).await.unwrap_err();
    assert!(refusal.to_string().contains("Only a person is an owner"), "{refusal}");
    for permission in [Permission::ManageOwners, Permission::Operate] {
        let refusal = mira.create_role("boss", &[permission]).await.unwrap_err();
        assert!(refusal.to_string().contains("No custom role can have"), "{refusal}");
    }
    server.finish().await
}
