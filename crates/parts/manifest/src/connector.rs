//! A connector: as it is written, and as it is once checked.

use std::{collections::BTreeMap, net::IpAddr};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::{Auth, words::any_case};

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
    #[serde(alias = "streamable_http")]
    Http,
    Sse,
}

/// A connector as `beeuni.yaml` writes it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Declaration {
    #[serde(deserialize_with = "any_case")]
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
    /// `mcp`: `http`, or `sse` for an older server.
    #[serde(default, deserialize_with = "any_case", skip_serializing_if = "Option::is_none")]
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
    #[serde(default, deserialize_with = "Auth::word_or_fields", skip_serializing_if = "Option::is_none")]
    pub auth: Option<Auth>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Connector {
    pub slug: String,
    pub declaration: Declaration,
    pub source: Source,
}

impl Connector {
    /// Whether both lead to one service, as far as their declarations show.
    pub fn duplicates(&self, other: &Self) -> bool {
        let is_described_alike = match (&self.source, &other.source) {
            (Source::Openapi { spec: own, .. }, Source::Openapi { spec: others, .. }) => own.is_copy_of(others),
            (Source::Command { command: own }, Source::Command { command: others }) => {
                own.split_whitespace().eq(others.split_whitespace())
            }
            // One address serves every toolkit.
            (Source::Composio { app: own, .. }, Source::Composio { app: others, .. }) => return own == others,
            _ => false,
        };
        is_described_alike || self.address().zip(other.address()).is_some_and(|(own, others)| same_server(own, others))
    }

    /// Where its requests go, if that is declared.
    pub fn address(&self) -> Option<&Url> {
        match &self.source {
            Source::Openapi { base_url, .. } => base_url.as_ref(),
            Source::Mcp { url, .. } | Source::Graphql { endpoint: url } => Some(url),
            Source::Http { base_url } | Source::Composio { base_url, .. } => Some(base_url),
            Source::Command { .. } => None,
        }
    }
}

/// Whether two URLs are spellings of one server, whatever their schemes and paths.
pub fn same_server(left: &Url, right: &Url) -> bool {
    let server = |url: &Url| {
        let host = url.host_str().unwrap_or_default().trim_matches(['.', '[', ']']).trim_start_matches("www.");
        let host = match host.parse::<IpAddr>().map(|address| address.to_canonical()) {
            Ok(address) if address.is_loopback() || address.is_unspecified() => "localhost".into(),
            Ok(address) => address.to_string(),
            Err(_) if host.ends_with(".localhost") => "localhost".into(),
            Err(_) => host.to_owned(),
        };
        (host, url.port().filter(|port| ![80, 443].contains(port)))
    };
    server(left) == server(right)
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

impl Spec {
    fn is_copy_of(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Url(own), Self::Url(others)) => {
                same_server(own, others) && (own.path(), own.query()) == (others.path(), others.query())
            }
            (Self::File { version: own, .. }, Self::File { version: others, .. }) => own == others,
            _ => false,
        }
    }
}
