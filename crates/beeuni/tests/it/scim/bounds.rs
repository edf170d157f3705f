//! What a directory's changes do to access, and where its power ends.

use std::time::Duration;

use beeuni_api::{
    AccountRole, CredentialKind, Narrowing, Principal, ProjectRole, Timestamp,
    accounts::{RemoveMember, SetMember},
    audit::ListAudit,
    projects::GetProject,
    scim::{DeleteScimToken, ListScimTokens},
    users::GetMe,
};

use super::*;
use crate::audit::events_of;

fn new_address(email: &str) -> Value {
    json!([{ "op": "replace", "path": "emails", "value": [{ "value": email }] }])
}

#[tokio::test]
async fn deactivation_ends_the_next_request_and_reactivation_brings_back_the_groups() -> TestResult {
    let server = TestServer::start().await?;
    let (mira, noor) = (server.sign_up("mira").await?, server.sign_up("noor").await?);
    let project_id = mira.create_project("shop").await?.project_id;
    let directory = Directory::of(&mira, mira.account_id).await?;
    let id = directory.add_user("noor@example.com").await?;
    let group = directory.add_group("Design", &[&id]).await?;
    mira.call(granting(project_id, "group:Design".parse::<Principal>()?, ProjectRole::Member, None)).await?;
    let (app, browser) =
        (server.approve_app(&noor, "Editor", Narrowing::default()).await?, server.browser(&noor).await?);
    let reaches = async || {
        let mut reached = Vec::new();
        for client in [&*noor, &*app, &browser] {
            reached.push(client.call(GetProject { project_id }).await.is_ok());
        }
        reached
    };
    assert_eq!(reaches().await, [true; 3]);

    directory.set_active(200, &id, false).await?;
    assert_eq!((reaches().await, directory.members(&group).await?), (vec![false; 3], vec![id.clone()]));
    assert_eq!(noor.call(GetMe {}).await?.email, "noor@example.com");
    directory.set_active(200, &id, true).await?;
    assert_eq!(reaches().await, [true; 3]);

    let members = |verb: &str| json!([{ "op": verb, "path": "members", "value": [{ "value": id }] }]);
    for (verb, is_back) in [("remove", false), ("add", true)] {
        directory.set_active(200, &id, false).await?;
        directory.patch(204, &format!("/Groups/{group}"), members(verb)).await?;
        assert_eq!(reaches().await, [false; 3]);
        directory.set_active(200, &id, true).await?;
        assert_eq!(reaches().await, [is_back; 3]);
    }
    directory.expect(204, "DELETE", &format!("/Users/{id}"), Value::Null).await?;
    directory.add_user("noor@example.com").await?;
    assert_eq!(reaches().await, [false; 3]);

    mira.call(RemoveMember { account_id: mira.account_id, user_id: noor.user_id }).await?;
    let retitled = json!([{ "op": "add", "path": "title", "value": "Lead" }]);
    assert_eq!(directory.patch(200, &format!("/Users/{id}"), retitled).await?["active"], false);

    let events = mira.call(ListAudit { action: Some("scim.user.update".into()), ..events_of(mira.account_id) }).await?;
    let first = events.events.last().unwrap();
    assert_eq!((&*first.actor, first.credential_kind), ("Okta (SCIM)", CredentialKind::ScimToken));
    assert_eq!(first.target.as_deref(), Some("noor@example.com, deactivated"));
    server.finish().await
}

#[tokio::test]
async fn a_directory_sees_and_changes_nothing_of_another_account() -> TestResult {
    let server = TestServer::start().await?;
    let (mira, omar) = (server.sign_up("mira").await?, server.sign_up("omar").await?);
    let (ours, theirs) = (Directory::of(&mira, mira.account_id).await?, Directory::of(&omar, omar.account_id).await?);
    let ana = ours.create("/Users", json!({ "userName": "ana@acme.example", "title": "Chief" })).await?;
    let group = ours.add_group("Design", &[&ana]).await?;

    for target in [format!("/Users/{ana}"), format!("/Groups/{group}")] {
        let body =
            json!({ "userName": "a@b", "displayName": "x", "Operations": [{ "op": "remove", "path": "externalId" }] });
        for method in ["GET", "PUT", "PATCH", "DELETE"] {
            theirs.expect(404, method, &target, body.clone()).await?;
        }
    }
    assert!(theirs.find("/Users", r#"userName eq "ana@acme.example""#).await?.is_empty());
    assert_eq!(
        texts(&theirs.expect(200, "POST", "/.search", json!({})).await?["Resources"], "id"),
        [omar.user_id.as_str()]
    );
    assert!(theirs.add_group("Design", &[&ana]).await.is_err());

    assert_eq!(theirs.add_user("ana@acme.example").await?, ana);
    assert_eq!(theirs.set_active(200, &ana, false).await?.get("title"), None);
    assert_eq!(addresses(&mira).await?, ["ana@acme.example", "mira@example.com"]);
    assert_eq!(ours.members(&group).await?, [ana]);
    assert_eq!(status(omar.call(DeleteScimToken { account_id: omar.account_id, token_id: ours.token_id }).await), 404);
    server.finish().await
}

#[tokio::test]
async fn an_address_follows_the_directory_only_while_nothing_else_relies_on_it() -> TestResult {
    let server = TestServer::start().await?;
    let (mira, omar) = (server.sign_up("mira").await?, server.sign_up("omar").await?);
    let directory = Directory::of(&mira, mira.account_id).await?;
    let mut ids = Vec::new();
    for name in ["free", "omar", "shared", "owner"] {
        ids.push(directory.add_user(&format!("{name}@example.com")).await?);
    }
    omar.call(SetMember {
        account_id: omar.account_id,
        email: "shared@example.com".parse()?,
        role: AccountRole::Member,
    })
    .await?;
    mira.call(SetMember { account_id: mira.account_id, email: "owner@example.com".parse()?, role: AccountRole::Owner })
        .await?;

    directory.patch(200, &format!("/Users/{}", ids[0]), new_address("omar@example.com")).await?;
    for (number, id) in ids.iter().enumerate() {
        let email = format!("new{number}@example.com");
        assert_eq!(
            directory.patch(200, &format!("/Users/{id}"), new_address(&email)).await?["emails"][0]["value"],
            email
        );
    }
    let expected = ["mira", "new0", "omar", "owner", "shared"].map(|name| format!("{name}@example.com"));
    assert_eq!(addresses(&mira).await?, expected);
    server.finish().await
}

#[tokio::test]
async fn only_an_owners_token_removes_an_owner_and_never_the_last() -> TestResult {
    let server = TestServer::start().await?;
    let (mira, noor, omar) =
        (server.sign_up("mira").await?, server.sign_up("noor").await?, server.sign_up("omar").await?);
    let account_id = mira.account_id;
    mira.call(SetMember { account_id, email: noor.email.clone(), role: AccountRole::Admin }).await?;
    mira.call(SetMember { account_id, email: omar.email.clone(), role: AccountRole::Owner }).await?;
    let (admins, owners) = (Directory::of(&noor, account_id).await?, Directory::of(&mira, account_id).await?);

    admins.set_active(403, omar.user_id.as_str(), false).await?;
    admins.expect(403, "DELETE", &format!("/Users/{}", omar.user_id), Value::Null).await?;
    admins.set_active(200, omar.user_id.as_str(), true).await?;
    owners.set_active(200, omar.user_id.as_str(), false).await?;
    owners.set_active(409, mira.user_id.as_str(), false).await?;

    admins.set_active(200, noor.user_id.as_str(), false).await?;
    admins.set_active(200, omar.user_id.as_str(), true).await?;
    let members = mira.call(ListMembers::of(account_id)).await?.members;
    assert_eq!(members.iter().map(|member| member.role).collect::<Vec<_>>(), [AccountRole::Owner, AccountRole::Member]);
    let tokens = mira.call(ListScimTokens { account_id }).await?.tokens;
    assert_eq!(tokens.iter().map(|token| token.is_creator_a_member).collect::<Vec<_>>(), [true, false]);
    server.finish().await
}

#[tokio::test]
async fn a_scim_token_opens_only_scim_and_only_while_it_lives() -> TestResult {
    let server = TestServer::start().await?;
    let mira = server.sign_up("mira").await?;
    let account_id = mira.account_id;
    let directory = Directory::of(&mira, account_id).await?;
    assert!(directory.token.starts_with("beeuni_scim_"));
    assert_eq!(status(server.client(&directory.token).call(GetMe {}).await), 401);
    let with = |token: &str| Directory { token: token.into(), base_url: directory.base_url.clone(), ..directory };
    with(&mira.token).expect(401, "GET", "/Users", Value::Null).await?;

    let expires_at = Some(Timestamp::now() + Duration::from_secs(3600));
    let brief = mira.call(CreateScimToken { account_id, name: "Trial".parse()?, expires_at }).await?.token.token;
    with(brief.expose()).get("/Users").await?;
    let tokens = mira.call(ListScimTokens { account_id }).await?.tokens;
    assert_eq!(tokens.iter().map(|token| token.last_used_at.is_some()).collect::<Vec<_>>(), [true, false]);
    server.advance(Duration::from_secs(3601))?;
    with(brief.expose()).expect(401, "GET", "/Users", Value::Null).await?;

    directory.get("/Users").await?;
    mira.call(DeleteScimToken { account_id, token_id: directory.token_id }).await?;
    directory.expect(401, "GET", "/Users", Value::Null).await?;
    server.finish().await
}
