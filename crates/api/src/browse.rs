//! Finding one's way in a project's repository: a folder at a time, by search, or as an archive.

use crate::{
    Download, ProjectId,
    access::words,
    can,
    files::{EntryKind, FileEntry},
    operation::{operation, types},
};

operation! {
    /// Show what is at a path in a project's git repository: a file's size and version, or one folder's entries.
    BrowseRepository: GET "/v1/projects/{projectId}/files/entry",
    input: {
        project_id: ProjectId,
        /// Without it, the top folder.
        path: Option<String>,
        /// A branch, tag or commit. Without it, the default branch.
        r#ref: Option<String>,
        /// Entries to skip.
        offset: Option<u64>,
    },
    output: RepositoryEntry,
    requires: can::ReadProject,
    credentials: Any,
    audit: "repository.browse",

    /// Search the text and the names of the files in a project's git repository, as grep does.
    SearchRepository: GET "/v1/projects/{projectId}/files/search",
    input: {
        project_id: ProjectId,
        query: String,
        /// Only under this folder.
        path: Option<String>,
        /// A branch, tag or commit. Without it, the default branch.
        r#ref: Option<String>,
        /// With `true`, the query is a regular expression.
        regex: Option<bool>,
        case_sensitive: Option<bool>,
        /// Matching lines: 100 by default, 1000 at most.
        limit: Option<u32>,
        cursor: Option<String>,
    },
    output: Findings,
    requires: can::ReadProject,
    credentials: Any,
    audit: "repository.search",

    /// Download a project's git repository, or one folder of it, as a zip or tar archive.
    DownloadRepositoryArchive: GET "/v1/projects/{projectId}/files/archive",
    input: {
        project_id: ProjectId,
        /// Without it, the whole repository.
        path: Option<String>,
        /// A branch, tag or commit. Without it, the default branch.
        r#ref: Option<String>,
        /// `zip` by default.
        format: Option<ArchiveFormat>,
    },
    output: Download,
    requires: can::ReadProject,
    credentials: Any,
    audit: "repository.archive",
}

words! {
    ArchiveFormat { Zip = "zip", TarGz = "tar.gz", Tar = "tar" }
}

types! {
    RepositoryEntry {
        /// The commit that `ref` names.
        commit: String,
        /// Where `path` leads, once links are followed.
        path: String,
        kind: EntryKind,
        /// Git's id of its content. For a submodule, the commit that it points to.
        version: String,
        /// A file's bytes, or a folder's entries.
        size: u64,
        /// A page of a folder: the folders in it, and then the files, by name.
        entries: Vec<FileEntry>,
        /// The `offset` of the next page, if there is one.
        next_offset: Option<u64>,
        /// The path of the folder's README.
        readme: Option<String>,
    }

    Findings {
        /// The first files whose paths match. Only the first page has them.
        paths: Vec<String>,
        /// How many paths match in all.
        matching_paths: u64,
        lines: Vec<FoundLine>,
        /// Where to go on, if some files have not been searched yet.
        next_cursor: Option<String>,
    }

    FoundLine {
        path: String,
        /// From 1.
        line: u64,
        /// The line or, of a long one, the part around its first match.
        text: String,
        /// Where that match starts and ends in `text`, in bytes of UTF-8.
        start: usize,
        end: usize,
    }
}

impl FoundLine {
    /// The text before the match, the match, and the text after it.
    pub fn parts(&self) -> [&str; 3] {
        [0..self.start, self.start..self.end, self.end..self.text.len()]
            .map(|part| self.text.get(part).unwrap_or_default())
    }
}
