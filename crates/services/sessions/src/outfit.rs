//! What a session is given: its token, and no more secrets or network than its agent and its ancestors' all allow.

use std::sync::Arc;

use beeuni_api::{
    CredentialId, CredentialKind, Narrowing, Plaintext, Problem, ProjectId, SessionId, UserId, sessions::branch_name,
};
use beeuni_core::{Core, Result, credentials::NewCredential};
use beeuni_db::{Query, Sql, Tx, params, sql};
use beeuni_net::Reach;
use beeuni_projects::{ProjectState, Projects};
use bytes::Bytes;

use crate::row::Row;

/// What a sandbox starts with.
pub(crate) struct Outfit {
    pub session_id: SessionId,
    pub project: ProjectState,
    pub branch: String,
    pub base_commit: String,
    pub owner_email: String,
    pub token: Plaintext,
}

impl Outfit {
    pub fn new(row: &Row, project: ProjectState, token: Plaintext) -> Self {
        let (session_id, base_commit, owner_email) = (row.session_id, row.base_commit.clone(), row.owner.clone());
        Self { session_id, project, branch: branch_name(session_id), base_commit, owner_email, token }
    }
}

pub(crate) struct IssuedToken {
    pub credential_id: CredentialId,
    pub token: Plaintext,
    pub sealed: Vec<u8>,
}

#[derive(Clone)]
pub(crate) struct Outfitter {
    core: Arc<Core>,
    projects: Arc<Projects>,
}

fn token_place(session_id: &SessionId) -> [&str; 2] {
    ["session token", session_id.as_str()]
}

impl Outfitter {
    pub fn new(core: &Arc<Core>, projects: &Arc<Projects>) -> Self {
        Self { core: core.clone(), projects: projects.clone() }
    }

    /// A session keeps one token, sealed, so that waking it writes nothing. It works on no channel but its own.
    pub async fn issue_token(
        &self,
        tx: &Tx,
        owner_id: UserId,
        project_id: ProjectId,
        session_id: SessionId,
    ) -> Result<IssuedToken> {
        let credential = NewCredential {
            session_id: Some(session_id),
            narrowing: Narrowing { project_ids: Some(vec![project_id]), read_only: false },
            ..NewCredential::of(CredentialKind::SessionToken, owner_id)
        };
        let (credential_id, token) = credential.issue(tx, self.core.clock.now()).await?;
        Ok(IssuedToken { credential_id, sealed: self.core.vault.seal(&token_place(&session_id), &token)?, token })
    }

    /// Fails for a session that is deleted, or whose project is, or one of whose people has lost access.
    pub async fn outfit(&self, session_id: SessionId) -> Result<Outfit> {
        const TOKEN: Sql = sql!("SELECT sealed_token FROM sessions WHERE session_id = $1");
        let (row, project) = self.locate(session_id).await?;
        // A call that was admitted just before the loss must not wake a sandbox that it has stopped.
        self.require_unbarred(session_id).await?;
        let sealed: Bytes = self.core.db.by_key().one(TOKEN, params![session_id]).await?;
        Ok(Outfit::new(&row, project, self.core.vault.open(&token_place(&session_id), &sealed)?))
    }

    pub async fn secrets(&self, session_id: SessionId) -> Result<Vec<(String, Plaintext)>> {
        let (row, project) = self.locate(session_id).await?;
        let agents = self.projects.session_agents(&project, session_id).await?;
        self.projects.secrets(row.project_id, |name| agents.iter().all(|agent| agent.secrets.allows(name))).await
    }

    pub async fn network(&self, session_id: SessionId) -> Result<Reach> {
        let (_, project) = self.locate(session_id).await?;
        // A command outlasts its people's access until the sandbox has stopped, and holds the project's secrets.
        if self.core.bar_on(session_id).await?.is_some() {
            return Ok(Reach::Nothing);
        }
        let agents = self.projects.session_agents(&project, session_id).await?;
        Ok(Reach::AllOf(agents.iter().map(|agent| agent.network.reach()).collect()))
    }

    pub async fn require_unbarred(&self, session_id: SessionId) -> Result<()> {
        self.core.bar_on(session_id).await?.map_or(Ok(()), |bar| Err(Problem::forbidden(bar).into()))
    }

    async fn locate(&self, session_id: SessionId) -> Result<(Row, ProjectState)> {
        let row = Row::load(&self.core.db.by_key(), session_id).await?;
        let project = self.projects.state(row.project_id).await?;
        if row.deleted_at.is_some() || project.is_deleted {
            return Err(session_id.not_found().into());
        }
        Ok((row, project))
    }
}
