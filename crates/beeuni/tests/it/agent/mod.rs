//! The built-in agent, in a real sandbox, with a scripted model.

mod context;
mod llama;
mod mishaps;
mod tools;
mod turns;

use beeuni_api::{
    SessionId,
    projects::Project,
    sandbox::RunCommand,
    sessions::{ReadTranscript, SendMessage, StartSession, Transcript, TurnState},
};

use crate::support::*;

/// A session that has run no turn yet.
struct Rig {
    server: TestServer,
    mira: Person,
    project: Project,
    session_id: SessionId,
}

impl Rig {
    async fn without_model(files: &[(&str, &str)]) -> TestResult<Self> {
        let server = TestServer::start().await?;
        let mira = server.sign_up("mira").await?;
        let project = mira.create_project("shop").await?;
        if !files.is_empty() {
            mira.push_files(&project, files).await?;
        }
        let project_id = project.project_id;
        let start = StartSession { project_id, prompt: None, name: None, agent: None, model: None, run_agent: None };
        Ok(Self { session_id: mira.call(start).await?.session_id, server, mira, project })
    }

    async fn start(wire: Wire, files: &[(&str, &str)]) -> TestResult<(Self, ScriptedModel)> {
        let (rig, model) = (Self::without_model(files).await?, ScriptedModel::start(wire).await?);
        rig.mira.call(model.provider(&rig.mira)).await?;
        Ok((rig, model))
    }

    async fn send(&self, text: &str) -> TestResult {
        Ok(self.mira.call(SendMessage { session_id: self.session_id, text: text.into() }).await.map(drop)?)
    }

    async fn settled(&self) -> TestResult<Transcript> {
        let session_id = self.session_id;
        let read =
            ReadTranscript { session_id, limit: Some(100), before: None, wait_seconds: Some(45), max_tool_bytes: None };
        for _ in 0..6 {
            let transcript = self.mira.call(read.clone()).await?;
            if transcript.turn == TurnState::Idle {
                return Ok(transcript);
            }
        }
        anyhow::bail!("the turn did not end")
    }

    /// The last words of a turn that must succeed.
    async fn turn(&self, text: &str) -> TestResult<String> {
        self.send(text).await?;
        let mut transcript = self.settled().await?;
        assert_eq!(transcript.last_turn_error, None);
        Ok(transcript.messages.pop().unwrap().text)
    }

    /// The error of a turn that must fail.
    async fn failed_turn(&self, text: &str) -> TestResult<String> {
        self.send(text).await?;
        Ok(self.settled().await?.last_turn_error.expect("the turn did not fail"))
    }

    /// What a command in the session's sandbox prints.
    async fn run(&self, command: &str) -> TestResult<String> {
        let (session_id, command) = (self.session_id, command.into());
        let job = self.mira.call(RunCommand { session_id, command, cwd: None, timeout_seconds: None, wait_seconds: None }).await?;
        assert_eq!(job.exit_code, Some(0), "{job:?}");
        Ok(job.stdout)
    }

    async fn finish(self, model: ScriptedModel) -> TestResult {
        model.finish()?;
        self.server.finish().await
    }
}
