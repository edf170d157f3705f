//! Running, following and cancelling commands.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use beeuni_api::{
    JobId, Problem,
    sandbox::{
        CancelJob, DEFAULT_TIMEOUT_SECONDS, FollowJob, Job, JobStatus, MAX_TIMEOUT_SECONDS, MAX_WAIT_SECONDS,
        RunCommand,
    },
};
use beeuni_core::{Call, Result, Routes};
use beeuni_sandbox::{Command, Report};
use beeuni_sandboxes::problem;

use super::Sandboxes;

pub(super) fn mount(routes: &mut Routes, sandboxes: &Arc<Sandboxes>) {
    routes.of(sandboxes).add(run_command).add(follow_job).add(cancel_job);
}

/// The time that the sandbox takes to start is part of the wait.
fn rest_of_wait(wait_seconds: Option<u32>, asked_at: Instant) -> Duration {
    let seconds = wait_seconds.unwrap_or(MAX_WAIT_SECONDS).min(MAX_WAIT_SECONDS);
    Duration::from_secs(seconds.into()).saturating_sub(asked_at.elapsed())
}

async fn run_command(sandboxes: Arc<Sandboxes>, Call { proof, input, writer, .. }: Call<RunCommand>) -> Result<Job> {
    let (asked_at, job_id) = (Instant::now(), JobId::generate());
    let timeout = input.timeout_seconds.unwrap_or(DEFAULT_TIMEOUT_SECONDS);
    if !(1..=MAX_TIMEOUT_SECONDS).contains(&timeout) {
        let detail = format!("`timeout_seconds` cannot be {timeout}. Give one from 1 to {MAX_TIMEOUT_SECONDS}.");
        return Err(Problem::invalid_input(detail).into());
    }
    let preparing = async {
        let sandbox = sandboxes.reach(proof.session_id).await?;
        let command = Command {
            job_id: job_id.to_string(),
            script: input.command,
            cwd: input.cwd.unwrap_or_default(),
            timeout: Duration::from_secs(timeout.into()),
            environment: sandboxes.environment(&sandbox, proof.session_id).await?,
            is_recorded: true,
        };
        let prepared = sandbox.guest.prepare(command, rest_of_wait(input.wait_seconds, asked_at)).await;
        Result::<_>::Ok((sandbox, prepared.map_err(problem)?))
    };
    // Bash starts while the record reaches the disk. The command is no part of the record: it can hold a secret.
    let (prepared, recorded) = tokio::join!(preparing, writer.record_before_effect(job_id));
    recorded?;
    let (_awake, prepared) = prepared?;
    Ok(describe(job_id, prepared.run().await.map_err(problem)?))
}

async fn follow_job(sandboxes: Arc<Sandboxes>, Call { proof, input, writer, .. }: Call<FollowJob>) -> Result<Job> {
    let asked_at = Instant::now();
    writer.name_target(input.job_id);
    let sandbox = sandboxes.reach(proof.session_id).await?;
    let report = sandbox.guest.follow(input.job_id.to_string(), rest_of_wait(input.wait_seconds, asked_at)).await;
    Ok(describe(input.job_id, report.map_err(problem)?))
}

async fn cancel_job(sandboxes: Arc<Sandboxes>, Call { proof, input, writer, .. }: Call<CancelJob>) -> Result<Job> {
    writer.record_before_effect(input.job_id).await?;
    let sandbox = sandboxes.reach(proof.session_id).await?;
    Ok(describe(input.job_id, sandbox.guest.cancel(input.job_id.to_string()).await.map_err(problem)?))
}

fn describe(job_id: JobId, Report { exit_code, stdout, stderr, mut notes }: Report) -> Job {
    let job = Job {
        job_id,
        status: if exit_code.is_some() { JobStatus::Exited } else { JobStatus::Running },
        exit_code,
        stdout: String::from_utf8_lossy(&stdout.tail).into(),
        stderr: String::from_utf8_lossy(&stderr.tail).into(),
        truncated: !(stdout.is_whole && stderr.is_whole),
        note: None,
    };
    for (stream, _) in [("stdout", stdout), ("stderr", stderr)].iter().filter(|(_, output)| !output.is_whole) {
        notes.push(format!("Only the end of {stream} is shown. Read more in {}.", job.output_path(stream)));
    }
    Job { note: (!notes.is_empty()).then(|| notes.join(" ")), ..job }
}
