//! Starting a session, which takes one commit.

use std::sync::Arc;

use beeuni_api::{
    Place, Plaintext, Problem, ProjectId, SessionId, UserId,
    grants::GrantKind,
    sessions::{Session, StartSession},
    turn::Entry,
};
use beeuni_core::{Call, Caller, Result, Routes};
use beeuni_db::{Blob, Json, Sql, Tx, params, sql};

use crate::{
    Sessions,
    entries::Record,
    idempotency::{self, Key},
    outfit::{IssuedToken, Outfit},
    queue::author,
    row::{Locked, Row},
};

/// Where a new session stands among others.
pub(crate) struct Family {
    session_id: SessionId,
    owner_id: UserId,
    parent_id: Option<SessionId>,
    root_id: SessionId,
    agents: Vec<String>,
}

pub(crate) struct NewSession {
    pub family: Family,
    pub project_id: ProjectId,
    pub model: Option<String>,
    pub base_commit: String,
    pub title: Option<String>,
}

pub(crate) fn mount(routes: &mut Routes, sessions: &Arc<Sessions>) {
    routes.of(sessions).add(start_session);
}

async fn start_session(sessions: Arc<Sessions>, call: Call<StartSession>) -> Result<Session> {
    let Call { proof, input, writer, request } = call;
    let Sessions { core, projects, caps, .. } = &*sessions;
    let (caller, project_id) = (proof.caller(), proof.project_id);
    let key = Key::of(&request, caller, project_id.as_str(), &input)?;
    let runs_agent = input.run_agent.unwrap_or(true);
    // A client that drives the sandbox itself may have nothing to say.
    let prompt = input.prompt.filter(|prompt| runs_agent || !prompt.trim().is_empty());
    prompt.as_deref().map(|prompt| caps.admit_text(prompt)).transpose()?;
    sessions.sandboxes.can_isolate().await?;

    let project = projects.state(project_id).await?;
    let agent = project.config.agent(input.agent.as_deref()).map_err(Problem::invalid_input)?;
    core.withheld(caller, project_id, GrantKind::Agent).await?.require_agent(&agent.name)?;
    let model = match &input.model {
        Some(asked) => Some(beeuni_gateway::resolve(core, *proof, Some(asked)).await?.id),
        None => None,
    };
    let masker = projects.masker(project_id).await?;
    let (prompt, title) = (prompt.map(|prompt| masker.mask(&prompt)), input.name.map(|name| masker.mask(&name)));

    let tx = writer.begin().await?;
    if let Some(earlier) = idempotency::find(&tx, key.as_ref()).await? {
        tx.commit(earlier).await?;
        return Ok(sessions.describe(sessions.row(earlier).await?));
    }
    let session_id = SessionId::generate();
    let family = sessions.admit_to_family(&tx, caller, session_id, vec![agent.name.clone()]).await?;
    let new = NewSession { family, project_id, model, base_commit: project.main_commit.clone(), title };
    let (mut session, token) = sessions.insert(&tx, new).await?;
    idempotency::remember(&tx, key.as_ref(), session_id).await?;
    match prompt {
        Some(text) if runs_agent => session.enqueue(author(caller), &text).await?,
        Some(text) => session.append_by(author(caller), &Record::Entry(Entry::User { text })).await?,
        None => {}
    }
    let row = session.save().await?;

    // The sandbox boots while the commit reaches the disk.
    sessions.sandboxes.start_new(Outfit::new(&row, project, token));
    writer.locate(Place {
        account_id: Some(proof.account_id),
        project_id: Some(project_id),
        session_id: Some(session_id),
    });
    if let Err(error) = tx.commit(session_id).await {
        sessions.sandboxes.remove(session_id).await?;
        return Err(error);
    }
    Ok(sessions.describe(row))
}

impl Sessions {
    /// One that a session starts is its child: it counts against the caps, and gets no more than its parent has.
    pub(crate) async fn admit_to_family(
        &self,
        tx: &Tx,
        caller: &Caller,
        session_id: SessionId,
        mut agents: Vec<String>,
    ) -> Result<Family> {
        let mut root_id = session_id;
        if let Some(parent_id) = caller.session_id {
            let parent = Row::load(tx, parent_id).await?;
            self.caps.admit_child(tx, parent.root_id, parent.agents.len()).await?;
            root_id = parent.root_id;
            // A session forks only itself or a child, whose further agents are all among its own.
            agents.truncate(1);
            agents.extend(parent.agents);
        }
        Ok(Family { session_id, owner_id: caller.user_id, parent_id: caller.session_id, root_id, agents })
    }

    /// Gives the new row, and its token.
    pub(crate) async fn insert<'a>(&'a self, tx: &'a Tx, new: NewSession) -> Result<(Locked<'a>, Plaintext)> {
        const INSERT: Sql = sql!(
            "INSERT INTO sessions (session_id, project_id, owner_id, parent_id, root_id, agents, model, base_commit,
                               credential_id, sealed_token, created_at, updated_at)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $11)"
        );
        let Family { session_id, owner_id, parent_id, root_id, agents } = new.family;
        let IssuedToken { credential_id, token, sealed } =
            self.outfitter.issue_token(tx, owner_id, new.project_id, session_id).await?;
        let values = params![
            session_id,
            new.project_id,
            owner_id,
            parent_id,
            root_id,
            Json(agents),
            new.model,
            new.base_commit,
            credential_id,
            Blob(&sealed),
            self.core.clock.now(),
        ];
        tx.execute(INSERT, values).await?;
        let mut session = Locked::take(&self.core, tx, session_id).await?;
        if let Some(title) = new.title {
            session.retitle(title).await?;
        }
        Ok((session, token))
    }
}
