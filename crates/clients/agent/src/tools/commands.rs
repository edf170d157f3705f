use std::time::Duration;

use beeuni_api::{
    JobId, Problem,
    sandbox::{CancelJob, FollowJob, Job, JobStatus, MAX_WAIT_SECONDS, RunCommand},
};
use schemars::JsonSchema;
use serde::Deserialize;
use tokio::time::Instant;

use super::{Bench, Output, Tool};

const USUAL_WAIT_SECONDS: u32 = 120;
const LONGEST_WAIT_SECONDS: u32 = 1800;
const USUAL_TIMEOUT_SECONDS: u32 = 3600;

/// Run a bash command in /workspace. `cd` and variables do not carry over to the next call. A command that is still
/// running after the wait goes on as a job, which `job` follows or cancels. Of long output you get the end, and the
/// path of the whole.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Bash {
    command: String,
    /// How long to wait for it: 120 by default, 1800 at most. Use 1 to start a server and go on.
    wait_seconds: Option<u32>,
    /// When to kill it: 3600 by default.
    timeout_seconds: Option<u32>,
}

impl Bash {
    pub(super) fn of(command: String) -> Self {
        Self { command, wait_seconds: None, timeout_seconds: None }
    }
}

impl Tool for Bash {
    async fn run(self, bench: &Bench<'_>) -> Result<Output, Problem> {
        let deadline = deadline(self.wait_seconds);
        let start = RunCommand {
            session_id: bench.session_id,
            command: self.command,
            cwd: None,
            timeout_seconds: Some(self.timeout_seconds.filter(|seconds| *seconds > 0).unwrap_or(USUAL_TIMEOUT_SECONDS)),
            // Short, since an interrupt cannot cancel the job until its id is known.
            wait_seconds: Some(1),
        };
        wait_for(bench, bench.client.call(start).await?, deadline).await
    }
}

/// Wait for a job that `bash` left running and get its output, or cancel it.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Follow {
    job_id: JobId,
    /// 120 by default, 1800 at most. Use 0 to see the output so far.
    wait_seconds: Option<u32>,
    /// End it, and all that it started.
    cancel: Option<bool>,
}

impl Tool for Follow {
    async fn run(self, bench: &Bench<'_>) -> Result<Output, Problem> {
        let (session_id, job_id) = (bench.session_id, self.job_id);
        if self.cancel == Some(true) {
            return Ok(Output::text(report(&bench.client.call(CancelJob { session_id, job_id }).await?)));
        }
        let job = bench.client.call(FollowJob { session_id, job_id, wait_seconds: Some(0) }).await?;
        wait_for(bench, job, deadline(self.wait_seconds)).await
    }
}

fn deadline(wait_seconds: Option<u32>) -> Instant {
    Instant::now() + Duration::from_secs(wait_seconds.unwrap_or(USUAL_WAIT_SECONDS).min(LONGEST_WAIT_SECONDS).into())
}

async fn wait_for(bench: &Bench<'_>, mut job: Job, deadline: Instant) -> Result<Output, Problem> {
    let (session_id, job_id) = (bench.session_id, job.job_id);
    while job.status == JobStatus::Running {
        let seconds_left = (deadline - Instant::now()).as_secs_f32().round() as u32;
        if seconds_left == 0 && !bench.turn.interrupt.is_cancelled() {
            break;
        }
        let follow = FollowJob { session_id, job_id, wait_seconds: Some(seconds_left.min(MAX_WAIT_SECONDS)) };
        let Some(followed) = bench.turn.interrupt.run_until_cancelled(bench.client.call(follow)).await else {
            let cancelled = bench.client.call(CancelJob { session_id, job_id }).await?;
            return Ok(Output::error(
                report(&cancelled) + "\n[The person interrupted the turn, which ended this command.]",
            ));
        };
        job = followed?;
    }
    Ok(Output { is_error: job.exit_code.is_some_and(|code| code != 0), ..Output::text(report(&job)) })
}

/// The end of a long stream may begin in the middle of a secret, where masking would not recognise it.
fn without_torn_start<'a>(job: &Job, stream: &'a str) -> &'a str {
    const NEARLY_THE_WHOLE_TAIL: usize = 23_000;
    const LONGEST_TORN_LINE: usize = 4096;
    if !job.truncated || stream.len() < NEARLY_THE_WHOLE_TAIL {
        return stream;
    }
    &stream[stream.find('\n').map_or(usize::MAX, |end| end + 1).min(stream.floor_char_boundary(LONGEST_TORN_LINE))..]
}

fn report(job: &Job) -> String {
    let [stdout, stderr] = [&job.stdout, &job.stderr].map(|stream| without_torn_start(job, stream).trim_end());
    let state = match job.exit_code {
        Some(code) => format!("[exit code {code}]"),
        None => format!("[Still running as job {}. Follow or cancel it with `job`.]", job.job_id),
    };
    let sections = [
        (!stdout.is_empty()).then(|| stdout.to_owned()),
        (!stderr.is_empty()).then(|| format!("[stderr]\n{stderr}")),
        job.note.as_ref().map(|note| format!("[{note}]")),
        Some(state),
    ];
    sections.into_iter().flatten().collect::<Vec<_>>().join("\n")
}
