//! Change requests: a branch that asks to be merged into the default one, with its review.

use serde::{Deserialize, Deserializer, de::Error as _};

use crate::{
    Problem, ProjectId, SessionId, Timestamp, can,
    diff::Side,
    excerpt,
    operation::{operation, types},
    words,
};

operation! {
    /// Open a change request (pull request) from a pushed branch to the default one. If the branch has an open one,
    /// that is returned. Push a session's work first, with `POST /v1/sessions/{sessionId}/push`.
    OpenChange: POST "/v1/projects/{projectId}/changes",
    input: {
        project_id: ProjectId,
        /// For a session that calls, its own by default.
        branch: Option<String>,
        /// One line of up to 200 characters. By default, the subject of the branch's last commit.
        title: Option<String>,
        /// Markdown, up to 20,000 characters.
        description: Option<String>,
    },
    output: OpenedChange,
    requires: can::ProposeChanges,
    credentials: Any,
    audit: "change.open",

    /// List a project's change requests (pull requests), newest first.
    ListChanges: GET "/v1/projects/{projectId}/changes",
    input: {
        project_id: ProjectId,
        /// Without it, all of them.
        status: Option<ChangeStatus>,
        /// Only those from this branch.
        branch: Option<String>,
        /// 50 by default, 200 at most.
        limit: Option<u32>,
        /// The `next_cursor` of the page before.
        cursor: Option<u32>,
    },
    output: ChangePage,
    requires: can::ReadProject,
    credentials: Any,
    audit: "change.list",

    /// Get a change request with its commits and merge preview: conflicts, and whether the caller can merge it.
    GetChange: GET "/v1/projects/{projectId}/changes/{number}",
    input: {
        project_id: ProjectId,
        #[serde(deserialize_with = "number")]
        number: u32,
        /// With `true`, its present commit is not noted as the one that the caller has reviewed.
        peek: Option<bool>,
    },
    output: ChangeDetails,
    requires: can::ReadProject,
    credentials: Any,
    audit: "change.get",

    /// Edit a change request's title or description, as its author or a manager.
    UpdateChange: PATCH "/v1/projects/{projectId}/changes/{number}",
    input: {
        project_id: ProjectId,
        #[serde(deserialize_with = "number")]
        number: u32,
        title: Option<String>,
        description: Option<String>,
    },
    output: Change,
    requires: can::ProposeChanges,
    credentials: Any,
    audit: "change.update",

    /// List a change request's comments and history, oldest first.
    ListChangeEvents: GET "/v1/projects/{projectId}/changes/{number}/events",
    input: {
        project_id: ProjectId,
        #[serde(deserialize_with = "number")]
        number: u32,
        /// 200 by default, 500 at most.
        limit: Option<u32>,
        /// The `next_cursor` of the page before.
        cursor: Option<i64>,
    },
    output: ChangeEventPage,
    requires: can::ReadProject,
    credentials: Any,
    audit: "change.events",

    /// Comment on a change request, or on one line of its diff. It wakes no session.
    CommentOnChange: POST "/v1/projects/{projectId}/changes/{number}/comments",
    input: {
        project_id: ProjectId,
        #[serde(deserialize_with = "number")]
        number: u32,
        /// Markdown, up to 20,000 characters.
        text: String,
        /// With `line`, the file that it is about.
        path: Option<String>,
        /// From 1.
        line: Option<u32>,
        /// `new` by default.
        side: Option<Side>,
        /// The change request's commit in whose diff the line was seen. By default, the present one.
        commit: Option<String>,
    },
    output: ChangeEvent,
    requires: can::ProposeChanges,
    credentials: Any,
    audit: "change.comment",

    /// Request changes on a change request. Its session wakes with the note, and the caller's comments since their
    /// last request.
    RequestChanges: POST "/v1/projects/{projectId}/changes/{number}/request-changes",
    input: {
        project_id: ProjectId,
        #[serde(deserialize_with = "number")]
        number: u32,
        /// What to change. It can be left out where there are such comments.
        note: Option<String>,
    },
    output: RequestedChanges,
    requires: can::ProposeChanges,
    credentials: NotSessions,
    audit: "change.request_changes",

    /// Merge a change request into the default branch. With conflicts, or if its branch has moved since the review,
    /// nothing changes.
    MergeChange: POST "/v1/projects/{projectId}/changes/{number}/merge",
    input: {
        project_id: ProjectId,
        #[serde(deserialize_with = "number")]
        number: u32,
        /// The commit that was reviewed. By default the one that the caller last saw, or else the present one.
        commit: Option<String>,
    },
    output: Change,
    requires: can::MoveMain,
    credentials: NotSessions,
    audit: "change.merge",

    /// Close (reject) a change request without merging it, as its author or a manager. Its branch stays.
    CloseChange: POST "/v1/projects/{projectId}/changes/{number}/close",
    input: {
        project_id: ProjectId,
        #[serde(deserialize_with = "number")]
        number: u32,
        /// Why.
        note: Option<String>,
    },
    output: Change,
    requires: can::ProposeChanges,
    credentials: Any,
    audit: "change.close",

    /// Reopen a closed change request, as its author or a manager.
    ReopenChange: POST "/v1/projects/{projectId}/changes/{number}/reopen",
    input: {
        project_id: ProjectId,
        #[serde(deserialize_with = "number")]
        number: u32,
    },
    output: Change,
    requires: can::ProposeChanges,
    credentials: Any,
    audit: "change.reopen",

    /// Commit what is uncommitted in a session's sandbox, and push its branch. Ignored files and `.env` files stay out.
    PushSession: POST "/v1/sessions/{sessionId}/push",
    input: {
        session_id: SessionId,
        /// For the commit, if one is made. By default, the session's title.
        message: Option<String>,
    },
    output: PushedSession,
    requires: can::UseSandbox,
    credentials: Any,
    audit: "session.push",
}

/// Reads `3` or `#3`.
pub fn parse_number(text: &str) -> Result<u32, Problem> {
    text.trim().trim_start_matches('#').parse().map_err(|_| {
        Problem::invalid_input(format!(
            "{} is not a change request's number. `beeuni cr ls` lists them.",
            excerpt(text)
        ))
    })
}

/// A path gives it as text.
fn number<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u32, D::Error> {
    parse_number(&crate::input::plain(serde_json::Value::deserialize(deserializer)?)).map_err(D::Error::custom)
}

/// A change request's page in the web app.
pub fn change_url(public_url: &str, project_id: ProjectId, number: u32) -> String {
    format!("{public_url}/projects/{project_id}/changes/{number}")
}

words! {
    ChangeStatus { Open = "open", Merged = "merged", Closed = "closed" }
}

words! {
    ChangeEventKind {
        Comment = "comment",
        ChangesRequested = "changes_requested",
        Pushed = "pushed",
        ForcePushed = "force_pushed",
        /// It closes the change request.
        BranchDeleted = "branch_deleted",
        Merged = "merged",
        Closed = "closed",
        Reopened = "reopened",
    }
}

types! {
    Change {
        project_id: ProjectId,
        /// From 1 in each project.
        number: u32,
        title: String,
        description: String,
        status: ChangeStatus,
        /// Whether changes were asked for, and the branch has not moved since.
        changes_requested: bool,
        branch: String,
        /// The default branch.
        target_branch: String,
        /// Where the branch stands, or stood when this was merged or closed.
        commit: String,
        /// The session whose branch it is.
        session_id: Option<SessionId>,
        /// That session's page, for a caller who may read it.
        session_url: Option<String>,
        /// The email of the person who opened it, or for whom it was opened.
        author: String,
        /// What opened it for them, such as an app or their agent.
        via: Option<String>,
        comment_count: u32,
        /// Where the merge took the default branch.
        merge_commit: Option<String>,
        /// Who merged or closed it.
        settled_by: Option<String>,
        settled_at: Option<Timestamp>,
        created_at: Timestamp,
        updated_at: Timestamp,
        /// Its page in the web app.
        url: String,
    }
    OpenedChange {
        #[serde(flatten)]
        change: Change,
        /// False if the branch had an open one already.
        is_new: bool,
    }
    ChangePage { changes: Vec<Change>, next_cursor: Option<u32>, counts: ChangeCounts }
    /// Of the whole project.
    ChangeCounts { open: u32, merged: u32, closed: u32 }

    ChangeDetails {
        #[serde(flatten)]
        change: Change,
        /// Where the branch left the default one. Its diff runs from here to `commit`.
        base_commit: String,
        /// The newest 250, oldest first.
        commits: Vec<ChangeCommit>,
        commit_count: u32,
        /// While it is open.
        merge_preview: Option<MergePreview>,
        /// Whether the caller can comment, and request changes.
        can_comment: bool,
        /// Whether the caller can edit, close and reopen it.
        can_edit: bool,
    }
    ChangeCommit { commit: String, subject: String, author: String, committed_at: Timestamp }

    /// What a merge would come to now.
    MergePreview {
        /// Whether it has no conflicts, and its result is valid.
        mergeable: bool,
        /// The paths that conflict.
        conflicts: Vec<String>,
        /// Why it cannot be merged apart from conflicts, such as that `beeuni.yaml` would be invalid.
        fault: Option<String>,
        /// Whether it changes the policy or what that names, so that no app or MCP client can merge it.
        needs_a_person: bool,
        /// Whether it is mergeable, and the caller may merge it.
        can_merge: bool,
    }

    ChangeEvent {
        /// Rises within a change request.
        event_id: i64,
        kind: ChangeEventKind,
        /// An email.
        author: Option<String>,
        /// What acted for them.
        via: Option<String>,
        /// Markdown. It may be empty.
        text: String,
        /// Where the branch stood afterwards. For a merge, where the default branch did.
        commit: String,
        /// For a comment on a line.
        anchor: Option<Anchor>,
        created_at: Timestamp,
    }
    Anchor {
        path: String,
        side: Side,
        /// In the diff of the event's `commit`.
        line: u32,
        /// What the line said, up to 500 characters.
        line_text: String,
        /// Its number in the present diff. Absent if the line has changed since.
        current_line: Option<u32>,
    }
    ChangeEventPage { events: Vec<ChangeEvent>, next_cursor: Option<i64> }

    RequestedChanges {
        #[serde(flatten)]
        change: Change,
        /// False where the branch has no session, or that is deleted.
        wakes_session: bool,
    }

    PushedSession {
        branch: String,
        /// Where the branch now stands.
        commit: String,
        /// Whether there was uncommitted work, for which a commit was made.
        committed: bool,
        /// The `.env` files that were left out.
        left_out: Vec<String>,
    }

    /// What became of an edit through the API. With neither field, it changed nothing.
    #[derive(Default)]
    Edited {
        /// The commit, if it has landed on the default branch.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        commit: Option<String>,
        /// Where the caller may not land it: it takes effect once a manager merges this.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        change_request: Option<Proposal>,
    }
    Proposal {
        number: u32,
        url: String,
        /// Why the edit has not landed, and what happens next.
        detail: String,
    }
}
