use beeuni_api::{
    agents::{AddAgent, RemoveAgent, UpdateAgent},
    excerpt,
    projects::{Agent, Choice, ListAgents},
};

use super::{changes::unless_proposed, prelude::*};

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

    /// Add an agent. It gets no secrets unless --secrets says so
    Add: "agents add" => add,
    args: {
        /// Up to 64 letters, digits, - or _
        name: String,
        #[command(flatten)]
        settings: Settings,
    },
    examples: ["agents add reviewer --prompt 'Review the code, and change nothing.' --network none"],

    /// Change an agent's prompt or settings
    #[command(mut_group("Settings", |settings| settings.required(true)))]
    Set: "agents set" => set,
    args: {
        /// As `agents ls` gives it
        name: String,
        #[command(flatten)]
        settings: Settings,
    },
    examples: ["agents set builder --secrets NPM_TOKEN,REGION", "agents set reviewer --prompt - < reviewer.md"],

    /// Choose the agent of sessions that name none, or print its name
    ChooseDefault: "agents default" => choose_default,
    args: {
        /// As `agents ls` gives it
        name: Option<String>,
    },
    examples: ["agents default reviewer"],

    /// Remove an agent. The file of its prompt stays
    Rm: "agents rm" => remove,
    args: {
        /// As `agents ls` gives it
        name: String,
    },
    examples: ["agents rm reviewer"],
}

#[derive(clap::Args)]
struct Settings {
    /// Its instructions, or - to read them from standard input
    #[arg(long, allow_hyphen_values = true)]
    prompt: Option<String>,
    /// As <provider>/<model>, or "" for the project's
    #[arg(long)]
    model: Option<String>,
    /// all, none, or names with commas between them
    #[arg(long, value_name = "LIST")]
    secrets: Vec<String>,
    /// all, none, or names with commas between them
    #[arg(long, value_name = "LIST")]
    skills: Vec<String>,
    /// all, none, or slugs with commas between them
    #[arg(long, value_name = "LIST")]
    connectors: Vec<String>,
    /// public, none, or hosts with commas between them
    #[arg(long, value_name = "LIST")]
    network: Vec<String>,
    /// Also make it the default agent
    #[arg(long)]
    default: bool,
}

impl Settings {
    async fn of(self, cli: &Cli, name: String) -> Result<UpdateAgent> {
        let choice = |given: Vec<String>| (!given.is_empty()).then(|| Choice::from(&*given.join(",")));
        Ok(UpdateAgent {
            prompt: if self.prompt.as_deref() == Some("-") { Some(cli.read_input("prompt")?) } else { self.prompt },
            model: self.model,
            secrets: choice(self.secrets),
            skills: choice(self.skills),
            connectors: choice(self.connectors),
            network: choice(self.network),
            is_default: self.default.then_some(true),
            ..UpdateAgent::named(cli.project().await?, name)
        })
    }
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

async fn find(cli: &Cli, name: Option<String>) -> Result<Agent> {
    let agents = cli.call(ListAgents { project_id: cli.project().await? }).await?.agents;
    let is_wanted =
        |agent: &Agent| name.as_ref().map_or(agent.is_default, |name| agent.name.eq_ignore_ascii_case(name));
    agents.into_iter().find(is_wanted).ok_or_else(|| {
        let name = excerpt(name.as_deref().unwrap_or_default());
        Failure::Failed(format!("There is no agent {name}. `beeuni agents ls` lists them."))
    })
}

async fn show(cli: &Cli, Show { name }: Show) -> Result {
    let agent = find(cli, name).await?;
    cli.print(&agent, agent.prompt.iter().fold(details(&agent), |view, prompt| view.text(format!("\n{prompt}"))))
}

async fn add(cli: &Cli, Add { name, settings }: Add) -> Result {
    let done = format!("Added the agent {name}.");
    cli.show(AddAgent::from(settings.of(cli, name).await?), |reply| {
        unless_proposed(reply.change_request.as_ref(), note(done))
    })
    .await
}

async fn set(cli: &Cli, Set { name, settings }: Set) -> Result {
    let done = format!("Saved the agent {name}.");
    cli.show(settings.of(cli, name).await?, |reply| unless_proposed(reply.change_request.as_ref(), note(done))).await
}

async fn choose_default(cli: &Cli, ChooseDefault { name }: ChooseDefault) -> Result {
    let Some(name) = name else { return find(cli, None).await.and_then(|agent| cli.print(&agent, text(&agent.name))) };
    let done = format!("{name} is the default agent.");
    let input = UpdateAgent { is_default: Some(true), ..UpdateAgent::named(cli.project().await?, name) };
    cli.show(input, |reply| unless_proposed(reply.change_request.as_ref(), note(done))).await
}

async fn remove(cli: &Cli, Rm { name }: Rm) -> Result {
    let (project_id, done) = (cli.project().await?, format!("Removed the agent {name}."));
    cli.confirm(&format!("Remove the agent {name}? Its sessions can run no more turns."))?;
    cli.show(RemoveAgent { project_id, name }, |reply| unless_proposed(reply.change_request.as_ref(), note(done))).await
}
