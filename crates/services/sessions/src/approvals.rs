//! A session goes on by itself once a person has answered a connector call that was held for it.
//!
//! It hears of an answer between two turns. One that repeats the call before then has seen the answer for itself.

use std::sync::Arc;

use beeuni_api::{ApprovalId, SessionId, review::ReviewStatus, turn::Entry};
use beeuni_core::{APPROVAL_ANSWERED, Job, Result};
use beeuni_db::{Query, Sql, params, sql};
use serde::Deserialize;

use crate::{
    Sessions,
    entries::{Backwards, Record},
    row::{Locked, Phase},
};

pub(crate) fn mount(sessions: &Arc<Sessions>) {
    sessions.core.jobs.work(APPROVAL_ANSWERED, 4, sessions, wake);
}

async fn wake(sessions: Arc<Sessions>, job: Job) -> Result<()> {
    const EXISTS: Sql = sql!("SELECT EXISTS (SELECT 1 FROM sessions WHERE session_id = $1)");
    let session_id: SessionId = job.key.parse()?;
    let tx = sessions.core.db.begin().await?;
    if !tx.one::<bool>(EXISTS, params![session_id]).await? {
        return Ok(());
    }
    let mut session = Locked::take(&sessions.core, &tx, session_id).await?;
    if session.row.phase == Phase::Idle && session.hear_answers().await? && session.row.deleted_at.is_none() {
        session.begin_turn().await?;
    }
    session.save().await?;
    Ok(tx.commit().await?)
}

#[derive(Deserialize)]
struct Answer {
    approval_id: ApprovalId,
    tool: String,
    status: ReviewStatus,
    answered_by: String,
    note: Option<String>,
}

impl Answer {
    fn for_the_agent(&self) -> String {
        let Self { approval_id, tool, status, answered_by, note } = self;
        let note = note.as_ref().map(|note| format!("\nTheir note: {note}")).unwrap_or_default();
        match status {
            ReviewStatus::Denied => format!(
                "{answered_by} denied the call of `{tool}` ({approval_id}). It did not run. Do not repeat it, or \
                 reach its effect in another way.{note}"
            ),
            ReviewStatus::Expired => format!(
                "{answered_by} approved the call of `{tool}` ({approval_id}), but it was not repeated in time, and \
                 did not run. Repeating it now asks for approval again.{note}"
            ),
            _ => format!(
                "{answered_by} approved the call of `{tool}` ({approval_id}). It has not run yet: to run it, repeat \
                 it now with exactly the same arguments and account.{note}"
            ),
        }
    }
}

impl Locked<'_> {
    /// Writes the answers that have come into the transcript, and says whether the agent has any to act on.
    pub async fn hear_answers(&mut self) -> Result<bool> {
        const HEAR: Sql = sql!(
            "UPDATE approvals SET is_awaited = FALSE WHERE session_id = $1 AND is_awaited AND status <> 'pending'
             RETURNING approval_id, tool, status, note,
                       (SELECT email FROM users WHERE users.user_id = answered_by) AS answered_by"
        );
        if !std::mem::take(&mut self.row.has_answers) {
            return Ok(false);
        }
        let answers: Vec<Answer> = self.tx.all(HEAR, params![self.row.session_id]).await?;
        if answers.is_empty() || !self.has_agent_spoken().await? {
            return Ok(false);
        }
        let text = answers.iter().map(Answer::for_the_agent).collect::<Vec<_>>().join("\n\n");
        self.append(&Record::Entry(Entry::Notice { text })).await?;
        Ok(true)
    }

    /// Where it has not, a client drives the sandbox itself, and repeats its own calls.
    async fn has_agent_spoken(&self) -> Result<bool> {
        let mut earlier = Backwards::from(self.row.session_id, self.row.last_seq);
        while let Some(stored) = earlier.next(self.tx).await? {
            if matches!(stored.record.0, Record::Entry(Entry::Assistant(_))) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
