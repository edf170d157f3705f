//! What an editor, a file browser and `sessions cp` do to the files of a session's sandbox.

use crate::{
    Done, Download, SessionId, Spec, can,
    operation::{operation, types},
    sandbox::WrittenFile,
};

/// The largest file that is opened for editing.
pub const MAX_TEXT_BYTES: usize = 4 << 20;
/// The code of a refusal to replace a file that is not as its caller last saw it.
pub const FILE_CHANGED: &str = "file_changed";
/// The code of a refusal to open what is too large, or not UTF-8.
pub const NOT_EDITABLE: &str = "not_editable";

/// JSON takes up to six bytes for one of text.
const MAX_JSON_BYTES: usize = MAX_TEXT_BYTES * 6 + (64 << 10);

operation! {
    /// Open a sandbox's text file for editing: all of it, up to 4 MiB of UTF-8, with the version that saving takes.
    OpenSandboxText: GET "/v1/sessions/{sessionId}/files/text",
    input: { session_id: SessionId, path: String },
    output: OpenedText,
    requires: can::UseSandbox,
    credentials: Any,
    audit: "sandbox.open",

    /// Save an edited text in a sandbox, unless its file has changed since it was opened. That is `file_changed`.
    SaveSandboxText: PUT "/v1/sessions/{sessionId}/files/text",
    input: {
        session_id: SessionId,
        path: String,
        text: String,
        /// What opening or the last save gave. Without it, the file must not exist yet.
        version: Option<String>,
    },
    output: SavedText,
    requires: can::UseSandbox,
    credentials: Any,
    audit: "sandbox.save",
    max_body_bytes: MAX_JSON_BYTES,

    /// Combine unsaved edits with what has happened to a sandbox's text file meanwhile. Nothing is written.
    CombineSandboxText: POST "/v1/sessions/{sessionId}/files/text/combine",
    input: {
        session_id: SessionId,
        path: String,
        /// The text as it was opened.
        base: String,
        /// The same with the edits.
        text: String,
    },
    output: CombinedText,
    requires: can::UseSandbox,
    credentials: Any,
    audit: "sandbox.combine",
    max_body_bytes: MAX_JSON_BYTES * 2,

    /// Get every name in one folder of a sandbox at once, without sizes, for a file tree.
    ListSandboxNames: GET "/v1/sessions/{sessionId}/files/names",
    input: {
        session_id: SessionId,
        /// Without it, /workspace.
        path: Option<String>,
    },
    output: FolderNames,
    requires: can::UseSandbox,
    credentials: Any,
    audit: "sandbox.names",

    /// Make a folder in a sandbox, with its parents.
    MakeSandboxFolder: POST "/v1/sessions/{sessionId}/files/folders",
    input: { session_id: SessionId, path: String },
    output: Done,
    requires: can::UseSandbox,
    credentials: Any,
    audit: "sandbox.mkdir",

    /// Rename or move a file or folder in a sandbox. It never replaces another.
    MoveSandboxFile: POST "/v1/sessions/{sessionId}/files/move",
    input: {
        session_id: SessionId,
        path: String,
        /// Its whole new path, whose folders are made.
        to: String,
    },
    output: Done,
    requires: can::UseSandbox,
    credentials: Any,
    audit: "sandbox.move",

    /// Delete a file or folder from a sandbox's disk, for good. Of a symbolic link, only the link goes.
    DeleteSandboxFile: DELETE "/v1/sessions/{sessionId}/files",
    input: {
        session_id: SessionId,
        path: String,
        /// Needed for a folder that is not empty.
        recursive: Option<bool>,
    },
    output: Done,
    requires: can::UseSandbox,
    credentials: Any,
    audit: "sandbox.delete",

    /// Stream a file of any size into a sandbox. The body is its bytes. One that is cut off changes nothing.
    UploadSandboxFile: PUT "/v1/sessions/{sessionId}/files/upload",
    input: {
        session_id: SessionId,
        path: String,
        /// Needed where the file exists.
        replace: Option<bool>,
    },
    output: WrittenFile,
    requires: can::UseSandbox,
    credentials: Any,
    audit: "sandbox.upload",
    max_body_bytes: Spec::STREAMED,

    /// Stream a tar archive of one file or folder into a sandbox, and unpack it. Files of the same name are replaced.
    UploadSandboxArchive: PUT "/v1/sessions/{sessionId}/files/archive",
    input: {
        session_id: SessionId,
        /// What the copy is called or, if this is a folder or ends with a slash, where it goes.
        path: String,
        /// Its name in such a folder, or `.` to put only its contents there. Without it, the name in the archive.
        name: Option<String>,
    },
    output: CopiedFiles,
    requires: can::UseSandbox,
    credentials: Any,
    audit: "sandbox.unpack",
    max_body_bytes: Spec::STREAMED,

    /// Get a tar archive of a sandbox's folder or file, with modes and symbolic links.
    DownloadSandboxArchive: GET "/v1/sessions/{sessionId}/files/archive",
    input: { session_id: SessionId, path: String },
    output: Download,
    requires: can::UseSandbox,
    credentials: Any,
    audit: "sandbox.pack",
}

types! {
    OpenedText {
        /// With its byte order mark and line endings as they are.
        text: String,
        /// The SHA-256 of the file, in hex.
        version: String,
        /// Somebody else has saved it, and the session's agent has not read it since.
        is_news_to_agent: bool,
    }
    SavedText { version: String }
    CombinedText {
        /// The file as it is now.
        current: OpenedText,
        /// From `base` to that, as a unified diff.
        changes: String,
        /// With both sides' edits. Where they clash, both are there, between markers like git's.
        text: String,
        clashes: u64,
    }

    /// Each list is in order, whatever the letter case. A link to a folder counts as a folder.
    FolderNames { folders: Vec<String>, files: Vec<String> }

    CopiedFiles {
        /// Of the copy.
        path: String,
        files: u64,
        bytes: u64,
        /// The first 100 pipes, sockets and devices, which are not copied.
        skipped: Vec<String>,
    }
}
