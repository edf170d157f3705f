//! Stops the sessions that may no longer run: their project is deleted, or their owner or a writer has lost access.

use std::sync::Arc;

use beeuni_api::{ProjectId, SessionId};
use beeuni_core::{Job, ROLE_CHANGED, Result};
use beeuni_db::{Query, Sql, params, sql};
use beeuni_projects::{GRANTS_CHANGED, PROJECT_DELETED};
use futures_util::future::try_join_all;

use crate::{
    Sessions,
    row::{Halt, Locked, Phase},
};

pub(crate) fn mount(sessions: &Arc<Sessions>) {
    sessions.core.jobs.work(PROJECT_DELETED, 4, sessions, evict_project);
    sessions.core.jobs.work(ROLE_CHANGED, 4, sessions, evict_person);
    sessions.core.jobs.work(GRANTS_CHANGED, 4, sessions, evict_ungranted);
}

async fn evict_project(sessions: Arc<Sessions>, job: Job) -> Result<()> {
    const OF_PROJECT: Sql = sql!(
        "SELECT session_id, phase FROM sessions JOIN projects USING (project_id)
         WHERE project_id = $1 AND projects.deleted_at IS NOT NULL"
    );
    let project_id: ProjectId = job.key.parse()?;
    sessions.evict(sessions.core.db.all(OF_PROJECT, params![project_id]).await?).await?;
    sessions.sandboxes.forget_project(project_id).await;
    Ok(())
}

async fn evict_person(sessions: Arc<Sessions>, job: Job) -> Result<()> {
    const THEIRS: Sql = sql!(
        "SELECT session_id, phase FROM sessions WHERE owner_id = $1
         UNION ALL SELECT session_id, phase FROM session_writers JOIN sessions USING (root_id) WHERE user_id = $1"
    );
    sessions.evict(sessions.core.db.all(THEIRS, params![job.key]).await?).await
}

async fn evict_ungranted(sessions: Arc<Sessions>, job: Job) -> Result<()> {
    const OF_PROJECT: Sql = sql!("SELECT session_id, phase FROM sessions WHERE project_id = $1");
    sessions.evict(sessions.core.db.all(OF_PROJECT, params![job.key]).await?).await
}

impl Sessions {
    /// Stops those that are running without their people's access, which a deleted project gives to nobody.
    async fn evict(&self, candidates: Vec<(SessionId, Phase)>) -> Result<()> {
        let mut barred = Vec::new();
        for (session_id, phase) in candidates {
            let is_active = phase != Phase::Idle || self.sandboxes.is_running(session_id);
            if is_active && self.core.bar_on(session_id).await?.is_some() {
                let tx = self.core.db.begin().await?;
                let mut session = Locked::take(&self.core, &tx, session_id).await?;
                session.halt(Halt::Stop).await?;
                session.save().await?;
                tx.commit().await?;
                barred.push(session_id);
            }
        }
        try_join_all(barred.into_iter().map(|session_id| self.stop_sandbox(session_id))).await.map(drop)
    }
}
