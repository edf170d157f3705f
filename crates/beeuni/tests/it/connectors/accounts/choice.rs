//! Whose account a call uses, and who may change which.

use beeuni_api::{Narrowing, accounts::RemoveMember, projects::Project};

use super::{super::TRACKER, *};

fn update(
    project_id: ProjectId,
    account: &str,
    label: Option<&str>,
    is_default: Option<bool>,
) -> UpdateConnectorAccount {
    let label = label.map(|label| label.parse().unwrap());
    UpdateConnectorAccount { project_id, connector: "tracker".into(), account: account.into(), label, is_default }
}

fn remove(project_id: ProjectId, account: &str) -> RemoveConnectorAccount {
    RemoveConnectorAccount { project_id, connector: "tracker".into(), account: account.into() }
}

async fn labels(who: &Client, project_id: ProjectId) -> TestResult<Vec<String>> {
    let listed = who.call(ListConnectorAccounts { project_id, connector: "tracker".into() }).await?;
    Ok(listed.accounts.into_iter().map(|account| account.label).collect())
}

#[tokio::test]
async fn a_call_uses_the_callers_own_account_before_the_projects_and_never_anothers() -> TestResult {
    let service = Service::echoing().await?;
    let workspace = Workspace::with_tracker(&service, BEARER).await?;
    let (ada, bo, id) = (&workspace.ada, &workspace.person("bo", ProjectRole::Member).await?, workspace.id());
    let key_of = async |who: &Person, account| {
        workspace.read_as(who, account).await?;
        Ok::<_, Problem>(service.last().header("authorization").replace("Bearer ", ""))
    };
    let adas = workspace.give_key(ada, Owner::Me, "Home", "ada-home").await?.account.id;
    assert_refused(key_of(bo, None).await, 409, "no account that you can use");

    workspace.give_key(ada, Owner::Project, "team", "the-teams").await?;
    workspace.ada.call(update(id, "team", None, Some(true))).await?;
    assert_eq!((key_of(ada, None).await?, key_of(bo, None).await?), ("ada-home".into(), "the-teams".into()));
    assert_eq!(key_of(ada, Some("TEAM")).await?, "the-teams");
    for name in ["Home", adas.as_str()] {
        assert_refused(key_of(bo, Some(name)).await, 404, "Name one of: \"team\"");
        assert_refused(bo.call(remove(id, name)).await, 404, "no account");
    }
    assert_eq!(labels(bo, id).await?, ["team"]);

    workspace.give_key(ada, Owner::Me, "work", "ada-work").await?;
    assert_refused(key_of(ada, None).await, 400, "`account` is required. Name one of: \"Home\", \"work\", \"team\"");
    for (label, expected) in [("work", "ada-work"), ("home", "ada-home")] {
        ada.call(update(id, label, None, Some(true))).await?;
        assert_eq!(key_of(ada, None).await?, expected);
    }
    let again = workspace.give_key(ada, Owner::Me, "home", "ada-rotated").await?.account;
    assert!(again.is_default && again.id != adas);
    assert_eq!(key_of(ada, None).await?, "ada-rotated");

    assert_refused(ada.call(update(id, "home", Some("Work"), None)).await, 409, "Another account");
    ada.call(update(id, "home", Some("private"), None)).await?;
    ada.call(remove(id, "private")).await?;
    assert_eq!(key_of(ada, None).await?, "ada-work");
    workspace.server.finish().await
}

#[tokio::test]
async fn only_a_manager_changes_a_shared_account() -> TestResult {
    let workspace = Workspace::with_tracker(&Service::echoing().await?, BEARER).await?;
    let (bo, id) = (workspace.person("bo", ProjectRole::Member).await?, workspace.id());
    workspace.give_key(&workspace.ada, Owner::Project, "team", "the-teams").await?;

    let (connector, owner) = (|| "tracker".to_owned(), Some(Owner::Project));
    let start = StartConnectorOauth {
        project_id: id,
        connector: connector(),
        owner,
        label: None,
        fingerprint: None,
        composio_key: None,
    };
    for refused in [
        workspace.give_key(&bo, Owner::Project, "team", "bos-own").await.map(drop),
        bo.call(ConnectConnector { project_id: id, connector: connector(), owner, label: None }).await.map(drop),
        workspace.server.browser(&bo).await?.call(start).await.map(drop),
        bo.call(update(id, "team", None, Some(true))).await.map(drop),
        bo.call(remove(id, "team")).await.map(drop),
    ] {
        assert_refused(refused, 403, "connectors.manage");
    }
    workspace.server.finish().await
}

#[tokio::test]
async fn keys_given_at_once_under_one_label_leave_one_account_and_an_owner_has_at_most_50() -> TestResult {
    let workspace = Workspace::with_tracker(&Service::echoing().await?, BEARER).await?;
    let give = async |label: String| workspace.give_key(&workspace.ada, Owner::Me, &label, "some-key").await;
    futures_util::future::try_join_all((0..10).map(|_| give("same".into()))).await?;
    assert_eq!(labels(&workspace.ada, workspace.id()).await?, ["same"]);

    futures_util::future::try_join_all((1..50).map(|number| give(number.to_string()))).await?;
    assert_refused(give("one more".into()).await, 413, "at most 50");
    give("same".into()).await?;
    workspace.server.finish().await
}

#[tokio::test]
async fn a_person_who_leaves_takes_their_own_accounts_with_them() -> TestResult {
    let workspace = Workspace::with_tracker(&Service::echoing().await?, BEARER).await?;
    let (ada, project, project_id) = (&workspace.ada, &workspace.project, workspace.id());
    let (bo, cy) =
        (workspace.person("bo", ProjectRole::Manager).await?, workspace.person("cy", ProjectRole::Member).await?);
    workspace.give_key(&bo, Owner::Project, "team", "the-teams").await?;
    for person in [ada, &bo, &cy] {
        workspace.give_key(person, Owner::Me, "own", "their-own").await?;
    }
    // Deleting follows the removal, and a person who is back before then keeps theirs.
    for person in [&bo, &cy] {
        eventually("the account is gone", async || {
            match person.user_id {
                user_id if user_id == bo.user_id => ada.revoke(project_id, person).await?,
                user_id => ada.call(RemoveMember { account_id: project.account_id, user_id }).await.map(drop)?,
            }
            ada.share_project(project, person, ProjectRole::Member).await?;
            Ok(labels(person, project_id).await? == ["team"])
        })
        .await?;
    }
    assert_eq!(labels(ada, project_id).await?, ["own", "team"]);
    workspace.server.finish().await
}

pub(super) async fn project_with_tracker(owner: &Person, service: &Service, auth: &str) -> TestResult<Project> {
    let project = owner.create_project(&format!("For {}", service.url)).await?;
    let manifest = format!(
        "connectors:\n  tracker:\n    provider: openapi\n    spec: tracker.yaml\n    base_url: {}\n{auth}\n",
        service.url
    );
    owner.push_files(&project, &[("beeuni.yaml", &manifest), ("tracker.yaml", TRACKER)]).await?;
    Ok(project)
}

#[tokio::test]
async fn only_its_owner_in_person_reuses_an_account_and_only_for_the_same_service_and_account() -> TestResult {
    let (service, other) = (Service::echoing().await?, Service::echoing().await?);
    let workspace = Workspace::with_tracker(&service, BEARER).await?;
    let (ada, bo) = (&workspace.ada, workspace.person("bo", ProjectRole::Member).await?);
    let account = ada.call(key(workspace.id(), "ada-first")).await?.account.id;
    let shared = workspace.give_key(ada, Owner::Project, "team", "the-teams").await?.account.id;
    let (same, different) =
        (project_with_tracker(ada, &service, "").await?, project_with_tracker(ada, &other, "").await?);
    let bos = project_with_tracker(&bo, &service, BEARER).await?;
    bo.share_project(&bos, ada, ProjectRole::Member).await?;
    ada.share_project(&same, &bo, ProjectRole::Member).await?;

    let reuse = |project: &Project, account| ReuseConnectorAccount {
        project_id: project.project_id,
        connector: "tracker".into(),
        account,
    };
    for (who, project, account) in
        [(ada, &different, account), (ada, &bos, account), (&bo, &same, account), (ada, &same, shared)]
    {
        assert_refused(who.call(reuse(project, account)).await, 404, "no account of yours");
    }
    let app = workspace.server.approve_app(ada, "Editor", Narrowing::default()).await?;
    assert_eq!(status(app.call(reuse(&same, account)).await), 403);
    let path = format!("/v1/projects/{}/connectors/tracker/reuse", same.project_id);
    let by_tool = workspace
        .mcp
        .error("call_api", json!({ "method": "POST", "path": path, "body": { "account": account } }))
        .await?;
    assert!(by_tool.contains("No call through MCP"), "{by_tool}");

    ada.call(key(same.project_id, "ada-second")).await?;
    let options = || ada.call(GetConnectOptions { project_id: same.project_id, connector: "tracker".into() });
    assert_eq!(
        options().await?.reusable,
        [ReusableAccount { id: account, label: "personal".into(), project_name: "Site".into() }]
    );
    assert_eq!(ada.call(reuse(&same, account)).await?.account.label, "personal 2");
    assert_eq!(options().await?.reusable, []);
    ada.call(remove(workspace.id(), "personal")).await?;
    read(ada, same.project_id, Some("personal 2")).await?;
    assert_eq!(service.last().header("authorization"), "Bearer ada-first");
    workspace.server.finish().await
}

#[tokio::test]
async fn a_refused_account_is_named_so_that_connecting_again_replaces_it() -> TestResult {
    let service = Service::start(|_| reply(401, &[], "")).await?;
    let workspace = Workspace::with_tracker(&service, BEARER).await?;
    let (owner, label) = (Some(Owner::Project), Some("work".parse()?));
    workspace.ada.call(SetConnectorCredential { owner, label, ..key(workspace.id(), "revoked-key") }).await?;
    let refusal = workspace.failed_call("tracker.list_issues", json!({})).await?;
    assert!(refusal.contains(r#"with the label \"work\" and the owner `project`"#), "{refusal}");
    workspace.server.finish().await
}
