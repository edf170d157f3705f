//! A connector: as it is written, and as it is once checked.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::Auth;

/// The kind of service behind a connector.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
pub enum Provider {
    Openapi,
    Mcp,
    Graphql,
    Http,
    Composio,
}

/// How an MCP server at a URL is spoken to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
pub enum Transport {
    #[default]
    Http,
    Sse,
}

/// A connector as `beeuni.yaml` writes it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Declaration {
    pub provider: Provider,
    /// For people to read. By default, its slug.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// `openapi`: the URL of its description, or a path in the repository.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub spec: Option<String>,
    /// `http`: where requests go. `openapi` and `composio`: the same, in place of the usual address.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base_url: Option<String>,
    /// `openapi`: values for the variables in the description's server address.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub variables: BTreeMap<String, String>,
    /// `mcp`: the server's URL.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub transport: Option<Transport>,
    /// `mcp`: a shell command that starts a stdio server, in a sandbox of its own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    /// `graphql`: the endpoint's URL.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub endpoint: Option<String>,
    /// `composio`: the toolkit, such as `gmail`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub app: Option<String>,
    /// Sent with each request. Never a credential, since the repository's readers see it.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub headers: BTreeMap<String, String>,
    /// By default, what the description or the server asks for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub auth: Option<Auth>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Connector {
    pub slug: String,
    pub declaration: Declaration,
    pub source: Source,
}

/// Where a connector's actions come from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Source {
    Openapi { spec: Spec, base_url: Option<Url> },
    Mcp { url: Url, transport: Transport },
    Command { command: String },
    Graphql { endpoint: Url },
    Http { base_url: Url },
    Composio { app: String, base_url: Url },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Spec {
    Url(Url),
    /// `version` changes whenever the file does.
    File {
        path: String,
        version: String,
    },
}
