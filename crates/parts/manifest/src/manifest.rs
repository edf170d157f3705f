//! `beeuni.yaml`, as it is written.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::Deserialize;
use serde_saphyr::Spanned;

use crate::{
    Agent, Config, Connector, Declaration, Fault, Files, Policy, Tool, ToolDeclaration,
    agent::{AgentEntry, AgentName},
    did_you_mean,
    fault::quoted,
    files::read_text,
    yaml::{self, fault_at},
};

const MAX_KIB: u64 = 256;
const MAX_AGENTS: usize = 100;
const MAX_CONNECTORS: usize = 200;
/// With the built-in ones, they must stay under the 128 that providers take.
const MAX_TOOLS: usize = 100;
/// The one agent of a project that declares none.
const BUILDER: &str = "builder";

/// What a Beeuni project declares. Only the file on the default branch counts.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "beeuni.yaml")]
struct Manifest {
    /// The version of this format.
    #[schemars(with = "Option<u8>", range(min = 1, max = 1))]
    version: Option<Spanned<String>>,
    /// The agent of a session that names none. By default, the first one.
    #[schemars(with = "Option<String>")]
    default_agent: Option<Spanned<String>>,
    /// Each agent by its name. Its prompt is `agents/<name>.md`.
    #[schemars(with = "Option<BTreeMap<String, Option<AgentEntry>>>")]
    agents: Option<BTreeMap<AgentName, Spanned<Option<AgentEntry>>>>,
    /// Each outside service by its slug, which starts the names of its actions.
    #[schemars(with = "Option<BTreeMap<String, Declaration>>")]
    connectors: Option<BTreeMap<String, Spanned<Declaration>>>,
    /// Which connector calls run, ask or are blocked. Without it, reads run and everything else asks.
    policy: Option<Policy>,
    /// Commands that agents can call as tools, each by its name.
    #[schemars(with = "Option<BTreeMap<String, ToolDeclaration>>")]
    tools: Option<BTreeMap<String, Spanned<ToolDeclaration>>>,
}

pub fn schema() -> serde_json::Value {
    schemars::schema_for!(Manifest).to_value()
}

pub fn is_manifest(file_name: &str) -> bool {
    matches!(&*file_name.to_ascii_lowercase(), "beeuni.yaml" | "beeuni.yml")
}

fn locate(files: &dyn Files) -> Result<Option<String>, Fault> {
    let mut found = files.names("").into_iter().filter(|name| is_manifest(name));
    match (found.next(), found.next()) {
        (Some(first), Some(second)) => Err(Fault::new(&first, format!("There is also {second}. Keep one of the two."))),
        (first, _) => Ok(first),
    }
}

/// The manifest's path and text. A project with none has an empty one.
pub(crate) fn read_manifest(files: &dyn Files) -> Result<(String, String), Fault> {
    match locate(files)? {
        Some(path) => read_text(files, &path, MAX_KIB).map(|text| (path, text)),
        None => Ok(("beeuni.yaml".into(), String::new())),
    }
}

/// All that the manifest alone declares: so no prompts, and no skills.
pub(crate) fn parse_manifest(path: &str, text: &str, files: &dyn Files) -> Result<Config, Fault> {
    let Manifest { version, default_agent, agents, connectors, policy, tools } =
        yaml::parse::<Option<_>>(path, text)?.unwrap_or_default();
    if let Some(version) = version.filter(|version| !matches!(version.value.trim(), "1" | "1.0")) {
        let cause = format!("This Beeuni does not read version {}. Write `version: 1`.", quoted(&version.value));
        return Err(fault_at(path, Some(version.referenced), cause));
    }
    Ok(Config {
        agents: check_agents(path, as_written(agents), default_agent)?,
        connectors: check_named(path, connectors, ("connectors", MAX_CONNECTORS), |slug, declared| {
            Connector::new(slug, declared, files)
        })?,
        tools: check_named(path, tools, ("tools", MAX_TOOLS), Tool::new)?,
        policy: policy.unwrap_or_default(),
        agents_md: None,
        skills: Vec::new(),
        broken_skills: Vec::new(),
    })
}

fn as_written<K, V>(entries: Option<BTreeMap<K, Spanned<V>>>) -> Vec<(K, Spanned<V>)> {
    let mut entries: Vec<_> = entries.into_iter().flatten().collect();
    entries.sort_by_key(|(_, entry)| (entry.referenced.line(), entry.referenced.column()));
    entries
}

fn check_named<Declared, T>(
    path: &str,
    entries: Option<BTreeMap<String, Spanned<Declared>>>,
    (plural, most): (&str, usize),
    check: impl Fn(&str, Declared) -> Result<T, String>,
) -> Result<Vec<T>, Fault> {
    let mut names = BTreeSet::new();
    let check_entry = |(name, Spanned { value, referenced, .. }): (String, Spanned<Declared>)| {
        let fault = |cause| fault_at(path, Some(referenced), cause);
        if names.len() == most {
            return Err(fault(format!("A project has at most {most} {plural}. Remove some.")));
        }
        let checked = check(&name, value).map_err(fault)?;
        if !names.insert(name.trim().to_lowercase()) {
            return Err(fault(format!("Two {plural} are named `{name}`, letter case aside. Rename one.")));
        }
        Ok(checked)
    };
    as_written(entries).into_iter().map(check_entry).collect()
}

/// The default one, and then the rest as they are written.
fn check_agents(
    path: &str,
    entries: Vec<(AgentName, Spanned<Option<AgentEntry>>)>,
    default_agent: Option<Spanned<String>>,
) -> Result<Vec<Agent>, Fault> {
    let fault = |location, cause| Err(fault_at(path, Some(location), cause));
    let mut agents: Vec<Agent> = Vec::new();
    for (AgentName(name), entry) in entries {
        if agents.len() == MAX_AGENTS {
            return fault(entry.referenced, format!("A project has at most {MAX_AGENTS} agents. Remove some."));
        }
        if agents.iter().any(|other| other.is_named(&name)) {
            return fault(entry.referenced, format!("Two agents are named `{name}`, letter case aside. Rename one."));
        }
        agents.push(entry.value.unwrap_or_default().into_agent(name));
    }
    if agents.is_empty() {
        agents.push(AgentEntry::default().into_agent(BUILDER.into()));
    }
    if let Some(Spanned { value: name, referenced, .. }) = default_agent {
        let Some(position) = agents.iter().position(|agent| agent.is_named(&name)) else {
            let suggestion = did_you_mean(&name, agents.iter().map(|agent| &*agent.name));
            return fault(
                referenced,
                format!("No agent is named {}.{suggestion} Name one from `agents`.", quoted(&name)),
            );
        };
        agents[..=position].rotate_right(1);
    }
    Ok(agents)
}
