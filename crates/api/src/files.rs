//! The files of a project's repository, and the pages in which any file or listing is read.

mod image;
mod listing;
mod pager;

pub use listing::{EntryKind, FileEntry, FileListing};
pub use pager::{FileContent, Pager, Position, TextPage, Window};

use crate::{
    Download, ProjectId, Timestamp, can,
    changes::Edited,
    operation::{operation, types},
};

/// About how much text a page holds.
pub const PAGE_CHARS: usize = 50_000;

operation! {
    /// Read a page of a text file, or an image, from a project's git repository.
    ReadRepositoryFile: GET "/v1/projects/{projectId}/files/content",
    input: {
        project_id: ProjectId,
        path: String,
        /// A branch, tag or commit. Without it, the default branch.
        r#ref: Option<String>,
        /// Lines to skip.
        offset: Option<u64>,
        /// The most lines to return.
        limit: Option<u64>,
        /// Characters to skip in the first line.
        column: Option<u64>,
    },
    output: FileContent,
    requires: can::ReadProject,
    credentials: Any,
    audit: "repository.read",

    /// Add or edit a text file in a project's git repository, as a commit to the default branch or a change request.
    WriteRepositoryFile: PUT "/v1/projects/{projectId}/files/content",
    input: {
        project_id: ProjectId,
        path: String,
        content: String,
        /// That of the file which it replaces, from `files/entry`. Without it, the file must be new.
        version: Option<String>,
        /// For the commit.
        message: Option<String>,
        /// With `true`, open a change request even if the caller could commit.
        propose: Option<bool>,
    },
    output: Edited,
    requires: can::ProposeChanges,
    credentials: Any,
    audit: "repository.write",

    /// Delete a file from a project's git repository, as a commit to the default branch or a change request.
    DeleteRepositoryFile: DELETE "/v1/projects/{projectId}/files/content",
    input: {
        project_id: ProjectId,
        path: String,
        /// The file's, from `files/entry`.
        version: String,
        /// For the commit.
        message: Option<String>,
        /// With `true`, open a change request even if the caller could commit.
        propose: Option<bool>,
    },
    output: Edited,
    requires: can::ProposeChanges,
    credentials: Any,
    audit: "repository.delete",

    /// Download a file's bytes, whole, from a project's git repository.
    DownloadRepositoryFile: GET "/v1/projects/{projectId}/files/download",
    input: {
        project_id: ProjectId,
        path: String,
        /// A branch, tag or commit. Without it, the default branch.
        r#ref: Option<String>,
    },
    output: Download,
    requires: can::ReadProject,
    credentials: Any,
    audit: "repository.download",

    /// List all files under a path in a project's git repository.
    ListRepositoryFiles: GET "/v1/projects/{projectId}/files",
    input: {
        project_id: ProjectId,
        /// Without it, the whole repository.
        path: Option<String>,
        /// A branch, tag or commit. Without it, the default branch.
        r#ref: Option<String>,
        /// Entries to skip.
        offset: Option<u64>,
    },
    output: FileListing,
    requires: can::ReadProject,
    credentials: Any,
    audit: "repository.list",

    /// List a project's git branches: the default one, and then the rest by name.
    ListBranches: GET "/v1/projects/{projectId}/branches",
    input: {
        project_id: ProjectId,
        /// Only those whose names hold this.
        query: Option<String>,
        /// With `true`, count how far each is `ahead` of the default branch and `behind` it.
        compare: Option<bool>,
        /// 200 by default, 1000 at most.
        limit: Option<u32>,
        cursor: Option<String>,
    },
    output: BranchList,
    requires: can::ReadProject,
    credentials: Any,
    audit: "branch.list",
}

types! {
    Branch {
        name: String,
        is_default: bool,
        commit: String,
        /// The first line of the commit's message.
        subject: String,
        committed_at: Timestamp,
        /// With `compare`: its commits that the default branch lacks, and the other way round.
        #[serde(skip_serializing_if = "Option::is_none")]
        ahead: Option<u64>,
        #[serde(skip_serializing_if = "Option::is_none")]
        behind: Option<u64>,
    }
    BranchList { branches: Vec<Branch>, next_cursor: Option<String> }
}
