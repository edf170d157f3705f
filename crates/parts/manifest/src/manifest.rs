//! `beeuni.yaml`, as it is written.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_saphyr::Spanned;

use crate::{
    Agent, Fault, Files, Network, Selection, did_you_mean,
    fault::quoted,
    files::read_text,
    lists::{Host, SecretName, SkillName, WordOrList},
    yaml::{self, fault_at},
};

const MAX_KIB: u64 = 256;
const MAX_AGENTS: usize = 100;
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
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
#[schemars(inline)]
struct AgentEntry {
    /// `<provider>/<model>`. By default, the project's model, or else the account's.
    #[schemars(with = "Option<String>")]
    model: Option<ModelId>,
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

/// The agents without their prompts: the default one, and then the rest as they are written.
pub(crate) fn read_agents(files: &dyn Files) -> Result<Vec<Agent>, Fault> {
    let path = locate(files)?;
    let text = path.as_ref().map(|path| read_text(files, path, MAX_KIB)).transpose()?.unwrap_or_default();
    let path = &path.unwrap_or_default();
    let Manifest { version, default_agent, agents } = yaml::parse::<Option<_>>(path, &text)?.unwrap_or_default();
    let fault = |location, cause| Err(fault_at(path, Some(location), cause));

    if let Some(version) = version.filter(|version| !matches!(version.value.trim(), "1" | "1.0")) {
        let cause = format!("This Beeuni does not read version {}. Write `version: 1`.", quoted(&version.value));
        return fault(version.referenced, cause);
    }
    let mut entries: Vec<_> = agents.into_iter().flatten().collect();
    entries.sort_by_key(|(_, entry)| (entry.referenced.line(), entry.referenced.column()));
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
        // A skill's name is its folder's, in lower case.
        let skills = self.skills.and_then(|skills| Some(skills.0?.iter().map(|name| name.to_lowercase()).collect()));
        Agent {
            name,
            model: self.model.map(|model| model.0),
            secrets: secrets.map_or(Selection::All, Selection::Only),
            skills: skills.map_or(Selection::All, Selection::Only),
            network: self.network.and_then(|network| network.0).map_or(Network::Public, Network::Only),
            prompt: None,
        }
    }
}
