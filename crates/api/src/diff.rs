//! What changed between two commits of a repository, or in a session's sandbox.

mod lines;
mod pieces;

pub use lines::{Hunk, Line, LineKind};
pub use pieces::{Piece, PieceKind, revealed, shown_name};

use crate::{
    Download, ProjectId, SessionId,
    access::words,
    can,
    operation::{operation, types},
};

/// A page ends once it has this many files, this much text, or as many lines as one file may have.
pub const PAGE_FILES: usize = 300;
pub const PAGE_BYTES: usize = 1 << 20;
/// The most text, and lines, that one file shows among others. Asked for by its `path`, it can have 4 times as much.
pub const FILE_BYTES: usize = 1 << 20;
pub const FILE_LINES: usize = 15_000;
/// As `context`, this gives the whole of each file.
pub const WHOLE_FILE: u32 = 1_000_000;

operation! {
    /// Compare two branches, tags or commits of a project's git repository: the diff, a page of files at a time.
    DiffRepository: GET "/v1/projects/{projectId}/diff",
    input: {
        project_id: ProjectId,
        /// The branch, tag or commit whose changes are shown. Without it, the default branch.
        head: Option<String>,
        /// The changes are those since `head` left this one. Without it, the default branch or, where that already
        /// holds `head`, the commit before `head`.
        base: Option<String>,
        /// With `true`, compare with `base` as it is, and not as it was when `head` left it.
        direct: Option<bool>,
        /// Only this file or folder.
        path: Option<String>,
        /// With `path`, where that file was before it was renamed.
        old_path: Option<String>,
        /// Unchanged lines around each change: 3 by default.
        context: Option<u32>,
        ignore_whitespace: Option<bool>,
        /// Files to skip: the `next_offset` of the page before.
        offset: Option<u64>,
    },
    output: Diff,
    requires: can::ReadProject,
    credentials: Any,
    audit: "repository.diff",

    /// Download the difference between two branches, tags or commits, whole, as a patch that `git apply` takes.
    DownloadRepositoryPatch: GET "/v1/projects/{projectId}/patch",
    input: {
        project_id: ProjectId,
        /// As for a diff.
        head: Option<String>,
        base: Option<String>,
        direct: Option<bool>,
        path: Option<String>,
    },
    output: Download,
    requires: can::ReadProject,
    credentials: Any,
    audit: "repository.patch",

    /// Show what a session has changed since it left the default branch: the diff of its sandbox, with uncommitted and
    /// untracked files, a page of files at a time.
    DiffSession: GET "/v1/sessions/{sessionId}/diff",
    input: {
        session_id: SessionId,
        /// Only this file or folder.
        path: Option<String>,
        /// With `path`, where that file was before it was renamed.
        old_path: Option<String>,
        /// Unchanged lines around each change: 3 by default.
        context: Option<u32>,
        ignore_whitespace: Option<bool>,
        /// Files to skip: the `next_offset` of the page before.
        offset: Option<u64>,
    },
    output: Diff,
    requires: can::UseSandbox,
    credentials: Any,
    audit: "sandbox.diff",

    /// Download all that a session has changed, as a patch that `git apply` takes.
    DownloadSessionPatch: GET "/v1/sessions/{sessionId}/patch",
    input: {
        session_id: SessionId,
        /// Only this file or folder.
        path: Option<String>,
    },
    output: Download,
    requires: can::UseSandbox,
    credentials: Any,
    audit: "sandbox.patch",
}

words! {
    FileStatus { Added = "added", Modified = "modified", Renamed = "renamed", Deleted = "deleted" }
}

words! {
    /// Why a file's lines are not shown.
    Omission { Binary = "binary", TooLarge = "too_large" }
}

words! {
    /// The file before the change, or after it.
    Side { Old = "old", New = "new" }
}

types! {
    #[derive(Default)]
    Diff {
        /// The commit that it starts from. A first commit has none.
        base: Option<String>,
        /// The commit that it leads to. A sandbox's files have none.
        head: Option<String>,
        /// The three counts are of all pages.
        changed_files: u64,
        additions: u64,
        deletions: u64,
        files: Vec<FileDiff>,
        /// The `offset` of the next page, if there is one.
        next_offset: Option<u64>,
    }

    FileDiff {
        path: String,
        /// Where it was, if it was renamed.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        old_path: Option<String>,
        status: FileStatus,
        /// Git's modes: `100644` for a file, `100755` if executable, `120000` a symbolic link, `160000` a submodule.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        old_mode: Option<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        new_mode: Option<String>,
        additions: u64,
        deletions: u64,
        /// Its hunks as a unified diff, from the first `@@`.
        patch: String,
        /// Why `patch` is empty, if its content did change.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        omitted: Option<Omission>,
    }
}

/// Which part of a diff is wanted, and how: the inputs that every operation with a [`Diff`] has.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    pub path: Option<String>,
    pub old_path: Option<String>,
    pub context: Option<u32>,
    pub ignore_whitespace: Option<bool>,
    pub offset: Option<u64>,
}

/// What is compared, for a client that shows any kind of diff.
#[derive(Clone, Debug)]
pub enum Compared {
    Commits { project_id: ProjectId, base: Option<String>, head: Option<String>, direct: Option<bool> },
    Sandbox(SessionId),
}

impl Compared {
    /// What `head` changed since it left `base`.
    pub fn commits(project_id: ProjectId, base: Option<&str>, head: &str) -> Self {
        Self::Commits { project_id, base: base.map(Into::into), head: Some(head.into()), direct: None }
    }

    pub async fn diff(&self, client: &crate::Client, selection: Selection) -> Result<Diff, crate::Problem> {
        let Selection { path, old_path, context, ignore_whitespace, offset } = selection;
        match self.clone() {
            Self::Commits { project_id, base, head, direct } => {
                let asked = DiffRepository {
                    project_id,
                    base,
                    head,
                    direct,
                    path,
                    old_path,
                    context,
                    ignore_whitespace,
                    offset,
                };
                client.call(asked).await
            }
            Self::Sandbox(session_id) => {
                client.call(DiffSession { session_id, path, old_path, context, ignore_whitespace, offset }).await
            }
        }
    }

    pub async fn patch(&self, client: &crate::Client, path: Option<String>) -> Result<Download, crate::Problem> {
        match self.clone() {
            Self::Commits { project_id, base, head, direct } => {
                client.call(DownloadRepositoryPatch { project_id, base, head, direct, path }).await
            }
            Self::Sandbox(session_id) => client.call(DownloadSessionPatch { session_id, path }).await,
        }
    }
}

impl FileDiff {
    /// What its lines cannot tell, such as "made executable".
    pub fn remark(&self) -> Option<&'static str> {
        let kind = |mode: &Option<String>| match mode.as_deref()? {
            "120000" => Some("symbolic link"),
            "160000" => Some("submodule"),
            "100755" => Some("executable"),
            _ => Some("file"),
        };
        match (kind(&self.old_mode), kind(&self.new_mode)) {
            (Some("file"), Some("executable")) => Some("made executable"),
            (Some("executable"), Some("file")) => Some("no longer executable"),
            (Some("symbolic link"), Some("file" | "executable")) => Some("was a symbolic link"),
            (Some("submodule"), Some("file" | "executable")) => Some("was a submodule"),
            (old, None) => old.filter(|kind| !matches!(*kind, "file" | "executable")),
            (Some("executable"), Some("executable")) | (_, Some("file")) => None,
            (_, new) => new,
        }
    }
}
