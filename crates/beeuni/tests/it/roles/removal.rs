//! Losing access ends the next request by every credential, and what was open.

use std::time::Duration;

use beeuni_api::{
    Client, CredentialKind, GroupId, Narrowing, Permission, ProjectRole, Timestamp,
    accounts::RemoveMember,
    audit::{ListAudit, Outcome},
    groups::{DeleteGroup, RemoveGroupMember},
    projects::{GetProject, Project},
    roles::{DeleteRole, UpdateRole},
    sessions::{FollowSession, GetSession, SessionStatus},
    socket::Message,
    terminals::{AttachTerminal, OpenTerminal},
};
use futures_util::StreamExt;
use tokio::time::timeout;

use crate::{audit::events_of, support::*};

const HOUR: Duration = Duration::from_hours(1);
const PATIENCE: Duration = Duration::from_secs(90);

/// Noor works on the project by a custom role that her group holds for an hour.
struct Office {
    server: TestServer,
    mira: Person,
    noor: Person,
    project: Project,
    group_id: GroupId,
}

async fn all_ends_with(loss: impl AsyncFnOnce(&Office) -> TestResult) -> TestResult {
    let server = TestServer::start().await?;
    let mira = server.sign_up("mira").await?;
    let (noor, project) = (mira.hire(&server, "noor").await?, mira.create_project("shop").await?);
    let (project_id, group_id) = (project.project_id, mira.create_group("Shop", &[&noor]).await?);
    mira.create_role("worker", &[Permission::StartSessions]).await?;
    // Shorter than the life of an app's token.
    mira.call(granting(project_id, group_id, "worker", Some(Timestamp::now() + HOUR / 2))).await?;
    let office = Office { server, mira, noor, project, group_id };
    let Office { server, mira, noor, project, .. } = &office;

    let app = server.approve_app(noor, "Editor", Narrowing::default()).await?;
    let clients = [Client::clone(noor), server.browser(noor).await?, Client::clone(&app)];
    for client in &clients {
        client.call(GetProject { project_id }).await?;
    }
    let checkout = Checkout::of(project, &noor.token).await?;
    let session_id = noor.open_sandbox(project).await?.session_id;
    let mut events = noor.call(FollowSession { session_id, after: None }).await?;
    let terminal_id = noor.call(OpenTerminal { session_id, columns: None, rows: None }).await?.terminal_id;
    let mut terminal = noor.call(AttachTerminal { session_id, terminal_id, offset: None }).await?;
    terminal.sender.send(Message::Binary("while :; do beeuni secrets ls; sleep 0.1; done\r".into())).await?;
    let last_by_session = async || {
        let (action, outcome) = (Some("secret.list".into()), Some(Outcome::Ok));
        let records = mira.call(ListAudit { action, outcome, ..events_of(mira.account_id) }).await?.events;
        let by_session = records.iter().filter(|record| record.credential_kind == CredentialKind::SessionToken);
        anyhow::Ok(by_session.map(|record| record.time).max())
    };
    eventually("a call by the session", async || Ok(last_by_session().await?.is_some())).await?;

    loss(&office).await?;
    let lost_at = Timestamp::now();
    for client in &clients {
        assert_eq!(status(client.call(GetProject { project_id }).await), 403);
    }
    assert!(checkout.refused("fetch").await?.contains("project.read"));
    timeout(PATIENCE, async { while let Ok(Some(_)) = terminal.receiver.receive().await {} }).await?;
    let closing = timeout(PATIENCE, async {
        loop {
            if let Err(problem) = events.0.next().await.expect("the stream ended without a reason") {
                return problem;
            }
        }
    });
    assert_eq!(closing.await?.status, 403);
    assert!(last_by_session().await? < Some(lost_at));

    mira.share_project(project, noor, ProjectRole::Viewer).await?;
    eventually("the stop", async || Ok(noor.call(GetSession { session_id }).await?.status == SessionStatus::Stopped))
        .await?;
    office.server.finish().await
}

#[tokio::test]
async fn removal_from_the_account() -> TestResult {
    all_ends_with(async |Office { mira, noor, .. }: &Office| {
        Ok(mira.call(RemoveMember { account_id: mira.account_id, user_id: noor.user_id }).await.map(drop)?)
    })
    .await
}

#[tokio::test]
async fn removal_from_the_group() -> TestResult {
    all_ends_with(async |Office { mira, noor, group_id, .. }: &Office| {
        let remove =
            RemoveGroupMember { account_id: mira.account_id, group_id: *group_id, member: noor.user_id.into() };
        Ok(mira.call(remove).await.map(drop)?)
    })
    .await
}

#[tokio::test]
async fn deletion_of_the_group() -> TestResult {
    all_ends_with(async |Office { mira, group_id, .. }: &Office| {
        Ok(mira.call(DeleteGroup { account_id: mira.account_id, group_id: *group_id }).await.map(drop)?)
    })
    .await
}

#[tokio::test]
async fn an_edit_of_the_role() -> TestResult {
    all_ends_with(async |Office { mira, .. }: &Office| {
        let (account_id, role, permissions) = (mira.account_id, "worker".parse()?, Some(vec![Permission::ReadAccount]));
        Ok(mira.call(UpdateRole { account_id, role, name: None, description: None, permissions }).await.map(drop)?)
    })
    .await
}

#[tokio::test]
async fn deletion_of_the_role() -> TestResult {
    all_ends_with(async |Office { mira, .. }: &Office| {
        Ok(mira.call(DeleteRole { account_id: mira.account_id, role: "worker".parse()? }).await.map(drop)?)
    })
    .await
}

#[tokio::test]
async fn expiry_of_the_role() -> TestResult {
    all_ends_with(async |office: &Office| office.server.advance(HOUR / 2)).await
}
