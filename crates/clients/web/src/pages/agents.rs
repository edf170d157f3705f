//! A project's agents and tools, and the form that adds or edits an agent.

use askama::Template;
use beeuni_api::{
    Problem,
    agents::{AddAgent, RemoveAgent, UpdateAgent},
    changes::Edited,
    excerpt,
    projects::{Agent, AgentList, Choice, ListAgents},
    providers::{ListProjectModels, ModelList},
};

use crate::{
    Result,
    frame::Frame,
    respond::{redirect, render},
    visit::Visit,
};

#[derive(Template)]
#[template(path = "agents.html")]
struct AgentsPage {
    visit: Visit,
    frame: Frame,
    list: AgentList,
}

#[derive(Template)]
#[template(path = "agent.html")]
struct AgentPage {
    visit: Visit,
    frame: Frame,
    /// With no name, one that is yet to be added.
    agent: Agent,
    models: ModelList,
}

impl AgentPage {
    /// Also the agent's own, which may have left the account.
    fn model_ids(&self) -> Vec<&str> {
        let known = self.models.models.iter().map(|model| &*model.id);
        let own = self.agent.model.as_deref().filter(|own| known.clone().all(|id| id != *own));
        own.into_iter().chain(known).collect()
    }

    fn was_overtaken(&self) -> bool {
        self.visit.refusal.as_ref().is_some_and(|refusal| refusal.problem.code == "agent_changed")
    }

    fn has_model(&self, id: &str) -> bool {
        self.visit.typed("model").or(self.agent.model.as_deref()) == Some(id)
    }
}

pub async fn list(visit: Visit) -> Result {
    let list = visit.call(ListAgents { project_id: visit.project_id()? }).await?;
    render(&AgentsPage { frame: Frame::load(&visit).await?, visit, list })
}

pub async fn show(visit: Visit) -> Result {
    let (name, agents) = (name(&visit), visit.call(ListAgents { project_id: visit.project_id()? }).await?.agents);
    let absent = || Problem::not_found(format!("This project has no agent {}. Check the link.", excerpt(&name)));
    show_form(visit, agents.into_iter().find(|agent| agent.name.eq_ignore_ascii_case(&name)).ok_or_else(absent)?).await
}

pub async fn show_new(visit: Visit) -> Result {
    let [secrets, skills, connectors, network] = ["none", "all", "all", "public"].map(Choice::from);
    let (name, version, is_withheld) = Default::default();
    let agent = Agent {
        name,
        is_default: false,
        model: None,
        secrets,
        skills,
        connectors,
        network,
        prompt: None,
        version,
        is_withheld,
    };
    show_form(visit, agent).await
}

async fn show_form(visit: Visit, agent: Agent) -> Result {
    let models = visit.call(ListProjectModels { project_id: visit.project_id()? }).await?;
    render(&AgentPage { frame: Frame::load(&visit).await?, visit, agent, models })
}

fn name(visit: &Visit) -> String {
    visit.path.unescaped("agent")
}

fn typed(visit: &Visit, name: String) -> Result<UpdateAgent> {
    let (text, choice) = (|field| Some(visit.form.text(field).into()), |field| Some(visit.form.text(field).into()));
    Ok(UpdateAgent {
        prompt: text("prompt"),
        model: text("model"),
        secrets: choice("secrets"),
        skills: choice("skills"),
        connectors: choice("connectors"),
        network: choice("network"),
        version: visit.form.filled("version").map(String::from),
        ..UpdateAgent::named(visit.project_id()?, name)
    })
}

fn done(visit: &Visit, edited: Edited) -> Result {
    visit.after_edit(&edited.change_request, || redirect(&format!("/projects/{}/agents", visit.project_id()?)))
}

pub async fn add(visit: Visit) -> Result {
    let mut agent = typed(&visit, visit.form.text("name").into())?;
    // A blank form must not empty a prompt file that is there already.
    agent.prompt.take_if(|prompt| prompt.trim().is_empty());
    done(&visit, visit.call(AddAgent::from(agent)).await?)
}

pub async fn save(visit: Visit) -> Result {
    done(&visit, visit.call(typed(&visit, name(&visit))?).await?)
}

pub async fn make_default(visit: Visit) -> Result {
    let input = UpdateAgent { is_default: Some(true), ..UpdateAgent::named(visit.project_id()?, name(&visit)) };
    done(&visit, visit.call(input).await?)
}

pub async fn remove(visit: Visit) -> Result {
    done(&visit, visit.call(RemoveAgent { project_id: visit.project_id()?, name: name(&visit) }).await?)
}
