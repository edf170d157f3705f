//! Grants, and sessions that are shared.

mod grants;
mod model;
mod pages;
mod sessions;
mod writers;

use beeuni_api::{
    Client, GroupId, Permission, Problem, ProjectId, ProjectRole, SessionId,
    connections::SetConnectorCredential,
    grants::{AssignProjectGrant, GrantKind, ProjectGrant, ReopenProjectGrant, RevokeProjectGrant},
    groups::{AddToGroup, DeleteGroup, RemoveGroupMember},
    projects::Project,
    sessions::{ListSessions, StartSession},
    shares::{GetSharing, ShareLevel, ShareSession, Sharing, UnshareSession},
};
use serde_json::json;

use crate::{
    connectors::{ALLOW_ALL, Workspace},
    support::*,
};

const AGENTS: &str = "default_agent: builder\nagents: { builder: {}, Deployer: {} }";

/// Ada manages a project with two agents, two skills and a connector. Omar and Noor are members, and Vera a viewer.
pub struct Team {
    pub server: TestServer,
    pub project: Project,
    pub project_id: ProjectId,
    pub ada: Person,
    pub omar: Person,
    pub noor: Person,
    vera: Person,
    service: Service,
}

impl Team {
    pub async fn start() -> TestResult<Self> {
        let service = Service::echoing().await?;
        let manifest = format!("    auth: {{ type: bearer }}\n{ALLOW_ALL}\n{AGENTS}");
        let Workspace { server, ada, project, .. } = Workspace::with_tracker(&service, &manifest).await?;
        let skills = [
            ("skills/payroll/SKILL.md", "---\ndescription: Run the payroll.\n---\nPay everyone."),
            ("skills/release/SKILL.md", "---\ndescription: Cut a release.\n---\nTag it."),
        ];
        ada.push_files(&project, &skills).await?;
        let join = async |name, role| {
            let person = server.sign_up(name).await?;
            ada.share_project(&project, &person, role).await.map(|()| person)
        };
        let (omar, noor) = (join("omar", ProjectRole::Member).await?, join("noor", ProjectRole::Member).await?);
        let vera = join("vera", ProjectRole::Viewer).await?;
        Ok(Self { server, project_id: project.project_id, project, ada, omar, noor, vera, service })
    }

    async fn set_in_group(&self, group_id: GroupId, person: &Person, is_in: bool) -> TestResult {
        let (account_id, member) = (self.project.account_id, person.user_id.into());
        match is_in {
            true => _ = self.ada.call(AddToGroup { account_id, group_id, members: vec![member] }).await?,
            false => _ = self.ada.call(RemoveGroupMember { account_id, group_id, member }).await?,
        }
        Ok(())
    }

    async fn delete_group(&self, group_id: GroupId) -> TestResult {
        Ok(self.ada.call(DeleteGroup { account_id: self.project.account_id, group_id }).await.map(drop)?)
    }

    /// On the whole account, and in place of their role on the project.
    async fn give_custom_role(&self, person: &Person, permissions: &[Permission]) -> TestResult {
        self.ada.create_role("custom", permissions).await?;
        self.ada.grant_account_wide(person.user_id, "custom", None).await?;
        self.ada.revoke(self.project_id, person).await?;
        Ok(())
    }

    async fn open(&self, who: &Client, agent: &str) -> Result<SessionId, Problem> {
        let start = StartSession { prompt: None, agent: Some(agent.into()), ..new_session(&self.project, "") };
        Ok(who.call(start).await?.session_id)
    }

    fn listing(&self) -> ListSessions {
        ListSessions { project_id: self.project_id, query: None, mine: None, deleted: None, limit: None, cursor: None }
    }

    async fn assign(&self, kind: GrantKind, name: &str, to: &[&str]) -> Result<ProjectGrant, Problem> {
        let principals = to.iter().map(|principal| principal.parse()).collect::<Result<_, _>>()?;
        self.ada.call(AssignProjectGrant { project_id: self.project_id, kind, name: name.into(), principals }).await
    }

    async fn revoke(&self, kind: GrantKind, name: &str, from: &str) -> Result<ProjectGrant, Problem> {
        let (project_id, name, principal) = (self.project_id, name.into(), from.parse()?);
        self.ada.call(RevokeProjectGrant { project_id, kind, name, principal }).await
    }

    async fn reopen(&self, kind: GrantKind, name: &str) -> Result<(), Problem> {
        self.ada.call(ReopenProjectGrant { project_id: self.project_id, kind, name: name.into() }).await.map(drop)
    }

    pub async fn give_key(&self, who: &Person, owner: &str, label: &str, value: &str) -> TestResult {
        let project_id = self.project_id;
        let key =
            json!({ "project_id": project_id, "connector": "tracker", "owner": owner, "label": label, "value": value });
        Ok(who.call(serde_json::from_value::<SetConnectorCredential>(key)?).await.map(drop)?)
    }

    /// The key that the service gets when a command in the sandbox calls it, or else why the call was refused.
    async fn key_used_in(&self, who: &Person, session_id: SessionId) -> TestResult<String> {
        let job = who.run(session_id, "beeuni connectors call tracker.list_issues").await?;
        Ok(if job.exit_code == Some(0) { self.last_key() } else { job.stderr })
    }

    fn last_key(&self) -> String {
        self.service.last().header("authorization").replace("Bearer ", "")
    }
}

async fn share(owner: &Client, session_id: SessionId, with: &str, level: ShareLevel) -> Result<Sharing, Problem> {
    owner.call(ShareSession { session_id, with: with.into(), level: Some(level) }).await
}

async fn unshare(owner: &Client, session_id: SessionId, with: &str) -> Result<Sharing, Problem> {
    owner.call(UnshareSession { session_id, with: with.into() }).await
}

async fn writers_of(owner: &Client, session_id: SessionId) -> TestResult<Vec<String>> {
    Ok(owner.call(GetSharing { session_id }).await?.writers.into_iter().map(|writer| writer.email).collect())
}

async fn listed(who: &Client, listing: ListSessions) -> TestResult<Vec<SessionId>> {
    Ok(who.call(listing).await?.sessions.iter().map(|session| session.session_id).collect())
}

#[track_caller]
fn assert_refused<T>(result: Result<T, Problem>, status: u16, words: &str) {
    let problem = result.err().expect("the call was not refused");
    assert!(problem.status == status && problem.detail.contains(words), "{problem:?}");
}

#[track_caller]
fn assert_says(text: &str, words: &str) {
    assert!(text.contains(words), "{words:?} is not in: {text}");
}
