//! Change requests: branches that ask to be merged into the default one.
//!
//! ```text
//! closed ◄──► open ──► merged     An open one follows its branch. It is merged in the transaction that moves the
//!                                 default branch past its commit, whether a merge or a push does that.
//! ```

mod anchors;
mod comments;
mod details;
mod events;
mod follow;
mod merge;
mod open;
mod status;
mod text;

use std::sync::Arc;

use beeuni_api::{
    Problem, ProjectId, SessionId, Timestamp, UserId, can,
    changes::{Change, ChangeStatus, change_url},
};
use beeuni_core::{Caller, JobKind, Result, Routes};
use beeuni_db::{Query, Sql, params};
pub(crate) use events::Actor;
pub(crate) use follow::Landed;
pub(crate) use merge::Trial;
use serde::Deserialize;

use crate::Projects;

/// For sessions to work. The key is the session that has rows in `review_notes`.
pub const CHANGES_REQUESTED: JobKind = JobKind("change.changes_requested");

pub(crate) fn mount(routes: &mut Routes, projects: &Arc<Projects>) {
    open::mount(routes, projects);
    details::mount(routes, projects);
    events::mount(routes, projects);
    comments::mount(routes, projects);
    merge::mount(routes, projects);
    status::mount(routes, projects);
}

/// Selects the [`Row`]s of the project `$1`.
macro_rules! select_rows {
    ($condition:literal) => {
        beeuni_db::sql!(concat!(
            "SELECT project_id, number, title, description, status, changes_requested, branch, head_commit,
                    base_commit, merge_commit, session_id, author_id, via, settled_at, comment_count, created_at,
                    updated_at, (SELECT email FROM users WHERE user_id = c.author_id) AS author,
                    (SELECT email FROM users WHERE user_id = c.settled_by) AS settled_by,
                    (SELECT default_branch FROM projects AS p WHERE p.project_id = c.project_id) AS target_branch,
                    (SELECT owner_id FROM sessions AS s WHERE s.session_id = c.session_id AND deleted_at IS NULL)
                    AS session_owner_id
             FROM change_requests AS c WHERE project_id = $1",
            $condition
        ))
    };
}
use select_rows;

#[derive(Deserialize)]
struct Row {
    project_id: ProjectId,
    number: u32,
    title: String,
    description: String,
    status: ChangeStatus,
    changes_requested: bool,
    branch: String,
    target_branch: String,
    head_commit: String,
    base_commit: String,
    merge_commit: Option<String>,
    session_id: Option<SessionId>,
    /// Absent once the session is deleted.
    session_owner_id: Option<UserId>,
    author_id: UserId,
    author: String,
    via: Option<String>,
    settled_by: Option<String>,
    settled_at: Option<Timestamp>,
    comment_count: u32,
    created_at: Timestamp,
    updated_at: Timestamp,
}

impl Row {
    async fn load(db: &impl Query, project_id: ProjectId, number: u32) -> Result<Self> {
        const LOAD: Sql = select_rows!(" AND number = $2");
        let absent =
            || format!("This project has no change request #{number}. `beeuni cr ls --status all` lists them.");
        Ok(db.optional(LOAD, params![project_id, number]).await?.ok_or_else(|| Problem::not_found(absent()))?)
    }

    async fn open_on(db: &impl Query, project_id: ProjectId, branch: &str) -> Result<Option<Self>> {
        const OPEN: Sql = select_rows!(" AND branch = $2 AND status = 'open'");
        Ok(db.optional(OPEN, params![project_id, branch]).await?)
    }

    /// How the audit log names it.
    fn target(&self) -> String {
        format!("#{}", self.number)
    }

    fn require_open(&self) -> Result<(), Problem> {
        let Self { number, status, .. } = self;
        let next_step = match status {
            ChangeStatus::Open => return Ok(()),
            ChangeStatus::Merged => "Further work on its branch takes a new one: `beeuni cr open`.".into(),
            ChangeStatus::Closed => format!("`beeuni cr reopen {number}` opens it again."),
        };
        let by = self.settled_by.as_ref().map(|who| format!(" by {who}")).unwrap_or_default();
        Err(Problem::conflict(format!("#{number} was already {status}{by}. {next_step}")).with_code("not_open"))
    }
}

impl Projects {
    fn show_change(&self, caller: &Caller, row: Row) -> Change {
        let (public_url, project_id) = (&self.core.public_url, row.project_id);
        let own_session = row.session_id.filter(|_| row.session_owner_id == Some(caller.user_id));
        Change {
            project_id,
            number: row.number,
            title: row.title,
            description: row.description,
            status: row.status,
            changes_requested: row.changes_requested,
            branch: row.branch,
            target_branch: row.target_branch,
            commit: row.head_commit,
            session_id: row.session_id,
            session_url: own_session.map(|id| format!("{public_url}/projects/{project_id}/sessions/{id}")),
            author: row.author,
            via: row.via,
            comment_count: row.comment_count,
            merge_commit: row.merge_commit,
            settled_by: row.settled_by,
            settled_at: row.settled_at,
            created_at: row.created_at,
            updated_at: row.updated_at,
            url: change_url(public_url, project_id, row.number),
        }
    }

    async fn change(&self, caller: &Caller, project_id: ProjectId, number: u32) -> Result<Change> {
        Ok(self.show_change(caller, self.current_row(project_id, number).await?))
    }

    async fn may_move_main(&self, caller: &Arc<Caller>, project_id: ProjectId) -> bool {
        self.core.check::<can::MoveMain>(caller, project_id.as_str()).await.is_ok()
    }

    /// For a caller who may propose changes: its author and the managers, and of sessions only its own.
    async fn may_edit(&self, caller: &Arc<Caller>, row: &Row) -> bool {
        match caller.session_id {
            Some(own) => row.session_id == Some(own),
            None => row.author_id == caller.user_id || self.may_move_main(caller, row.project_id).await,
        }
    }
}
