//! A project's sessions, and starting one.

use askama::Template;
use beeuni_api::{
    projects::{Agent, GetProject, ListAgents, Project},
    providers::{ListProjectModels, ModelList},
    sessions::{ListSessions, RestoreSession, Session, SessionPage, StartSession},
};

use crate::{
    Result,
    frame::Frame,
    respond::{redirect, render},
    visit::Visit,
};

#[derive(Template)]
#[template(path = "project.html")]
struct ProjectPage {
    visit: Visit,
    frame: Frame,
    project: Project,
    agents: Vec<Agent>,
    models: ModelList,
    is_bin: bool,
    page: SessionPage,
}

impl ProjectPage {
    fn owns(&self, session: &Session) -> bool {
        session.owner_id == self.frame.me.user_id
    }

    /// Also where the only one that they may use is not the default.
    fn offers_agents(&self) -> bool {
        self.agents.iter().any(|agent| !agent.is_default)
    }
}

pub async fn show(visit: Visit) -> Result {
    let (project_id, cursor) = (visit.project_id()?, visit.query.parse_filled("cursor")?);
    let (query, is_bin) = (visit.query.filled("query").map(Into::into), visit.query.has("deleted", "true"));
    let project = visit.call(GetProject { project_id }).await?;
    let mut agents = visit.call(ListAgents { project_id }).await?.agents;
    agents.retain(|agent| !agent.is_withheld);
    let models = visit.call(ListProjectModels { project_id }).await?;
    let page =
        visit.call(ListSessions { project_id, query, mine: None, deleted: Some(is_bin), limit: None, cursor }).await?;
    render(&ProjectPage { frame: Frame::load(&visit).await?, visit, project, agents, models, is_bin, page })
}

pub async fn start(visit: Visit) -> Result {
    let [agent, model] = ["agent", "model"].map(|name| visit.form.filled(name).map(Into::into));
    let prompt = Some(visit.form.lines("text")).filter(|text| !text.trim().is_empty());
    let session = StartSession { project_id: visit.project_id()?, prompt, name: None, agent, model, run_agent: None };
    redirect(&visit.call_once(session).await?.url)
}

pub async fn restore(visit: Visit) -> Result {
    redirect(&visit.call(RestoreSession { session_id: visit.form.parse("target")? }).await?.url)
}
