//! `beeuni.yaml`, as it is written.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_saphyr::Spanned;

use crate::{
    Agent, Config, Connector, Declaration, Fault, Files, Network, Policy, Selection, did_you_mean,
    fault::quoted,
    files::read_text,
    lists::{Host, SecretName, SkillName, Slug, WordOrList},
    yaml::{self, fault_at},
};

const MAX_KIB: u64 = 256;
const MAX_AGENTS: usize = 100;
const MAX_CONNECTORS: usize = 200;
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
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
#[schemars(inline)]
struct AgentEntry {
    /// `<provider>/<model>`. By default, the project's model, or else the account's.
    #[schemars(with = "Option<String>")]
    model: Option<ModelId>,
    /// The connectors that it may call. By default, all.
    #[serde(deserialize_with = "WordOrList::given")]
    #[schemars(schema_with = "WordOrList::<Slug>::schema")]
    connectors: Option<WordOrList<Slug>>,
    /// The secrets that its sandbox gets as environment variables. By default, none.
    #[serde(deserialize_with = "WordOrList::given")]
    #[schemars(schema_with = "WordOrList::<SecretName>::schema")]
    secrets: Option<WordOrList<SecretName>>,
    /// The project's skills that it may load. By default, all.
    #[serde(deserialize_with = "WordOrList::given")]
    #[schemars(schema_with = "WordOrList::<SkillName>::schema")]
    skills: Option<WordOrList<SkillName>>,
    /// Where its sandbox may connect. By default, to public addresses.
    #[serde(deserialize_with = "WordOrList::given")]
    #[schemars(schema_with = "WordOrList::<Host>::schema")]
    network: Option<WordOrList<Host>>,
}

#[derive(Deserialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(try_from = "String")]
struct AgentName(String);

impl TryFrom<String> for AgentName {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        if ["model", "secrets", "skills", "network"].contains(&&*name) {
            return Err(format!("`{name}` is a setting of an agent. Indent it under the agent's name."));
        }
        let is_plain = name.chars().all(|letter| letter.is_alphanumeric() || "-_".contains(letter));
        if is_plain && (1..=64).contains(&name.chars().count()) {
            return Ok(Self(name));
        }
        Err(format!("{} cannot name an agent. Use 1 to 64 letters, digits, - or _.", quoted(&name)))
    }
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
struct ModelId(String);

impl TryFrom<String> for ModelId {
    type Error = String;

    fn try_from(id: String) -> Result<Self, String> {
        check_model_id(id.trim()).map(|()| Self(id.trim().to_owned()))
    }
}

/// Checks the form alone, since providers come and go.
pub fn check_model_id(id: &str) -> Result<(), String> {
    let has_both_parts = id.split_once('/').is_some_and(|(provider, model)| !provider.is_empty() && !model.is_empty());
    if has_both_parts && id.len() <= 250 && id.bytes().all(|byte| byte.is_ascii_graphic()) {
        return Ok(());
    }
    Err(format!("{} is not a model's id. Write <provider>/<model>, as `beeuni models ls` shows it.", quoted(id)))
}

pub fn schema() -> serde_json::Value {
    schemars::schema_for!(Manifest).to_value()
}

fn locate(files: &dyn Files) -> Result<Option<String>, Fault> {
    let is_manifest = |name: &String| matches!(&*name.to_ascii_lowercase(), "beeuni.yaml" | "beeuni.yml");
    let mut found = files.names("").into_iter().filter(is_manifest);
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
    let Manifest { version, default_agent, agents, connectors, policy } =
        yaml::parse::<Option<_>>(path, text)?.unwrap_or_default();
    if let Some(version) = version.filter(|version| !matches!(version.value.trim(), "1" | "1.0")) {
        let cause = format!("This Beeuni does not read version {}. Write `version: 1`.", quoted(&version.value));
        return Err(fault_at(path, Some(version.referenced), cause));
    }
    Ok(Config {
        agents: check_agents(path, as_written(agents), default_agent)?,
        connectors: check_connectors(path, as_written(connectors), files)?,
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

fn check_connectors(
    path: &str,
    entries: Vec<(String, Spanned<Declaration>)>,
    files: &dyn Files,
) -> Result<Vec<Connector>, Fault> {
    let mut connectors: Vec<Connector> = Vec::new();
    for (slug, Spanned { value, referenced, .. }) in entries {
        let fault = |cause| fault_at(path, Some(referenced), cause);
        if connectors.len() == MAX_CONNECTORS {
            return Err(fault(format!("A project has at most {MAX_CONNECTORS} connectors. Remove some.")));
        }
        let connector = Connector::new(&slug, value, files).map_err(fault)?;
        if connectors.iter().any(|other| other.slug == connector.slug) {
            return Err(fault(format!("Two connectors are named `{slug}`, letter case aside. Rename one.")));
        }
        connectors.push(connector);
    }
    Ok(connectors)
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

impl AgentEntry {
    fn into_agent(self, name: String) -> Agent {
        let secrets = self.secrets.map_or(Some(Vec::new()), |secrets| secrets.0);
        Agent {
            name,
            model: self.model.map(|model| model.0),
            secrets: secrets.map_or(Selection::All, Selection::Only),
            skills: in_lower_case(self.skills),
            connectors: in_lower_case(self.connectors),
            network: self.network.and_then(|network| network.0).map_or(Network::Public, Network::Only),
            prompt: None,
        }
    }
}

/// Skills and connectors are named in lower case, and an agent that lists none has all.
fn in_lower_case<I>(listed: Option<WordOrList<I>>) -> Selection {
    let names = listed.and_then(|listed| listed.0);
    names.map_or(Selection::All, |names| Selection::Only(names.iter().map(|name| name.to_lowercase()).collect()))
}
