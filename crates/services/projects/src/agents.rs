//! A project's agents, and the schema of the file that declares them.

use std::sync::Arc;

use beeuni_api::{
    SessionId,
    projects::{self, AgentList, Choice, GetManifestSchema, ListAgents},
};
use beeuni_core::{Call, PublicCall, Result, Routes};
use beeuni_db::{Json, Query, Sql, params, sql};
use beeuni_manifest::{Agent, Network, Selection};

use crate::{ProjectState, Projects};

/// Stands in for an agent that has left the manifest.
static UNDECLARED: Agent = Agent {
    name: String::new(),
    model: None,
    secrets: Selection::Only(Vec::new()),
    skills: Selection::Only(Vec::new()),
    connectors: Selection::Only(Vec::new()),
    network: Network::Only(Vec::new()),
    prompt: None,
};

pub(crate) fn mount(routes: &mut Routes, projects: &Arc<Projects>) {
    routes.of(projects).add(list_agents).add_public(get_manifest_schema);
}

impl Projects {
    /// A session's agent, and then those of the sessions above it. It may use only what all of them allow.
    pub async fn session_agents<'a>(&self, project: &'a ProjectState, session_id: SessionId) -> Result<Vec<&'a Agent>> {
        const AGENTS: Sql = sql!("SELECT agents FROM sessions WHERE session_id = $1");
        let names: Option<Json<Vec<String>>> = self.core.db.by_key().optional(AGENTS, params![session_id]).await?;
        let Json(names) = names.ok_or_else(|| session_id.not_found())?;
        Ok(names.iter().map(|name| project.config.agent(Some(name)).unwrap_or(&UNDECLARED)).collect())
    }
}

fn listed(items: &[String]) -> Choice {
    if items.is_empty() { Choice::Word("none".into()) } else { Choice::List(items.to_vec()) }
}

fn selected(selection: &Selection) -> Choice {
    match selection {
        Selection::All => Choice::Word("all".into()),
        Selection::Only(names) => listed(names),
    }
}

async fn list_agents(service: Arc<Projects>, Call { proof, .. }: Call<ListAgents>) -> Result<AgentList> {
    let config = service.state(proof.project_id).await?.config;
    let agents = config.agents.iter().enumerate().map(|(position, agent)| projects::Agent {
        name: agent.name.clone(),
        is_default: position == 0,
        model: agent.model.clone(),
        secrets: selected(&agent.secrets),
        skills: selected(&agent.skills),
        connectors: selected(&agent.connectors),
        network: match &agent.network {
            Network::Public => Choice::Word("public".into()),
            Network::Only(hosts) => listed(hosts),
        },
        prompt: agent.prompt.clone(),
    });
    Ok(AgentList { agents: agents.collect() })
}

async fn get_manifest_schema(_: Arc<Projects>, _: PublicCall<GetManifestSchema>) -> Result<serde_json::Value> {
    Ok(beeuni_manifest::schema())
}
