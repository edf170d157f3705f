//! Values that are a word or a list: what an agent may use, and where it may connect.

use std::{fmt, marker::PhantomData};

use beeuni_net::{HostRule, Reach};
use schemars::{Schema, SchemaGenerator, json_schema};
use serde::{
    Deserialize, Deserializer,
    de::{Error, SeqAccess, Visitor},
};

use crate::{check_slug, fault::quoted};

/// Which of a project's secrets, skills or connectors an agent gets.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Selection {
    All,
    Only(Vec<String>),
}

impl Selection {
    /// `None` for all.
    pub fn listed(&self) -> Option<&[String]> {
        if let Self::Only(names) = self { Some(names) } else { None }
    }

    pub fn allows(&self, name: &str) -> bool {
        match self {
            Self::All => true,
            Self::Only(names) => names.iter().any(|listed| listed == name),
        }
    }
}

/// Where an agent's sandbox may connect.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Network {
    Public,
    Only(Vec<String>),
}

impl Network {
    /// `None` for every public address.
    pub fn listed(&self) -> Option<&[String]> {
        if let Self::Only(hosts) = self { Some(hosts) } else { None }
    }

    pub fn reach(&self) -> Reach {
        match self {
            Self::Public => Reach::Public,
            Self::Only(hosts) if hosts.is_empty() => Reach::Nothing,
            Self::Only(hosts) => Reach::Hosts(hosts.iter().filter_map(|host| host.parse().ok()).collect()),
        }
    }
}

/// What a list holds.
pub(crate) trait Item {
    /// The word that stands for every item.
    const EVERY: &str;

    fn check(item: &str) -> Result<(), String>;
}

pub(crate) struct SecretName;
pub(crate) struct SkillName;
pub(crate) struct Slug;
pub(crate) struct Host;

impl Item for SecretName {
    const EVERY: &str = "all";

    fn check(name: &str) -> Result<(), String> {
        let is_variable = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        // Not quoted, since it may be a value.
        is_variable.then_some(()).ok_or_else(|| {
            "This is not a secret's name. List names such as NPM_TOKEN, and give them values with `beeuni secrets set`."
                .into()
        })
    }
}

impl Item for SkillName {
    const EVERY: &str = "all";

    fn check(name: &str) -> Result<(), String> {
        let is_path = name.contains('/');
        (!is_path).then_some(()).ok_or_else(|| format!("{} is a path. Write the skill's name alone.", quoted(name)))
    }
}

impl Item for Slug {
    const EVERY: &str = "all";

    fn check(slug: &str) -> Result<(), String> {
        check_slug(slug).map(drop)
    }
}

impl Item for Host {
    const EVERY: &str = "public";

    fn check(host: &str) -> Result<(), String> {
        host.parse::<HostRule>().map(drop).map_err(|cause| format!("{cause}."))
    }
}

/// The items, or `None` for every item.
pub(crate) struct WordOrList<I>(pub(crate) Option<Vec<String>>, PhantomData<I>);

impl<I: Item> WordOrList<I> {
    /// Refuses a key with no value: with its items commented out, a list must not come to mean everything.
    pub(crate) fn given<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Self>, D::Error> {
        deserializer.deserialize_any(Self(None, PhantomData)).map(Some)
    }

    pub(crate) fn schema(_: &mut SchemaGenerator) -> Schema {
        let list = json_schema!({ "type": "array", "items": { "type": "string" } });
        json_schema!({ "anyOf": [{ "enum": [I::EVERY, "none"] }, list] })
    }
}

impl<'de, I: Item> Visitor<'de> for WordOrList<I> {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}, none, or a list in brackets", I::EVERY)
    }

    fn visit_str<E: Error>(self, word: &str) -> Result<Self, E> {
        match word.trim().to_ascii_lowercase() {
            word if word == I::EVERY => Ok(self),
            word if word == "none" => Ok(Self(Some(Vec::new()), PhantomData)),
            _ => {
                Err(E::custom(format!("{} is not {}, none or a list. Write a list as [a, b].", quoted(word), I::EVERY)))
            }
        }
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Self, A::Error> {
        let mut items = Vec::new();
        while let Some(Checked::<I>(item, _)) = list.next_element()? {
            items.push(item);
        }
        Ok(Self(Some(items), PhantomData))
    }
}

#[derive(Deserialize)]
#[serde(try_from = "String", bound = "I: Item")]
struct Checked<I>(String, PhantomData<I>);

impl<I: Item> TryFrom<String> for Checked<I> {
    type Error = String;

    fn try_from(item: String) -> Result<Self, String> {
        let item = item.trim();
        if [I::EVERY, "none"].contains(&item) {
            return Err(format!("`{item}` stands alone. Write it without the list around it."));
        }
        I::check(item).map(|()| Self(item.to_owned(), PhantomData))
    }
}
