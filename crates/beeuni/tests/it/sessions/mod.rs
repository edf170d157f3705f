mod caps;
mod children;
mod control;
mod crashes;
mod deletion;
mod events;
mod fork;
mod privacy;
mod queue;
mod secrets;
mod starting;
mod transcript;

use std::time::Duration;

use anyhow::Context;
use beeuni_api::{
    Event, Events, Problem, SessionId,
    projects::Project,
    secrets::SetSecrets,
    sessions::{FollowSession, GetSession, ListSessions, Role, Session, SessionEvent, Transcript, TurnState},
};
use futures_util::StreamExt;
use serde_json::{Value, json};

use crate::support::*;

/// A server whose operator has a project and a scripted model.
struct World {
    server: TestServer,
    mira: Person,
    project: Project,
    model: ScriptedModel,
}

impl World {
    async fn new() -> TestResult<Self> {
        Self::with_flags(&[]).await
    }

    async fn with_flags(flags: &'static [&str]) -> TestResult<Self> {
        let server = TestServer::start_with(move |serve| _ = serve.args(flags)).await?;
        let mira = server.sign_up("mira").await?;
        let (project, model) = (mira.create_project("Atlas").await?, ScriptedModel::of(&mira).await?);
        Ok(Self { server, mira, project, model })
    }

    async fn start(&self, prompt: &str) -> TestResult<SessionId> {
        Ok(self.mira.start_session(&self.project, prompt).await?.session_id)
    }

    async fn open(&self) -> TestResult<SessionId> {
        Ok(self.mira.open_sandbox(&self.project).await?.session_id)
    }

    /// Starts a turn, and returns once its command has appended to `runs` and will not end by itself.
    async fn start_stuck_in_a_command(&self) -> TestResult<SessionId> {
        self.model.calls("bash", json!({ "command": "echo ran >> runs; sleep 600" }));
        let session_id = self.start("Work").await?;
        self.mira.run(session_id, "until [ -s runs ]; do sleep 0.02; done").await?;
        Ok(session_id)
    }

    async fn get(&self, session_id: SessionId) -> Result<Session, Problem> {
        self.mira.call(GetSession { session_id }).await
    }

    fn listing(&self) -> ListSessions {
        ListSessions {
            project_id: self.project.project_id,
            query: None,
            mine: None,
            deleted: None,
            limit: None,
            cursor: None,
        }
    }

    async fn list(&self, listing: ListSessions) -> TestResult<Vec<SessionId>> {
        Ok(self.mira.call(listing).await?.sessions.iter().map(|session| session.session_id).collect())
    }

    async fn follow(&self, session_id: SessionId, after: &str) -> TestResult<Events<SessionEvent>> {
        Ok(self.mira.call(FollowSession { session_id, after: Some(after.into()) }).await?)
    }

    async fn set_secret(&self, name: &str, value: &str) -> TestResult {
        let secrets = [(name.parse()?, value.into())].into();
        Ok(self.mira.call(SetSecrets { project_id: self.project.project_id, secrets }).await.map(drop)?)
    }

    /// Calls the API from inside a sandbox, with the session's token. A `null` body makes it a GET.
    async fn call_as(&self, session_id: SessionId, path: &str, body: Value) -> TestResult<Value> {
        let body = if body.is_null() { String::new() } else { format!("--data '{body}'") };
        let curl = format!(r#"curl -sS -H "Authorization: Bearer $BEEUNI_TOKEN" {body} "$BEEUNI_API_URL{path}""#);
        let job = self.mira.run(session_id, &curl).await?;
        serde_json::from_str(&job.stdout).with_context(|| format!("{job:?}"))
    }

    /// The child, or the problem that refused it.
    async fn start_child(&self, parent: SessionId, body: Value) -> TestResult<Result<Session, Problem>> {
        let reply = self.call_as(parent, &format!("/v1/projects/{}/sessions", self.project.project_id), body).await?;
        Ok(match reply.get("detail") {
            Some(_) => Err(serde_json::from_value(reply)?),
            None => Ok(serde_json::from_value(reply)?),
        })
    }

    async fn finish(self) -> TestResult {
        self.model.finish()?;
        self.server.finish().await
    }
}

/// Starts a script that outlasts its command, under a name that shows among the machine's processes.
async fn leave_running(person: &Person, session_id: SessionId, script: &str) -> TestResult {
    person.run(session_id, &format!("(exec -a left-by-{session_id} bash -c '{script}') > /dev/null 2>&1 &")).await?;
    eventually("the script start", async || Ok(is_left_running(session_id))).await
}

fn is_left_running(session_id: SessionId) -> bool {
    let processes = std::fs::read_dir("/proc").unwrap().flatten();
    let mut lines = processes.filter_map(|process| std::fs::read(process.path().join("cmdline")).ok());
    lines.any(|line| line.starts_with(format!("left-by-{session_id}").as_bytes()))
}

fn texts(transcript: &Transcript) -> Vec<&str> {
    transcript.messages.iter().map(|message| &*message.text).collect()
}

fn texts_by(role: Role, transcript: &Transcript) -> Vec<&str> {
    transcript.messages.iter().filter(|message| message.role == role).map(|message| &*message.text).collect()
}

fn turn_error(transcript: &Transcript) -> &str {
    transcript.last_turn_error.as_deref().unwrap_or("no error")
}

async fn next(events: &mut Events<SessionEvent>) -> TestResult<Result<Event<SessionEvent>, Problem>> {
    tokio::time::timeout(Duration::from_secs(90), events.0.next()).await?.context("the stream ended")
}

/// Reads text deltas until they have spelled `ending`. Returns all of their text, and the last one's id.
async fn streamed_up_to(events: &mut Events<SessionEvent>, ending: &str) -> TestResult<(String, String)> {
    let mut streamed = String::new();
    loop {
        if let Event { id, data: SessionEvent::TextDelta { text } } = next(events).await?? {
            streamed += &text;
            if streamed.ends_with(ending) {
                return Ok((streamed, id.context("no id")?));
            }
        }
    }
}

/// All events but those of state, up to the one that says that no turn is left.
async fn until_idle(events: &mut Events<SessionEvent>) -> TestResult<Vec<Event<SessionEvent>>> {
    let mut seen = Vec::new();
    loop {
        let event = next(events).await??;
        match &event.data {
            SessionEvent::State(state) if state.turn == TurnState::Idle => return Ok(seen),
            SessionEvent::State(_) => {}
            _ => seen.push(event),
        }
    }
}

async fn closing_problem(events: &mut Events<SessionEvent>) -> TestResult<Problem> {
    loop {
        if let Err(problem) = next(events).await? {
            return Ok(problem);
        }
    }
}
