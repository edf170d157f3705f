//! Which connector calls run, which wait for a person, and which are refused.

mod change;
mod condition;
mod pattern;

use std::{collections::BTreeMap, fmt};

pub use condition::{Condition, parse_conditions};
pub use pattern::Pattern;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, de::Error};
use serde_json::{Map, Value};

use crate::{Risk, fault::quoted, words::any_case};

const MAX_RULES: usize = 1000;

/// What becomes of a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
pub enum Effect {
    Allow,
    Ask,
    Block,
}

/// What becomes of a call that no rule matches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
pub enum Fallback {
    Allow,
    #[default]
    AskOnWrite,
    Ask,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
pub struct Policy {
    /// For a call that no rule matches. `ask_on_write` runs reads, and asks for the rest.
    #[serde(default, deserialize_with = "any_case")]
    pub default: Fallback,
    /// The first match wins.
    #[serde(default, deserialize_with = "rules")]
    #[schemars(with = "Option<Vec<Rule>>")]
    pub rules: Vec<Rule>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
pub struct Rule {
    #[serde(rename = "match")]
    pub pattern: Pattern,
    #[serde(rename = "action", deserialize_with = "any_case")]
    pub effect: Effect,
    /// Only for actions of this risk.
    #[serde(default, deserialize_with = "any_case", skip_serializing_if = "Option::is_none")]
    pub risk: Option<Risk>,
    /// Only where each of these arguments, such as `body.team`, is as given. A condition that cannot be decided
    /// matches `block` and `ask`, and never `allow`.
    #[serde(default, deserialize_with = "conditions", skip_serializing_if = "BTreeMap::is_empty")]
    pub when: BTreeMap<String, Condition>,
    /// `ask`: a manager other than the caller must approve.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub second_person: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Decision {
    pub effect: Effect,
    /// The rule that matched, and its number from 1. With none, the default decided.
    pub rule: Option<(usize, Rule)>,
    pub second_person: bool,
}

impl Policy {
    /// `tool` is `<connector>.<action>`, as the connector spells it.
    pub fn decide(&self, tool: &str, risk: Risk, args: &Map<String, Value>) -> Decision {
        let matched = (1..).zip(&self.rules).find(|(_, rule)| rule.covers(tool, risk) && rule.accepts(args));
        let effect = match (matched, self.default) {
            (Some((_, rule)), _) => rule.effect,
            (None, Fallback::Allow) => Effect::Allow,
            (None, Fallback::AskOnWrite) if risk == Risk::Read => Effect::Allow,
            (None, _) => Effect::Ask,
        };
        let second_person = matched.is_some_and(|(_, rule)| rule.second_person);
        Decision { effect, rule: matched.map(|(number, rule)| (number, rule.clone())), second_person }
    }

    /// Whether a rule depends on that connector staying what it is.
    pub fn names(&self, slug: &str) -> bool {
        self.rules.iter().any(|rule| rule.names(slug))
    }

    /// Whether a rule that asks or blocks names it, so that another road to its service would get round the rule.
    pub fn restricts(&self, slug: &str) -> bool {
        self.restrictions(slug).next().is_some()
    }

    /// Whether every such rule that names `other` names `slug` too, and at least one more does.
    pub fn is_stricter_on(&self, slug: &str, other: &str) -> bool {
        self.restrictions(other).all(|rule| rule.names(slug)) && self.restrictions(slug).any(|rule| !rule.names(other))
    }

    fn restrictions(&self, slug: &str) -> impl Iterator<Item = &Rule> {
        self.rules.iter().filter(move |rule| rule.effect != Effect::Allow && rule.names(slug))
    }
}

impl Rule {
    pub fn new(pattern: Pattern, effect: Effect) -> Self {
        Self { pattern, effect, risk: None, when: BTreeMap::new(), second_person: false }
    }

    /// Whether it is about that action, whatever the arguments.
    pub fn covers(&self, tool: &str, risk: Risk) -> bool {
        self.pattern.matches(tool) && self.risk.is_none_or(|own| own == risk)
    }

    /// Each condition with its field, and whether it holds. `None` is undecided.
    pub fn test(&self, args: &Map<String, Value>) -> impl Iterator<Item = (&str, &Condition, Option<bool>)> {
        self.when.iter().map(|(path, condition)| (&**path, condition, condition.on_field(args, path)))
    }

    fn accepts(&self, args: &Map<String, Value>) -> bool {
        self.test(args).all(|(.., holds)| holds.unwrap_or(self.effect != Effect::Allow))
    }

    /// All that narrows it, in words.
    pub fn conditions(&self) -> Option<String> {
        let risk = self.risk.map(|risk| format!("its risk is {risk}"));
        let conditions = self.when.iter().map(|(path, condition)| format!("{path} is {condition}"));
        risk.into_iter().chain(conditions).reduce(|all, next| format!("{all} and {next}"))
    }

    /// A rule for every call is only another default.
    fn names(&self, slug: &str) -> bool {
        let is_for_all = self.pattern.matches_all() && self.risk.is_none() && self.when.is_empty();
        !is_for_all && self.pattern.reaches(slug)
    }

    /// What its fields cannot check one by one.
    fn check(&self) -> Result<(), String> {
        if self.second_person && self.effect != Effect::Ask {
            return Err("`second_person` is for a rule that asks. Remove it, or write `action: ask`.".into());
        }
        let is_step = |step: &str| !step.is_empty() && !step.contains('*') && !step.starts_with(char::is_whitespace);
        match self.when.keys().find(|path| path.starts_with("$.") || !path.split('.').all(is_step)) {
            Some(path) => Err(format!(
                "{} is not an argument's name. Write its steps with dots between them, such as `body.team`.",
                quoted(path)
            )),
            None => Ok(()),
        }
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let who = if self.second_person { " a second person for" } else { "" };
        write!(formatter, "{}{who} {}", self.effect, self.pattern)?;
        self.conditions().map_or(Ok(()), |conditions| write!(formatter, " when {conditions}"))
    }
}

/// What decided, as in "blocked by …".
impl fmt::Display for Decision {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.rule {
            Some((number, rule)) => write!(formatter, "rule {number} of the project's policy ({rule})"),
            None => formatter.write_str("the default of the project's policy"),
        }
    }
}

fn rules<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Rule>, D::Error> {
    /// Checked as it is read, so that a fault has its line.
    #[derive(Deserialize)]
    #[serde(try_from = "Rule")]
    struct Checked(Rule);

    impl TryFrom<Rule> for Checked {
        type Error = String;

        fn try_from(rule: Rule) -> Result<Self, String> {
            rule.check().map(|()| Self(rule))
        }
    }

    let rules = Option::<Vec<Checked>>::deserialize(deserializer)?.into_iter().flatten();
    let policy = Policy { rules: rules.map(|rule| rule.0).collect(), ..Policy::default() };
    policy.check().map(|()| policy.rules).map_err(D::Error::custom)
}

/// With its conditions commented out, a rule must not come to match every call.
fn conditions<'de, D: Deserializer<'de>>(deserializer: D) -> Result<BTreeMap<String, Condition>, D::Error> {
    Option::deserialize(deserializer)?
        .ok_or_else(|| D::Error::custom("`when` is empty. Add a condition, or remove it."))
}
