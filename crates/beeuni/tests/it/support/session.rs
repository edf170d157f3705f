//! Sessions, and waiting for what they do.

use std::time::Duration;

use anyhow::{Context, ensure};
use beeuni_api::{
    SessionId,
    projects::Project,
    sandbox::{Job, JobStatus, RunCommand},
    sessions::{ReadTranscript, SendMessage, Session, StartSession, Transcript, TurnState},
};

use super::{Person, TestResult};

/// Waits for something that no event announces.
pub async fn eventually(what: &str, mut has_happened: impl AsyncFnMut() -> TestResult<bool>) -> TestResult {
    let waiting = async {
        while !has_happened().await? {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
        Ok(())
    };
    tokio::time::timeout(Duration::from_secs(90), waiting).await.with_context(|| format!("never saw {what}"))?
}

/// With the default agent and model.
pub fn new_session(project: &Project, prompt: &str) -> StartSession {
    let (project_id, prompt) = (project.project_id, Some(prompt.into()));
    StartSession { project_id, prompt, name: None, agent: None, model: None, run_agent: None }
}

/// The newest 100 messages, at once.
pub fn transcript_of(session_id: SessionId) -> ReadTranscript {
    ReadTranscript { session_id, limit: Some(100), before: None, wait_seconds: None, max_tool_bytes: None }
}

impl Person {
    pub async fn start_session(&self, project: &Project, prompt: &str) -> TestResult<Session> {
        Ok(self.call(new_session(project, prompt)).await?)
    }

    /// A session with no message, for its sandbox.
    pub async fn open_sandbox(&self, project: &Project) -> TestResult<Session> {
        Ok(self.call(StartSession { prompt: None, ..new_session(project, "") }).await?)
    }

    pub async fn say(&self, session_id: SessionId, text: &str) -> TestResult {
        Ok(self.call(SendMessage { session_id, text: text.into() }).await.map(drop)?)
    }

    /// Runs a command to its end, whatever its exit code.
    pub async fn run(&self, session_id: SessionId, command: &str) -> TestResult<Job> {
        let run =
            RunCommand { session_id, command: command.into(), cwd: None, timeout_seconds: None, wait_seconds: None };
        let job = self.call(run).await?;
        ensure!(job.status == JobStatus::Exited, "`{command}` is still running: {job:?}");
        Ok(job)
    }

    /// The transcript, once no turn is left to run.
    pub async fn settled(&self, session_id: SessionId) -> TestResult<Transcript> {
        let wait = || self.call(ReadTranscript { wait_seconds: Some(45), ..transcript_of(session_id) });
        wait().await?;
        let transcript = wait().await?;
        ensure!(transcript.turn == TurnState::Idle, "the turn never ended: {transcript:#?}");
        Ok(transcript)
    }
}
