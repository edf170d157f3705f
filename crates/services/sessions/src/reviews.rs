//! A reviewer's request for changes joins the session's queue, once.

use std::sync::Arc;

use beeuni_api::{SessionId, UserId};
use beeuni_core::{Job, Result};
use beeuni_db::{Query, Sql, params, sql};
use beeuni_projects::CHANGES_REQUESTED;

use crate::{Sessions, caps, row::Locked};

pub(crate) fn mount(sessions: &Arc<Sessions>) {
    sessions.core.jobs.work(CHANGES_REQUESTED, 4, sessions, deliver);
}

async fn deliver(sessions: Arc<Sessions>, job: Job) -> Result<()> {
    const TAKE: Sql = sql!("DELETE FROM review_notes WHERE session_id = $1 RETURNING position, reviewer_id, text");
    let session_id: SessionId = job.key.parse()?;
    let tx = sessions.core.db.begin().await?;
    let mut notes: Vec<(i64, UserId, String)> = tx.all(TAKE, params![session_id]).await?;
    if notes.is_empty() {
        return Ok(());
    }
    notes.sort();
    let mut session = Locked::take(&sessions.core, &tx, session_id).await?;
    if session.row.deleted_at.is_none() {
        for (_, reviewer_id, text) in notes {
            session.enqueue(Some(reviewer_id), &text).await?;
        }
        caps::attend(&tx, session.save().await?.root_id).await?;
    }
    Ok(tx.commit().await?)
}
