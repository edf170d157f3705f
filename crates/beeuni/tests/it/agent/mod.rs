//! The built-in agent, in a real sandbox, with a scripted model.

mod context;
mod llama;
mod mishaps;
mod tools;
mod turns;

use beeuni_api::{SessionId, projects::Project, sessions::Transcript};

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
        Ok(Self { session_id: mira.open_sandbox(&project).await?.session_id, server, mira, project })
    }

    async fn start(wire: Wire, files: &[(&str, &str)]) -> TestResult<(Self, ScriptedModel)> {
        let (rig, model) = (Self::without_model(files).await?, ScriptedModel::start(wire).await?);
        rig.mira.call(model.provider(&rig.mira)).await?;
        Ok((rig, model))
    }

    async fn send(&self, text: &str) -> TestResult {
        self.mira.say(self.session_id, text).await
    }

    async fn settled(&self) -> TestResult<Transcript> {
        self.mira.settled(self.session_id).await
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
        let job = self.mira.run(self.session_id, command).await?;
        assert_eq!(job.exit_code, Some(0), "{job:?}");
        Ok(job.stdout)
    }

    async fn finish(self, model: ScriptedModel) -> TestResult {
        model.finish()?;
        self.server.finish().await
    }
}
