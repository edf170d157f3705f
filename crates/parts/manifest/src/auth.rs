//! How a connector proves itself to its service. The credential itself is never declared.

use std::{collections::BTreeMap, fmt};

use schemars::JsonSchema;
use serde::{
    Deserialize, Deserializer, Serialize,
    de::{Error, MapAccess, Visitor, value::MapAccessDeserializer},
};

use crate::words::any_case;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
pub enum AuthType {
    #[default]
    None,
    Bearer,
    Basic,
    #[serde(alias = "apikey")]
    ApiKey,
    #[serde(alias = "oauth2")]
    Oauth,
}

/// Where an API key goes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
pub enum KeyPlace {
    #[default]
    Header,
    Query,
    Cookie,
    Env,
}

/// The kind of credential that a connector needs.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Auth {
    #[serde(rename = "type", deserialize_with = "any_case")]
    pub kind: AuthType,
    /// `api_key`: by default in a header, or for a `command` in an environment variable.
    #[serde(rename = "in", default, deserialize_with = "any_case", skip_serializing_if = "Option::is_none")]
    pub place: Option<KeyPlace>,
    /// `api_key`: the name of the header, parameter, cookie or variable.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// `api_key`: text to put before the key, such as `Token token=`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prefix: Option<String>,
    /// `oauth`: where a person approves. An MCP server says so itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub authorization_url: Option<String>,
    /// `oauth`: where tokens are issued. An MCP server says so itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub token_url: Option<String>,
    /// `oauth`: what to ask for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub scopes: Vec<String>,
    /// `oauth`: more parameters for `authorization_url`, such as `access_type: offline`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub params: BTreeMap<String, String>,
}

impl Auth {
    /// Reads `bearer` as `{ type: bearer }`.
    pub fn word_or_fields<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Self>, D::Error> {
        deserializer.deserialize_any(WordOrFields)
    }
}

impl From<AuthType> for Auth {
    fn from(kind: AuthType) -> Self {
        Self { kind, ..Self::default() }
    }
}

struct WordOrFields;

impl<'de> Visitor<'de> for WordOrFields {
    type Value = Option<Auth>;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("its type and settings, such as { type: bearer }")
    }

    fn visit_unit<E: Error>(self) -> Result<Self::Value, E> {
        Ok(None)
    }

    fn visit_str<E: Error>(self, word: &str) -> Result<Self::Value, E> {
        // Not quoted, since it may be the credential itself.
        let unknown = |_| E::custom("`auth` names a type: none, bearer, basic, api_key or oauth. Write one of those.");
        Ok(Some(word.parse::<AuthType>().map_err(unknown)?.into()))
    }

    fn visit_map<A: MapAccess<'de>>(self, fields: A) -> Result<Self::Value, A::Error> {
        Auth::deserialize(MapAccessDeserializer::new(fields)).map(Some)
    }
}
