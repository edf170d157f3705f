//! Deleting, restoring and purging sessions, alone or with their project.

use std::sync::Arc;

use beeuni_api::{
    CredentialId, Done, SessionId,
    sessions::{DeleteSession, RestoreSession, Session},
};
use beeuni_core::{Call, Job, JobKind, Result, Routes};
use beeuni_db::{Query, Sql, params, sql};
use beeuni_projects::{PROJECT_PURGED, RESTORABLE_FOR};

use crate::{
    Sessions,
    row::{Halt, Locked},
    turn::TURN,
    writers,
};

const PURGE: JobKind = JobKind("session.purge");

pub(crate) fn mount(routes: &mut Routes, sessions: &Arc<Sessions>) {
    routes.of(sessions).add(delete_session).add(restore_session);
    sessions.core.jobs.work(PURGE, 1, sessions, purge_session);
    sessions.core.jobs.work(PROJECT_PURGED, 1, sessions, purge_sessions_of_project);
}

async fn delete_session(sessions: Arc<Sessions>, Call { proof, writer, .. }: Call<DeleteSession>) -> Result<Done> {
    let session_id = proof.session_id;
    let tx = writer.begin().await?;
    let mut session = Locked::take_undeleted(&sessions.core, &tx, session_id).await?;
    session.halt(Halt::Stop).await?;
    let now = session.row.updated_at;
    session.row.deleted_at = Some(now);
    session.save().await?;
    sessions.core.jobs.schedule(&tx, PURGE, session_id.as_str(), now + RESTORABLE_FOR).await?;
    tx.commit(session_id).await?;
    sessions.stop_sandbox(session_id).await?;
    Ok(Done {})
}

async fn restore_session(sessions: Arc<Sessions>, Call { proof, writer, .. }: Call<RestoreSession>) -> Result<Session> {
    let session_id = proof.session_id;
    let tx = writer.begin().await?;
    let mut session = Locked::take(&sessions.core, &tx, session_id).await?;
    // Its purge may have begun.
    if session.row.deleted_at.take().is_some_and(|then| session.row.updated_at.since(then) >= RESTORABLE_FOR) {
        return Err(session_id.not_found().into());
    }
    let row = session.save().await?;
    sessions.core.jobs.cancel(&tx, PURGE, session_id.as_str()).await?;
    tx.commit(session_id).await?;
    Ok(sessions.describe(row))
}

async fn purge_session(sessions: Arc<Sessions>, job: Job) -> Result<()> {
    const DELETED: Sql = sql!(
        "UPDATE sessions SET deleted_at = deleted_at WHERE session_id = $1 AND deleted_at IS NOT NULL
         RETURNING session_id"
    );
    // Under the row's lock, so that a restore either has happened or comes too late.
    let tx = sessions.core.db.begin().await?;
    let session_id = tx.optional(DELETED, params![job.key]).await?;
    tx.commit().await?;
    match session_id {
        Some(session_id) => sessions.purge(session_id).await,
        None => Ok(()),
    }
}

async fn purge_sessions_of_project(sessions: Arc<Sessions>, job: Job) -> Result<()> {
    const ANY: Sql = sql!("SELECT session_id FROM sessions WHERE project_id = $1 LIMIT 1");
    while let Some(session_id) = sessions.core.db.optional(ANY, params![job.key]).await? {
        sessions.purge(session_id).await?;
    }
    Ok(())
}

impl Sessions {
    /// The row goes last, so that a purge that is cut off is finished later.
    async fn purge(&self, session_id: SessionId) -> Result<()> {
        const SOME_ENTRIES: Sql = sql!(
            "DELETE FROM session_entries
             WHERE session_id = $1 AND seq IN (SELECT seq FROM session_entries WHERE session_id = $1 LIMIT 200)"
        );
        const ROW: Sql = sql!("DELETE FROM sessions WHERE session_id = $1 RETURNING credential_id");
        const TOKEN: Sql = sql!("DELETE FROM credentials WHERE credential_id = $1");
        const HEIR: Sql = sql!("SELECT min(session_id) FROM sessions WHERE root_id = $1 AND session_id <> $1");
        const DESCENDANTS: Sql = sql!("UPDATE sessions SET root_id = $2 WHERE root_id = $1 AND session_id <> $1");
        self.sandboxes.remove(session_id).await?;
        // A few at a time, so that others get to write.
        let tx = loop {
            let tx = self.core.db.begin().await?;
            if tx.execute(SOME_ENTRIES, params![session_id]).await? == 0 {
                break tx;
            }
            tx.commit().await?;
        };
        // The family goes on under its eldest, with its writers.
        if let Some(heir) = tx.one::<Option<SessionId>>(HEIR, params![session_id]).await? {
            writers::pass_on(&tx, session_id, heir).await?;
            tx.execute(DESCENDANTS, params![session_id, heir]).await?;
        }
        let credential_id: Option<CredentialId> = tx.optional(ROW, params![session_id]).await?;
        tx.execute(TOKEN, params![credential_id]).await?;
        for kind in [TURN, PURGE] {
            self.core.jobs.cancel(&tx, kind, session_id.as_str()).await?;
        }
        Ok(tx.commit().await?)
    }
}
