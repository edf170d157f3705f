//! Commands and files in a session's sandbox. Any of these starts a stopped one.
//!
//! A relative path is under `/workspace`, the session's git checkout, and `~` is the sandbox's home.

use crate::{
    Download, JobId, SessionId,
    access::words,
    can,
    files::{FileContent, FileListing},
    operation::{operation, types},
};

pub const DEFAULT_TIMEOUT_SECONDS: u32 = 600;
pub const MAX_TIMEOUT_SECONDS: u32 = 86_400;
pub const MAX_WAIT_SECONDS: u32 = 50;
/// The largest file that one call writes.
pub const MAX_WRITE_BYTES: usize = 32 << 20;

operation! {
    /// Run a bash command in a session's sandbox, as a job. It answers when the command exits or the wait is over.
    RunCommand: POST "/v1/sessions/{sessionId}/jobs",
    input: {
        session_id: SessionId,
        /// Its standard input is empty.
        command: String,
        /// The folder to run in. Without it, /workspace.
        cwd: Option<String>,
        /// Past this, it ends with exit code 124. 600 by default, 86400 at most.
        timeout_seconds: Option<u32>,
        /// How long to wait for it to exit: 50 by default, and at most.
        wait_seconds: Option<u32>,
    },
    output: Job,
    requires: can::UseSandbox,
    credentials: Any,
    audit: "sandbox.run",

    /// Follow a sandbox command that is still running, or get the result of one that has exited.
    FollowJob: GET "/v1/sessions/{sessionId}/jobs/{jobId}",
    input: {
        session_id: SessionId,
        job_id: JobId,
        /// How long to wait for it to exit: 50 by default, and at most.
        wait_seconds: Option<u32>,
    },
    output: Job,
    requires: can::UseSandbox,
    credentials: Any,
    audit: "sandbox.follow",

    /// Cancel a sandbox command, and end every process that it started.
    CancelJob: POST "/v1/sessions/{sessionId}/jobs/{jobId}/cancel",
    input: { session_id: SessionId, job_id: JobId },
    output: Job,
    requires: can::UseSandbox,
    credentials: Any,
    audit: "sandbox.cancel",

    /// Read a page of a text file, or an image, from a session's sandbox.
    ReadSandboxFile: GET "/v1/sessions/{sessionId}/files/content",
    input: {
        session_id: SessionId,
        path: String,
        /// Lines to skip.
        offset: Option<u64>,
        /// The most lines to return.
        limit: Option<u64>,
        /// Characters to skip in the first line.
        column: Option<u64>,
    },
    output: FileContent,
    requires: can::UseSandbox,
    credentials: Any,
    audit: "sandbox.read",

    /// Download a file's bytes, whole, from a session's sandbox.
    DownloadSandboxFile: GET "/v1/sessions/{sessionId}/files/download",
    input: { session_id: SessionId, path: String },
    output: Download,
    requires: can::UseSandbox,
    credentials: Any,
    audit: "sandbox.download",

    /// Write a file of up to 32 MiB in a session's sandbox. Parent folders are made, and a file keeps its mode.
    WriteSandboxFile: PUT "/v1/sessions/{sessionId}/files/content",
    input: {
        session_id: SessionId,
        path: String,
        content: String,
        /// How `content` is written. Without it, `utf8`.
        encoding: Option<Encoding>,
    },
    output: WrittenFile,
    requires: can::UseSandbox,
    credentials: Any,
    audit: "sandbox.write",
    max_body_bytes: MAX_WRITE_BYTES * 3 / 2,

    /// List one folder of a session's sandbox.
    ListSandboxFiles: GET "/v1/sessions/{sessionId}/files",
    input: {
        session_id: SessionId,
        /// Without it, /workspace.
        path: Option<String>,
        /// Entries to skip.
        offset: Option<u64>,
    },
    output: FileListing,
    requires: can::UseSandbox,
    credentials: Any,
    audit: "sandbox.list",

    /// Find files by name in a session's sandbox. What git ignores is left out.
    GlobSandboxFiles: GET "/v1/sessions/{sessionId}/files/glob",
    input: {
        session_id: SessionId,
        /// Such as `src/**/*.{ts,tsx}`. One with no slash matches a file's name at any depth.
        pattern: String,
        /// The folder to search. Without it, /workspace.
        path: Option<String>,
        /// 200 by default, 2000 at most.
        limit: Option<u32>,
    },
    output: FoundFiles,
    requires: can::UseSandbox,
    credentials: Any,
    audit: "sandbox.glob",

    /// Search the text of files in a session's sandbox. Binary files and what git ignores are left out.
    GrepSandboxFiles: GET "/v1/sessions/{sessionId}/files/grep",
    input: {
        session_id: SessionId,
        /// A regular expression, matched against each line.
        pattern: String,
        /// The file or folder to search. Without it, /workspace.
        path: Option<String>,
        /// Only files that match this glob.
        glob: Option<String>,
        ignore_case: Option<bool>,
        /// 200 by default, 2000 at most.
        limit: Option<u32>,
    },
    output: FoundLines,
    requires: can::UseSandbox,
    credentials: Any,
    audit: "sandbox.grep",
}

words! {
    JobStatus { Running = "running", Exited = "exited" }
}

words! {
    Encoding { Utf8 = "utf8", Base64 = "base64" }
}

types! {
    Job {
        job_id: JobId,
        status: JobStatus,
        /// 124 after a timeout, 130 once cancelled, and 128 plus its number after a signal.
        exit_code: Option<i32>,
        /// The last 24,000 bytes.
        stdout: String,
        /// The last 24,000 bytes.
        stderr: String,
        /// Whether either stream is longer than what is shown. Both are in ~/.cache/beeuni-mcp/jobs/<job_id>/.
        truncated: bool,
        /// What the output cannot tell: a timeout, a limit that was reached, or where the rest of it is.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        note: Option<String>,
    }

    WrittenFile {
        /// In full.
        path: String,
        bytes: u64,
    }

    FoundFiles {
        /// In order, and relative where they are under /workspace.
        paths: Vec<String>,
        /// The search stopped early, at its limit or after 20 seconds.
        truncated: bool,
    }

    FoundLine {
        /// Relative where it is under /workspace.
        path: String,
        /// From 1.
        line: u64,
        /// A long line is cut to the part around the match.
        text: String,
    }
    FoundLines {
        matches: Vec<FoundLine>,
        /// The search stopped early, at its limit or after 20 seconds.
        truncated: bool,
    }
}

impl Job {
    /// The file in the sandbox that holds all of `stdout` or `stderr`.
    pub fn output_path(&self, stream: &str) -> String {
        format!("~/.cache/beeuni-mcp/jobs/{}/{stream}", self.job_id)
    }
}
