//! Commands and files: in a session's sandbox or, for reading, in a project's repository.

use std::num::{NonZeroU32, NonZeroU64};

use beeuni_api::{
    Client, JobId, Problem, ProjectId, SessionId,
    files::{FileContent, ListRepositoryFiles, ReadRepositoryFile},
    sandbox::{self, CancelJob, Encoding, FollowJob, Job, ListSandboxFiles, ReadSandboxFile, WriteSandboxFile},
};

use crate::{
    output::Output,
    tool::{Hints, tool},
};

tool! {
    /// Run a bash command in a session's sandbox, where /workspace is the project's git checkout. Standard input is
    /// empty. Returns exit_code and the last 24,000 bytes of stdout and stderr. After about 50 s it returns status
    /// "running" and a job_id: call again with that job_id and no command to wait more, or to cancel.
    RunCommand: "run_command", "Run a command", Hints::DOES_ANYTHING,
    arguments: {
        session_id: SessionId,
        command: Option<String>,
        /// Default /workspace.
        cwd: Option<String>,
        /// Then it is ended, with exit code 124. Default 600, at most 86400.
        timeout_seconds: Option<NonZeroU32>,
        job_id: Option<JobId>,
        /// With job_id, ends the command and its children.
        cancel: Option<bool>,
    },

    /// Read a text file or an image: from a session's sandbox (give session_id), or from a project's git repository
    /// (give project_id). A long text comes in pages, each ending with the offset to continue from.
    ReadFile: "read_file", "Read a file", Hints::READS,
    arguments: {
        /// Relative to /workspace, or to the repository's root.
        path: String,
        session_id: Option<SessionId>,
        project_id: Option<ProjectId>,
        /// With project_id: a branch, tag or commit, if not the default branch.
        r#ref: Option<String>,
        /// Lines to skip.
        offset: Option<u64>,
        /// The most lines to return.
        limit: Option<NonZeroU64>,
        /// Characters to skip in the first line.
        column: Option<u64>,
    },

    /// Create or replace a file in a session's sandbox, with any parent folders. To keep it in the project, commit and
    /// push with run_command.
    WriteFile: "write_file", "Write a file", Hints::OVERWRITES,
    arguments: {
        session_id: SessionId,
        /// Relative to /workspace.
        path: String,
        content: String,
        /// Default utf8.
        encoding: Option<Encoding>,
    },

    /// List one folder of a session's sandbox (give session_id), or all files under a path in a project's git
    /// repository (give project_id). One entry a line; folders end with /.
    ListFiles: "list_files", "List files", Hints::READS,
    arguments: {
        /// By default, the project's root.
        path: Option<String>,
        session_id: Option<SessionId>,
        project_id: Option<ProjectId>,
        /// With project_id: a branch, tag or commit.
        r#ref: Option<String>,
        /// Entries to skip.
        offset: Option<u64>,
    },
}

pub(super) async fn run_command(client: Client, arguments: RunCommand) -> Result<Output, Problem> {
    let RunCommand { session_id, command, cwd, timeout_seconds, job_id, cancel } = arguments;
    let (timeout_seconds, wait_seconds) = (timeout_seconds.map(u32::from), None);
    // A model often repeats the command beside its job's id, and it must not run twice.
    let job = match (job_id, command, cancel.unwrap_or(false)) {
        (Some(job_id), _, true) => client.call(CancelJob { session_id, job_id }).await?,
        (Some(job_id), _, false) => client.call(FollowJob { session_id, job_id, wait_seconds }).await?,
        (None, Some(command), false) => {
            client.call(sandbox::RunCommand { session_id, command, cwd, timeout_seconds, wait_seconds }).await?
        }
        (None, _, true) => {
            return Err(Problem::invalid_input("To cancel, give the `job_id` that `run_command` returned."));
        }
        (None, None, false) => return Err(Problem::invalid_input("Give a `command` to run, or a `job_id` to follow.")),
    };
    Ok(Output::fitted(job, shorten_job))
}

/// Output that is full of quotes or control characters grows up to sixfold as JSON.
fn shorten_job(job: &mut Job, _: usize) {
    let longer = if job.stdout.len() > job.stderr.len() { &mut job.stdout } else { &mut job.stderr };
    longer.drain(..longer.ceil_char_boundary(longer.len() / 4));
    job.truncated = true;
    let whole = format!("The whole output is in {} and stderr beside it.", job.output_path("stdout"));
    job.note.get_or_insert(whole);
}

enum Source {
    Sandbox(SessionId),
    Repository(ProjectId),
}

fn source(session_id: Option<SessionId>, project_id: Option<ProjectId>, has_ref: bool) -> Result<Source, Problem> {
    match (session_id, project_id) {
        (Some(_), _) if has_ref => Err(Problem::invalid_input(
            "`ref` is for the repository, and `session_id` for a sandbox. Drop `ref`, or give `project_id` alone with it.",
        )),
        (Some(session_id), _) => Ok(Source::Sandbox(session_id)),
        (None, Some(project_id)) => Ok(Source::Repository(project_id)),
        (None, None) => Err(Problem::invalid_input(
            "Give `session_id` for a sandbox, or `project_id` for a repository. `list_projects` gives project ids.",
        )),
    }
}

pub(super) async fn read_file(client: Client, arguments: ReadFile) -> Result<Output, Problem> {
    let ReadFile { path, session_id, project_id, r#ref, offset, limit, column } = arguments;
    let limit = limit.map(u64::from);
    let file = match source(session_id, project_id, r#ref.is_some())? {
        Source::Sandbox(session_id) => client.call(ReadSandboxFile { session_id, path, offset, limit, column }).await?,
        Source::Repository(project_id) => {
            client.call(ReadRepositoryFile { project_id, path, r#ref, offset, limit, column }).await?
        }
    };
    match file {
        FileContent::Text(page) if page.text.is_empty() => nothing_in("file", offset.max(column)),
        file => Ok(file.into()),
    }
}

/// A model cannot tell an empty result from a fault.
fn nothing_in(what: &str, skipped: Option<u64>) -> Result<Output, Problem> {
    match skipped {
        None | Some(0) => Ok(Output::text(format!("[The {what} is empty.]"))),
        Some(_) => Err(Problem::invalid_input(format!("The {what} has nothing from there on. Use a lower offset."))),
    }
}

pub(super) async fn write_file(client: Client, arguments: WriteFile) -> Result<Output, Problem> {
    let WriteFile { session_id, path, content, encoding } = arguments;
    Output::passed_on(client.call_undecoded(WriteSandboxFile { session_id, path, content, encoding }).await?).await
}

pub(super) async fn list_files(client: Client, arguments: ListFiles) -> Result<Output, Problem> {
    let ListFiles { path, session_id, project_id, r#ref, offset } = arguments;
    let listing = match source(session_id, project_id, r#ref.is_some())? {
        Source::Sandbox(session_id) => client.call(ListSandboxFiles { session_id, path, offset }).await?,
        Source::Repository(project_id) => client.call(ListRepositoryFiles { project_id, path, r#ref, offset }).await?,
    };
    if listing.entries.is_empty() { nothing_in("folder", offset) } else { Ok(Output::text(listing.to_string())) }
}
