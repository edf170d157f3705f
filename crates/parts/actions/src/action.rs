//! What every provider's description comes down to.

use std::collections::HashMap;

use beeuni_manifest::{Auth, Risk};
use serde_json::value::RawValue;
use url::Url;

use crate::{HttpOperation, Validators};

/// All that a service offers.
#[derive(Debug, Default)]
pub struct Description {
    pub title: Option<String>,
    /// No two have one name.
    pub actions: Vec<Action>,
    pub skipped: Vec<Skipped>,
    pub definitions: Definitions,
    /// Where the description says that requests go.
    pub base_url: Option<Url>,
    /// The credential that the description asks for.
    pub auth: Option<Auth>,
    pub validators: Validators,
}

/// Schemas that actions share, each of which they name as `#/$defs/<name>`. Text takes far less room than a tree.
pub type Definitions = HashMap<String, Box<RawValue>>;

#[derive(Debug)]
pub struct Action {
    /// Without the connector's slug.
    pub name: String,
    /// What its vendor calls it, from which `name` is made.
    pub written_name: String,
    pub risk: Risk,
    /// One short line.
    pub summary: String,
    pub description: String,
    /// The groups that the description files it under.
    pub tags: Vec<String>,
    /// JSON Schema 2020-12 for the object of its arguments. It may refer to [`Description::definitions`].
    pub schema: Box<RawValue>,
    pub binding: Binding,
}

/// How an action is run.
#[derive(Debug)]
pub enum Binding {
    Http(Box<HttpOperation>),
    /// Any request of this method, for an API that has no description.
    Method(http::Method),
    Graphql(Box<crate::graphql::Operation>),
    /// A tool of an MCP server or of Composio, by the name that it has there.
    Tool(String),
}

/// An operation that could not become an action.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Skipped {
    pub operation: String,
    pub cause: String,
}
