//! A project's agents, and the schema of the file that declares them.

use std::{
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    sync::Arc,
};

use beeuni_api::{
    Problem, SessionId,
    agents::{AddAgent, RemoveAgent, UpdateAgent},
    can,
    changes::Edited,
    grants::GrantKind,
    projects::{self, AgentList, AgentTool, Choice, GetManifestSchema, ListAgents},
};
use beeuni_core::{Call, PublicCall, Result, Routes};
use beeuni_db::{Json, Query, Sql, params, sql};
use beeuni_manifest::{Agent, Config, Network, Selection};
use serde_json::json;

use crate::{ProjectState, Projects, edits::Edit};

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
    routes
        .of(projects)
        .add(list_agents)
        .add(add_agent)
        .add(update_agent)
        .add(remove_agent)
        .add_public(get_manifest_schema);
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

/// `every` is the word for no list at all.
fn choice(every: &str, listed: Option<&[String]>) -> Choice {
    match listed {
        None => Choice::Word(every.into()),
        Some([]) => Choice::Word("none".into()),
        Some(items) => Choice::List(items.to_vec()),
    }
}

fn version(agent: &Agent) -> String {
    format!("{:016x}", BuildHasherDefault::<DefaultHasher>::new().hash_one(format!("{agent:?}")))
}

async fn list_agents(service: Arc<Projects>, Call { proof, .. }: Call<ListAgents>) -> Result<AgentList> {
    let (core, caller, config) = (&service.core, proof.caller(), service.state(proof.project_id).await?.config);
    let withheld = core.withheld(caller, proof.project_id, GrantKind::Agent).await?;
    let sees_all = core.check::<can::ManageGrants>(caller, proof.project_id.as_str()).await.is_ok();
    let agents = config.agents.iter().enumerate().map(|(position, agent)| projects::Agent {
        name: agent.name.clone(),
        is_default: position == 0,
        model: agent.model.clone(),
        secrets: choice("all", agent.secrets.listed()),
        skills: choice("all", agent.skills.listed()),
        connectors: choice("all", agent.connectors.listed()),
        network: choice("public", agent.network.listed()),
        prompt: agent.prompt.clone(),
        version: version(agent),
        is_withheld: withheld.has(&agent.name),
    });
    let agents = agents.filter(|agent| sees_all || !agent.is_withheld);
    let tools = config.tools.iter().map(|tool| AgentTool {
        name: tool.name.clone(),
        description: tool.declaration.description.clone(),
        run: tool.declaration.run.clone(),
        input_schema: tool.schema(),
    });
    Ok(AgentList { agents: agents.collect(), tools: tools.collect() })
}

fn position(config: &Config, name: &str) -> Result<usize, Problem> {
    let found = config.agent(Some(name)).map_err(Problem::not_found)?;
    Ok(config.agents.iter().take_while(|agent| agent.name != found.name).count())
}

/// Gives the agent at `position` each field that `wanted` has.
fn apply(config: &mut Config, position: usize, wanted: &AddAgent) -> Result<(), Problem> {
    let AddAgent { prompt, model, secrets, skills, connectors, network, is_default, .. } = wanted;
    let agent = &mut config.agents[position];
    let lists = [("secrets", secrets), ("skills", skills), ("connectors", connectors), ("network", network)];
    let lists = lists.into_iter().filter_map(|(key, choice)| Some((key, json!(choice.as_ref()?))));
    let model = model.as_ref().map(|model| ("model", json!((!model.trim().is_empty()).then_some(model))));
    lists.chain(model).try_for_each(|(key, value)| agent.set(key, value)).map_err(Problem::invalid_input)?;

    let prompt = prompt.as_ref().map(|prompt| prompt.trim_end().replace("\r\n", "\n"));
    if let Some(prompt) = prompt.filter(|new| agent.prompt.as_deref().map(str::trim_end).unwrap_or_default() != new) {
        agent.prompt = Some(prompt + "\n");
    }
    match is_default {
        Some(true) => config.agents[..=position].rotate_right(1),
        Some(false) if position == 0 => return Err(is_the_default(agent)),
        _ => {}
    }
    Ok(())
}

fn is_the_default(Agent { name, .. }: &Agent) -> Problem {
    Problem::conflict(format!(
        "{name} is the default agent. First choose another, with `beeuni agents default <name>`."
    ))
}

async fn add_agent(service: Arc<Projects>, Call { proof, input, writer, .. }: Call<AddAgent>) -> Result<Edited> {
    let agent = Agent::new(&input.name).map_err(Problem::invalid_input)?;
    let add = move |Edit { config, .. }: &mut Edit<'_>| {
        if let Ok(Agent { name, .. }) = config.agent(Some(&agent.name)) {
            let detail = format!("There is an agent named {name} already. Change it with `beeuni agents set {name}`.");
            return Err(Problem::conflict(detail));
        }
        config.agents.push(agent.clone());
        apply(config, config.agents.len() - 1, &input)?;
        Ok(format!("Add the agent {}", agent.name))
    };
    service.edit(&proof, &writer, add).await
}

async fn update_agent(service: Arc<Projects>, Call { proof, input, writer, .. }: Call<UpdateAgent>) -> Result<Edited> {
    let (seen, wanted) = (input.version.clone(), AddAgent::from(input));
    let update = move |Edit { config, .. }: &mut Edit<'_>| {
        let position = position(config, &wanted.name)?;
        let before = config.agents[position].clone();
        if seen.as_ref().is_some_and(|seen| *seen != version(&before)) {
            let next = "Nothing was saved. Look at it as it is now, and then save again to replace that.";
            return Err(
                Problem::conflict(format!("{} was changed meanwhile. {next}", before.name)).with_code("agent_changed")
            );
        }
        apply(config, position, &wanted)?;
        Ok(match config.agents[0] == before {
            true => format!("Make {} the default agent", before.name),
            false => format!("Change the agent {}", before.name),
        })
    };
    service.edit(&proof, &writer, update).await
}

async fn remove_agent(service: Arc<Projects>, Call { proof, input, writer, .. }: Call<RemoveAgent>) -> Result<Edited> {
    let remove = move |Edit { config, .. }: &mut Edit<'_>| match position(config, &input.name)? {
        0 => Err(is_the_default(&config.agents[0])),
        position => Ok(format!("Remove the agent {}", config.agents.remove(position).name)),
    };
    service.edit(&proof, &writer, remove).await
}

async fn get_manifest_schema(_: Arc<Projects>, _: PublicCall<GetManifestSchema>) -> Result<serde_json::Value> {
    Ok(beeuni_manifest::schema())
}
