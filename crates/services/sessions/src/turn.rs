//! Runs a turn, as a leased job. One that is cut off is run again on its stored history, and goes on from there.

use std::{sync::Arc, time::Duration};

use beeuni_api::{
    Problem, SessionId,
    grants::GrantKind,
    turn::{Brief, CancellationToken, Ending, SkillSummary, Turn},
};
use beeuni_core::{Channel, Error, Job, JobKind, Result};

use crate::{
    ACCESS_CHECK, Sessions, entries,
    outfit::Outfit,
    queue::Outcome,
    recorder::Recorder,
    row::{Halt, Locked, Phase, Row},
};

pub(crate) const TURN: JobKind = JobKind("session.turn");
/// How long a halted agent has to end its command and record what it did.
pub(crate) const HALT_GRACE: Duration = Duration::from_secs(10);
/// The turn itself may be what brings the server down.
const MAX_ATTEMPTS: u32 = 3;

pub(crate) fn mount(sessions: &Arc<Sessions>) {
    sessions.core.jobs.work(TURN, sessions.caps.max_running_turns.into(), sessions, run_turn);
}

async fn run_turn(sessions: Arc<Sessions>, job: Job) -> Result<()> {
    let session_id: SessionId = job.key.parse()?;
    let _live = LiveTurn::begin(&sessions, session_id);
    let tx = sessions.core.db.begin().await?;
    let mut session = Locked::take(&sessions.core, &tx, session_id).await?;
    job.fence(&tx).await?;
    let was_cut_off = match session.row.phase {
        Phase::Idle => return Ok(()),
        phase => phase == Phase::Running,
    };
    session.row.phase = Phase::Running;
    let row = session.save().await?;
    tx.commit().await?;

    let outcome = if was_cut_off && job.attempt > MAX_ATTEMPTS {
        Outcome::Failed(format!(
            "The server crashed or failed {MAX_ATTEMPTS} times while running it, so it was given up. The server's log \
             may say why. Send a message to go on."
        ))
    } else {
        match sessions.supervise(&job, &row).await {
            Ok(Ending::Finished | Ending::Asked) => Outcome::Finished,
            Ok(Ending::Interrupted) => Outcome::Halted,
            Err(Error::Problem(problem)) => {
                Outcome::Failed(sessions.projects.masker(row.project_id).await?.mask(&problem.detail))
            }
            Err(internal) => return Err(internal),
        }
    };

    // The agent's own calls are refused at once, so it may well have ended before the watch noticed.
    let bar = if matches!(outcome, Outcome::Finished) { None } else { sessions.core.bar_on(session_id).await? };
    let is_barred = bar.is_some();
    let tx = sessions.core.db.begin().await?;
    let mut session = Locked::take(&sessions.core, &tx, session_id).await?;
    job.fence(&tx).await?;
    let outcome = match (outcome, bar) {
        (_, Some(bar)) => {
            session.halt(Halt::Stop).await?;
            Outcome::Failed(bar)
        }
        // Such as a call refused because the session has just been deleted.
        (Outcome::Failed(_), None) if session.row.halt.is_some() => Outcome::Halted,
        (outcome, None) => outcome,
    };
    session.end_turn(outcome).await?;
    session.save().await?;
    tx.commit().await?;
    if is_barred {
        sessions.sandboxes.stop(session_id).await;
    }
    Ok(())
}

/// Keeps what memory says of a turn from outliving it.
struct LiveTurn<'a>(&'a Sessions, SessionId);

impl<'a> LiveTurn<'a> {
    fn begin(sessions: &'a Sessions, session_id: SessionId) -> Self {
        sessions.live.set_booting(session_id);
        Self(sessions, session_id)
    }
}

impl Drop for LiveTurn<'_> {
    fn drop(&mut self) {
        self.0.live.clear(self.1);
    }
}

impl Sessions {
    /// Runs the agent until it ends, or must.
    async fn supervise(self: &Arc<Self>, job: &Job, row: &Row) -> Result<Ending> {
        if row.halt.is_some() || self.core.bar_on(row.session_id).await?.is_some() {
            return Ok(Ending::Interrupted);
        }
        let interrupt = CancellationToken::new();
        let overdue = async {
            self.until_halted(row).await?;
            interrupt.cancel();
            tokio::time::sleep(HALT_GRACE).await;
            Ok(Ending::Interrupted)
        };
        // Both are polled throughout: an agent left standing could be holding the database's one writer.
        tokio::select! {
            ending = self.run_agent(job, row, interrupt.clone()) => ending,
            ending = overdue => ending,
        }
    }

    async fn until_halted(&self, row: &Row) -> Result<()> {
        loop {
            let now = self.wait_for(row.session_id, ACCESS_CHECK, |row| row.halt.is_some()).await?;
            if now.halt.is_some() || self.core.bar_on(row.session_id).await?.is_some() {
                return Ok(());
            }
        }
    }

    async fn run_agent(self: &Arc<Self>, job: &Job, row: &Row, interrupt: CancellationToken) -> Result<Ending> {
        let session_id = row.session_id;
        self.caps.admit_model_call(&self.core.db.by_key(), row.root_id).await?;
        let outfit = self.outfitter.outfit(session_id).await?;
        let turn = Turn {
            brief: self.brief(row, &outfit).await?,
            client: self.core.client(Channel::Agent(session_id)).with_token(outfit.token.expose())?,
            history: entries::history(&self.core.db, row).await?,
            transcript: Arc::new(Recorder::open(self, job, row).await?),
            interrupt,
        };
        let _awake = self.sandboxes.keep_awake(session_id).await?;
        self.live.clear(session_id);
        self.core.signals.notify(session_id.as_str());
        Ok(self.agent.run_turn(turn).await?)
    }

    async fn brief(&self, row: &Row, Outfit { project, .. }: &Outfit) -> Result<Brief> {
        let own = project.config.agent(Some(row.agent())).map_err(Problem::conflict)?;
        let agents = self.projects.session_agents(project, row.session_id).await?;
        let withheld =
            self.core.withheld_from(row.owner_id, Some(row.session_id), row.project_id, GrantKind::Skill).await?;
        let skills = project.config.skills.iter().filter(|skill| !withheld.has(&skill.name));
        let skills = skills.filter(|skill| agents.iter().all(|agent| agent.skills.allows(&skill.name)));
        let skills =
            skills.map(|skill| SkillSummary { name: skill.name.clone(), description: skill.description.clone() });
        let connectors = project.config.connectors.iter().map(|connector| &connector.slug);
        let connectors = connectors.filter(|slug| agents.iter().all(|agent| agent.connectors.allows(slug)));
        Ok(Brief {
            project_id: row.project_id,
            session_id: row.session_id,
            default_branch: project.default_branch.clone(),
            agent_prompt: own.prompt.clone(),
            agents_md: project.config.agents_md.clone(),
            skills: skills.collect(),
            connectors: connectors.cloned().collect(),
            tools: project.config.tools.clone(),
            model: row.model.clone().or_else(|| own.model.clone()),
            max_steps: self.caps.max_turn_steps,
        })
    }
}
