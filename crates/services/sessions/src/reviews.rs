//! A reviewer's request for changes joins the session's queue, once.

use std::sync::Arc;

use beeuni_api::{SessionId, UserId};
use beeuni_core::{Job, Result};
use beeuni_db::{Query, Sql, params, sql};
use beeuni_projects::CHANGES_REQUESTED;

use crate::{Sessions, caps, entries::Record, row::Locked};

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
            if reviewer_id != session.row.owner_id {
                session.admit_second_writer().await?;
            }
            session.enqueue(&text).await?;
        }
        caps::attend(&tx, session.save().await?.root_id).await?;
    }
    Ok(tx.commit().await?)
}

impl Locked<'_> {
    /// What it is told can reach its whole family, so none of them acts with the owner's accounts again.
    async fn admit_second_writer(&mut self) -> Result<()> {
        const MARK: Sql =
            sql!("UPDATE sessions SET has_second_writer = TRUE WHERE root_id = $1 AND NOT has_second_writer");
        if self.tx.execute(MARK, params![self.row.root_id]).await? == 0 {
            return Ok(());
        }
        let note = "A reviewer has written to this session, so it no longer uses its owner's own connector accounts.";
        self.append(&Record::Note(note.into())).await
    }
}
