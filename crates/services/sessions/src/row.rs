//! A session's row: reading it, changing it under its lock, and showing it to callers.

use std::collections::BTreeMap;

use beeuni_api::{
    ApprovalId, ProjectId, SessionId, Timestamp, UserId,
    sessions::{Session, SessionState, SessionStatus, TurnState, WaitKind, Waiting, branch_name},
};
use beeuni_core::{Core, Result};
use beeuni_db::{Json, Query, Sql, Tx, params, sql};
use serde::{Deserialize, Serialize};

use crate::Sessions;

/// Selects [`Row`]s. One statement reads all of a row, so that no answer is seen as neither awaited nor acted on.
macro_rules! select_rows {
    ($condition:literal) => {
        beeuni_db::sql!(concat!(
            "SELECT session_id, project_id, owner_id, parent_id, root_id, agents, model, base_commit, title, phase,
                    halt, question, last_turn_error, last_seq, message_count, history_from, created_at, updated_at,
                    deleted_at, (SELECT email FROM users WHERE user_id = owner_id) AS owner,
                    (SELECT count(*) FROM queued_messages AS m WHERE m.session_id = sessions.session_id) AS queued,
                    (SELECT '{' || coalesce(string_agg('\"' || approval_id || '\":\"' || tool || '\"', ','), '') || '}'
                     FROM approvals AS a
                     WHERE a.session_id = sessions.session_id AND is_awaited AND status = 'pending') AS held_calls,
                    EXISTS (SELECT 1 FROM approvals AS a
                            WHERE a.session_id = sessions.session_id AND is_awaited AND status <> 'pending')
                    AS has_answers
             FROM sessions WHERE ",
            $condition
        ))
    };
}
pub(crate) use select_rows;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Phase {
    Idle,
    /// The turn's message is in the transcript, and its job has not begun.
    Queued,
    Running,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Halt {
    /// The queue goes on.
    Interrupt,
    /// The queue waits.
    Stop,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Question {
    pub text: String,
    pub choices: Vec<String>,
}

#[derive(Deserialize)]
pub(crate) struct Row {
    pub session_id: SessionId,
    pub project_id: ProjectId,
    pub owner_id: UserId,
    pub owner: String,
    pub parent_id: Option<SessionId>,
    pub root_id: SessionId,
    pub agents: Vec<String>,
    pub model: Option<String>,
    pub base_commit: String,
    pub queued: u32,
    /// The action of each call that waits for approval.
    pub held_calls: BTreeMap<ApprovalId, String>,
    /// Whether an approval has been answered that the session has yet to hear of.
    pub has_answers: bool,
    pub created_at: Timestamp,

    // What `Locked::save` writes.
    pub title: Option<String>,
    pub phase: Phase,
    pub halt: Option<Halt>,
    pub question: Option<Question>,
    pub last_turn_error: Option<String>,
    pub last_seq: i64,
    pub message_count: u64,
    pub history_from: i64,
    pub updated_at: Timestamp,
    pub deleted_at: Option<Timestamp>,
}

impl Row {
    pub async fn load(db: &impl Query, session_id: SessionId) -> Result<Self> {
        const LOAD: Sql = select_rows!("session_id = $1");
        Ok(db.optional(LOAD, params![session_id]).await?.ok_or_else(|| session_id.not_found())?)
    }

    /// Whether no turn runs, or is about to.
    pub fn is_at_rest(&self) -> bool {
        self.phase == Phase::Idle && !self.has_answers
    }

    pub fn title(&self) -> String {
        self.title.as_deref().unwrap_or("New session").into()
    }

    pub fn agent(&self) -> &str {
        self.agents.first().map_or("", String::as_str)
    }
}

/// A session that no other transaction can change. `row.updated_at` is the time of this change.
#[must_use]
pub(crate) struct Locked<'a> {
    pub core: &'a Core,
    pub tx: &'a Tx,
    pub row: Row,
}

impl<'a> Locked<'a> {
    pub async fn take(core: &'a Core, tx: &'a Tx, session_id: SessionId) -> Result<Self> {
        // The row's own lock, which a child also takes when it counts against its root.
        const LOCK: Sql = sql!("UPDATE sessions SET updated_at = updated_at WHERE session_id = $1");
        tx.execute(LOCK, params![session_id]).await?;
        let row = Row::load(tx, session_id).await?;
        Ok(Self { core, tx, row: Row { updated_at: core.clock.now(), ..row } })
    }

    /// For a caller whose access was checked before the lock was theirs.
    pub async fn take_undeleted(core: &'a Core, tx: &'a Tx, session_id: SessionId) -> Result<Self> {
        let session = Self::take(core, tx, session_id).await?;
        if session.row.deleted_at.is_some() { Err(session_id.not_found().into()) } else { Ok(session) }
    }

    pub async fn save(self) -> Result<Row> {
        const SAVE: Sql = sql!(
            "UPDATE sessions SET title = $2, phase = $3, halt = $4, question = $5, last_turn_error = $6, last_seq = $7,
                                 message_count = $8, history_from = $9, updated_at = $10, deleted_at = $11
             WHERE session_id = $1"
        );
        let Self { core, tx, row } = self;
        let values = params![
            row.session_id,
            row.title,
            row.phase,
            row.halt,
            row.question.as_ref().map(Json),
            row.last_turn_error,
            row.last_seq,
            row.message_count,
            row.history_from,
            row.updated_at,
            row.deleted_at,
        ];
        tx.execute(SAVE, values).await?;
        let (signals, session_id) = (core.signals.clone(), row.session_id);
        tx.on_commit(move || signals.notify(session_id.as_str()));
        Ok(row)
    }
}

impl Sessions {
    pub(crate) async fn row(&self, session_id: SessionId) -> Result<Row> {
        Row::load(&self.core.db.by_key(), session_id).await
    }

    fn url(&self, row: &Row) -> String {
        format!("{}/projects/{}/sessions/{}", self.core.public_url, row.project_id, row.session_id)
    }

    /// Whether the sandbox runs is not stored, since a crash would make it untrue.
    pub(crate) fn state(&self, row: &Row) -> SessionState {
        let is_running = !row.is_at_rest() || self.sandboxes.is_running(row.session_id);
        let failure = if is_running { None } else { self.sandboxes.failure(row.session_id) };
        let approvals = row.held_calls.iter().map(|(approval_id, tool)| Waiting {
            kind: WaitKind::Approval,
            approval_id: Some(*approval_id),
            text: format!("A call of {tool} needs a person's approval."),
            options: Vec::new(),
            url: approval_id.url(&self.core.public_url),
        });
        let question = row.question.iter().map(|Question { text, choices }| Waiting {
            kind: WaitKind::Question,
            approval_id: None,
            text: text.clone(),
            options: choices.clone(),
            url: self.url(row),
        });
        SessionState {
            status: match failure {
                Some(_) => SessionStatus::Failed,
                None if is_running => SessionStatus::Running,
                None => SessionStatus::Stopped,
            },
            turn: match row.phase {
                Phase::Idle if row.is_at_rest() => TurnState::Idle,
                Phase::Idle | Phase::Queued => TurnState::Queued,
                Phase::Running if self.live.is_booting(row.session_id) => TurnState::Booting,
                Phase::Running => TurnState::Running,
            },
            queued: row.queued,
            last_turn_error: failure.or_else(|| row.last_turn_error.clone()),
            waiting_for: question.chain(approvals).collect(),
        }
    }

    pub(crate) fn describe(&self, row: Row) -> Session {
        let SessionState { status, turn, last_turn_error, waiting_for, .. } = self.state(&row);
        Session {
            url: self.url(&row),
            title: row.title(),
            agent: row.agent().to_owned(),
            branch: branch_name(row.session_id),
            session_id: row.session_id,
            project_id: row.project_id,
            status,
            turn,
            model: row.model,
            owner: row.owner,
            owner_id: row.owner_id,
            parent_id: row.parent_id,
            base_commit: row.base_commit,
            last_turn_error,
            waiting_for,
            created_at: row.created_at,
            updated_at: row.updated_at,
            deleted_at: row.deleted_at,
        }
    }
}
