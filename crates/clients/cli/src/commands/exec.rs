use std::{pin::pin, time::Instant};

use beeuni_api::{
    SessionId,
    sandbox::{CancelJob, DownloadSandboxFile, FollowJob, Job, JobStatus, MAX_WAIT_SECONDS, RunCommand},
};
use futures_util::FutureExt;

use super::prelude::*;
use crate::{
    feed::{MAX_OFFLINE, read_patiently},
    streams::Stream,
};

/// As a shell has it.
pub(super) const INTERRUPTED: u8 = 130;

commands! {
    /// Run a command in a session's sandbox, and exit with its exit code
    #[command(override_usage = "beeuni sessions exec [OPTIONS] [SESSION] -- <COMMAND>...")]
    Exec: "sessions exec" => exec,
    args: {
        /// The session's id, unless it is the current one. Then one line of bash, or a program and its arguments
        #[arg(required = true, value_name = "COMMAND")]
        words: Vec<String>,
        /// The folder to run in [default: /workspace]
        #[arg(long, value_name = "FOLDER")]
        cwd: Option<String>,
        /// End it after this long, with exit code 124: 600 by default, 86400 at most
        #[arg(long, value_name = "SECONDS")]
        timeout: Option<u32>,
    },
    examples: ["sessions exec $SESSION -- git log --oneline", "sessions exec $SESSION 'make 2>&1 | tail'"],
}

async fn exec(cli: &Cli, Exec { words, cwd, timeout }: Exec) -> Result {
    let (session_id, words) = match words.split_first() {
        Some((id, rest)) if id.starts_with("ses_") => (id.parse().map_err(usage)?, rest),
        _ => (WhichSession::default().id(cli)?, &words[..]),
    };
    let command = match words {
        [] => return Err(Failure::Usage("Give the command after the session's id and --.".into())),
        [line] => line.clone(),
        words => shell_words::join(words),
    };

    let mut interrupted = pin!(cli.interrupted().fuse());
    // Listen before the job exists, so that no Ctrl-C leaves it running.
    let _ = interrupted.as_mut().now_or_never();
    let started = Instant::now();
    let input = RunCommand { session_id, command, cwd, timeout_seconds: timeout, wait_seconds: Some(1) };
    let mut job = cli.call(input).await?;
    let job_id = job.job_id;
    if job.status == JobStatus::Running && cli.machine.is_none() {
        cli.note(&format!("If this tool's time runs out, follow it with `run_command` and the job_id {job_id}."))?;
    }

    let mut outputs = [Output::to("stdout", &cli.streams.stdout), Output::to("stderr", &cli.streams.stderr)];
    while job.status == JobStatus::Running {
        print_news(cli, session_id, &job, &mut outputs).await?;
        // Each look is an audit record, so they grow rarer as the job grows older.
        let wait_seconds = Some((started.elapsed().as_secs_f32() as u32 / 10).clamp(1, MAX_WAIT_SECONDS));
        let follow = || FollowJob { session_id, job_id, wait_seconds };
        job = tokio::select! {
            followed = read_patiently(&cli.client, MAX_OFFLINE, follow) => followed?,
            () = &mut interrupted => unless_interrupted(cli, cli.call(CancelJob { session_id, job_id })).await?,
        };
    }
    unless_interrupted(cli, print_news(cli, session_id, &job, &mut outputs)).await?;
    cli.print(&job, job.note.as_ref().filter(|_| job.exit_code != Some(0)).map(note).unwrap_or_default())?;
    Err(Failure::Exit(job.exit_code.and_then(|code| code.try_into().ok()).unwrap_or(1)))
}

async fn unless_interrupted<T>(cli: &Cli, work: impl Future<Output = Result<T>>) -> Result<T> {
    tokio::select! {
        outcome = work => outcome,
        () = cli.interrupted() => Err(Failure::Exit(INTERRUPTED)),
    }
}

struct Output<'a> {
    name: &'static str,
    stream: &'a Stream,
    printed_bytes: usize,
}

impl<'a> Output<'a> {
    fn to(name: &'static str, stream: &'a Stream) -> Self {
        Self { name, stream, printed_bytes: 0 }
    }
}

/// A reply holds only the end of a stream, and only as text. Where that is not all of it, the rest comes from the
/// job's file once it has exited.
async fn print_news(cli: &Cli, session_id: SessionId, job: &Job, outputs: &mut [Output<'_>; 2]) -> Result {
    for (output, text) in outputs.iter_mut().zip([&job.stdout, &job.stderr]) {
        if cli.flags.json || text.is_empty() {
            continue;
        }
        if !job.truncated && !text.contains(char::REPLACEMENT_CHARACTER) {
            output.stream.text(text.get(output.printed_bytes..).unwrap_or_default())?;
            output.printed_bytes = text.len();
        } else if job.status == JobStatus::Exited {
            let whole = cli.call(DownloadSandboxFile { session_id, path: job.output_path(output.name) }).await?;
            output.stream.copy(whole.0, output.printed_bytes).await?;
        }
    }
    Ok(())
}
