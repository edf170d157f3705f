use beeuni_api::{
    excerpt,
    projects::{Agent, ListAgents},
};

use super::prelude::*;

commands! {
    /// List the project's agents
    Ls: "agents ls" => list,
    args: {},
    examples: ["agents ls"],

    /// Show an agent's settings and prompt
    Show: "agents show" => show,
    args: {
        /// [default: the default agent]
        name: Option<String>,
    },
    examples: ["agents show builder"],
}

rows! {
    Agent: |agent| {
        "Name" => agent.name,
        "Default" => agent.is_default,
        "Model" => agent.model,
        "Secrets" => agent.secrets,
        "Skills" => agent.skills,
        "Connectors" => agent.connectors,
        "Network" => agent.network,
    }
}

async fn list(cli: &Cli, _: Ls) -> Result {
    let input = ListAgents { project_id: cli.project().await? };
    cli.show(input, |reply| table(&reply.agents, "No agents. Declare one in beeuni.yaml.")).await
}

async fn show(cli: &Cli, Show { name }: Show) -> Result {
    let agents = cli.call(ListAgents { project_id: cli.project().await? }).await?.agents;
    let is_wanted =
        |agent: &&Agent| name.as_ref().map_or(agent.is_default, |name| agent.name.eq_ignore_ascii_case(name));
    let agent = agents.iter().find(is_wanted).ok_or_else(|| {
        let name = excerpt(name.as_deref().unwrap_or_default());
        Failure::Failed(format!("There is no agent {name}. `beeuni agents ls` lists them."))
    })?;
    cli.print(agent, agent.prompt.iter().fold(details(agent), |view, prompt| view.text(format!("\n{prompt}"))))
}
