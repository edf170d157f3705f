//! Ends an approval when its time is up, and removes it a month later.

use std::sync::Arc;

use beeuni_api::{SessionId, Timestamp};
use beeuni_core::{Job, JobKind, Result};
use beeuni_db::{Query, Sql, params, sql};

use super::KEPT_FOR;
use crate::Connectors;

/// The key is an approval's id. No rule rests on this job being on time: each looks at `expires_at` itself.
pub(super) const LAPSE: JobKind = JobKind("approval.lapse");

pub(super) fn mount(connectors: &Arc<Connectors>) {
    connectors.core.jobs.work(LAPSE, 1, connectors, lapse);
}

async fn lapse(service: Arc<Connectors>, job: Job) -> Result<()> {
    const REMOVE: Sql = sql!("DELETE FROM approvals WHERE approval_id = $1 AND expires_at <= $2");
    // Nobody wakes a session to say that nobody answered: it would only ask again, day after day.
    const END: Sql = sql!(
        "UPDATE approvals SET args = NULL, result = NULL, is_awaited = (is_awaited AND status <> 'pending'),
                              status = CASE WHEN status IN ('pending', 'approved') THEN 'expired' ELSE status END
         WHERE approval_id = $1 AND expires_at <= $2"
    );
    const LEFT: Sql = sql!("SELECT expires_at, session_id FROM approvals WHERE approval_id = $1");
    let (core, now) = (&service.core, service.core.clock.now());
    let tx = core.db.begin().await?;
    tx.execute(REMOVE, params![job.key, now - KEPT_FOR]).await?;
    tx.execute(END, params![job.key, now]).await?;
    let left: Option<(Timestamp, Option<SessionId>)> = tx.optional(LEFT, params![job.key]).await?;
    if let Some((expires_at, _)) = left {
        let next = if expires_at > now { expires_at } else { expires_at + KEPT_FOR };
        core.jobs.schedule(&tx, LAPSE, &job.key, next).await?;
    }
    tx.commit().await?;
    service.tell_watchers(left.and_then(|(_, session_id)| session_id));
    Ok(())
}

impl Connectors {
    /// A session's state shows its approvals, so those who follow it look again.
    pub(super) fn tell_watchers(&self, session_id: Option<SessionId>) {
        session_id.inspect(|session_id| self.core.signals.notify(session_id.as_str()));
    }
}
