//! An agent, and its entry in `beeuni.yaml`.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::{
    Network, Selection, did_you_mean,
    fault::quoted,
    lists::{Host, Item, SecretName, SkillName, Slug, WordOrList},
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Agent {
    pub name: String,
    pub model: Option<String>,
    pub secrets: Selection,
    pub skills: Selection,
    pub connectors: Selection,
    pub network: Network,
    /// The text of `agents/<name>.md`.
    pub prompt: Option<String>,
}

impl Agent {
    /// One with every setting at its default. Errors here are for the user.
    pub fn new(name: &str) -> Result<Self, String> {
        AgentName::try_from(name.trim().to_owned()).map(|name| AgentEntry::default().into_agent(name.0))
    }

    /// Its settings as `beeuni.yaml` spells them.
    pub(crate) fn settings(&self) -> Map<String, Value> {
        let spelled = |every, listed: Option<&[String]>| match listed {
            None => json!(every),
            Some([]) => json!("none"),
            Some(items) => json!(items),
        };
        let settings = [
            ("model", json!(self.model)),
            ("secrets", spelled(SecretName::EVERY, self.secrets.listed())),
            ("skills", spelled(SkillName::EVERY, self.skills.listed())),
            ("connectors", spelled(Slug::EVERY, self.connectors.listed())),
            ("network", spelled(Host::EVERY, self.network.listed())),
        ];
        settings.into_iter().map(|(key, value)| (key.into(), value)).collect()
    }

    /// Changes one setting to a value that is spelled, and checked, as in `beeuni.yaml`.
    pub fn set(&mut self, key: &str, value: Value) -> Result<(), String> {
        let mut settings = self.settings();
        settings.insert(key.into(), value);
        let entry = AgentEntry::deserialize(Value::from(settings)).map_err(|cause| format!("`{key}`: {cause}"))?;
        *self = Self { prompt: self.prompt.take(), ..entry.into_agent(self.name.clone()) };
        Ok(())
    }

    pub(crate) fn prompt_path(&self) -> String {
        format!("agents/{}.md", self.name)
    }

    pub fn is_named(&self, name: &str) -> bool {
        self.name.to_lowercase() == name.trim().to_lowercase()
    }

    pub(crate) fn lists_absent(&self, noun: &str, selection: &Selection, names: &[&str]) -> Option<String> {
        let Selection::Only(listed) = selection else { return None };
        let absent = listed.iter().find(|listed| !names.contains(&listed.as_str()))?;
        let (agent, suggestion, absent) = (&self.name, did_you_mean(absent, names.iter().copied()), quoted(absent));
        Some(format!(
            "The agent `{agent}` lists a {noun} {absent} that is not there.{suggestion} Add the {noun}, or unlist it."
        ))
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
#[schemars(inline)]
pub(crate) struct AgentEntry {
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
pub(crate) struct AgentName(pub(crate) String);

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

impl AgentEntry {
    pub(crate) fn into_agent(self, name: String) -> Agent {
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
