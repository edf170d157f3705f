//! The local sandbox, through the real server.

mod commands;
mod doctor;
mod editing;
mod files;
mod fork;
mod isolation;
mod lifecycle;
mod limits;
mod network;
mod terminals;

use std::fs;

use anyhow::ensure;
use beeuni_api::{
    Problem, SessionId,
    projects::Project,
    sandbox::{FollowJob, Job, RunCommand, WriteSandboxFile, WrittenFile},
    sessions::StopSession,
};

use crate::support::*;

/// A server with one person, one project and one session.
struct Bench {
    server: TestServer,
    mira: Person,
    project: Project,
    session_id: SessionId,
}

impl Bench {
    async fn start(flags: &'static str) -> TestResult<Self> {
        Self::on(TestServer::start_with(move |serve| _ = serve.args(flags.split_whitespace())).await?).await
    }

    async fn on(server: TestServer) -> TestResult<Self> {
        let mira = server.sign_up("mira").await?;
        let project = mira.create_project("Hive").await?;
        let session_id = mira.open_sandbox(&project).await?.session_id;
        Ok(Self { server, mira, project, session_id })
    }

    fn command(&self, command: &str) -> RunCommand {
        let (session_id, command) = (self.session_id, command.into());
        RunCommand { session_id, command, cwd: None, timeout_seconds: None, wait_seconds: None }
    }

    async fn run(&self, command: &str) -> TestResult<Job> {
        self.mira.run(self.session_id, command).await
    }

    /// What a script prints. Each of its commands must succeed.
    async fn output(&self, script: &str) -> TestResult<String> {
        self.output_in(self.session_id, script).await
    }

    async fn output_in(&self, session_id: SessionId, script: &str) -> TestResult<String> {
        let job = self.mira.run(session_id, &format!("set -e\n{script}")).await?;
        ensure!(job.exit_code == Some(0), "{script}\n{job:#?}");
        Ok(job.stdout.trim_end().into())
    }

    /// Starts a command, and returns once it has printed something.
    async fn launch(&self, command: &str) -> TestResult<Job> {
        let mut job = self.mira.call(RunCommand { wait_seconds: Some(0), ..self.command(command) }).await?;
        eventually("its first output", async || {
            job = self.follow(&job, 0).await?;
            Ok(!job.stdout.is_empty())
        })
        .await?;
        Ok(job)
    }

    async fn follow(&self, job: &Job, seconds: u32) -> Result<Job, Problem> {
        self.mira.call(FollowJob { session_id: self.session_id, job_id: job.job_id, wait_seconds: Some(seconds) }).await
    }

    async fn write(&self, path: &str, content: &str) -> Result<WrittenFile, Problem> {
        let (session_id, path, content) = (self.session_id, path.into(), content.into());
        self.mira.call(WriteSandboxFile { session_id, path, content, encoding: None }).await
    }

    async fn stop(&self) -> TestResult {
        Ok(self.mira.call(StopSession { session_id: self.session_id }).await.map(drop)?)
    }

    /// The host's ids of the server's descendants that have this name.
    fn processes(&self, name: &str) -> Vec<u32> {
        let pids =
            fs::read_dir("/proc").unwrap().flatten().filter_map(|entry| entry.file_name().to_str()?.parse().ok());
        let parent = |pid: &u32| process_field(*pid, "PPid")?.parse().ok();
        let is_descendant = |pid: &u32| std::iter::successors(parent(pid), parent).any(|pid| pid == self.server.pid());
        pids.filter(|pid| process_field(*pid, "Name").is_some_and(|found| found == name))
            .filter(is_descendant)
            .collect()
    }

    /// Waits until there are `count` of them.
    async fn expect_processes(&self, name: &str, count: usize) -> TestResult<Vec<u32>> {
        eventually(name, async || Ok(self.processes(name).len() == count)).await?;
        Ok(self.processes(name))
    }
}

pub fn process_field(pid: u32, field: &str) -> Option<String> {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    Some(status.lines().find_map(|line| line.strip_prefix(field)?.strip_prefix(':'))?.trim().into())
}

#[track_caller]
fn assert_says(text: &str, part: &str) {
    assert!(text.contains(part), "{text:?} does not say {part:?}");
}

fn note(job: &Job) -> &str {
    job.note.as_deref().unwrap_or_default()
}
