//! The commits of a project's repository.

use crate::{
    ProjectId, Timestamp, can,
    operation::{operation, types},
};

operation! {
    /// List the git history of a branch, a file or a folder: its commits, the newest first.
    ListCommits: GET "/v1/projects/{projectId}/commits",
    input: {
        project_id: ProjectId,
        /// A branch, tag or commit. Without it, the default branch.
        r#ref: Option<String>,
        /// Leave out the commits that this branch, tag or commit has.
        not_in: Option<String>,
        /// Only commits that changed this file or folder.
        path: Option<String>,
        /// 50 by default, 500 at most.
        limit: Option<u32>,
        cursor: Option<String>,
    },
    output: CommitList,
    requires: can::ReadProject,
    credentials: Any,
    audit: "commit.list",

    /// Get one git commit, with its whole message.
    GetCommit: GET "/v1/projects/{projectId}/commits/{commit}",
    input: {
        project_id: ProjectId,
        /// Its id, or a branch or tag.
        commit: String,
    },
    output: Commit,
    requires: can::ReadProject,
    credentials: Any,
    audit: "commit.get",
}

types! {
    Commit {
        commit: String,
        parents: Vec<String>,
        /// The first line of its message.
        subject: String,
        /// The rest of the message, which a list leaves out.
        #[serde(default, skip_serializing_if = "String::is_empty")]
        body: String,
        /// As the commit says. Git lets anyone give any name.
        author_name: String,
        author_email: String,
        committed_at: Timestamp,
    }
    CommitList { commits: Vec<Commit>, next_cursor: Option<String> }
}

/// The start of a commit's id, as people read it.
pub fn short(commit: &str) -> &str {
    commit.get(..7).unwrap_or(commit)
}
