//! Adding, connecting and removing connectors.

use std::collections::BTreeMap;

use beeuni_api::{
    Client, Name, Problem, ProjectId, connections,
    connectors::{Auth, Owner, Provider, Transport},
    declarations,
};
use serde_json::Value;

use crate::{
    output::Output,
    tool::{Hints, tool},
};

tool! {
    /// Get the link that the person opens to connect an account to a connector. Give it to them. Never ask for a key
    /// or password yourself.
    ConnectConnector: "connect_connector", "Connect an account", Hints::READS,
    arguments: {
        project_id: ProjectId,
        connector: String,
        /// me (default) keeps the account private; project shares it.
        owner: Option<Owner>,
        label: Option<Name>,
    },

    /// Add a connector to a project, as a commit to its beeuni.yaml. Give an app from search_connector_apps, or a slug
    /// and a provider: openapi with spec, mcp with url, graphql with endpoint, or http with base_url.
    AddConnector: "add_connector", "Add a connector", Hints::DELEGATES,
    arguments: {
        project_id: ProjectId,
        app: Option<String>,
        provider: Option<Provider>,
        slug: Option<String>,
        name: Option<String>,
        url: Option<String>,
        transport: Option<Transport>,
        /// Starts a stdio MCP server, in place of url.
        command: Option<String>,
        endpoint: Option<String>,
        /// A URL, or a path in the repository.
        spec: Option<String>,
        base_url: Option<String>,
        #[schemars(skip)]
        variables: Option<BTreeMap<String, String>>,
        #[schemars(skip)]
        headers: Option<BTreeMap<String, String>>,
        /// The kind of credential, never the credential: type (none, bearer, basic, oauth, or api_key with name and in).
        #[serde(default, deserialize_with = "Auth::word_or_fields")]
        #[schemars(with = "Option<Value>")]
        auth: Option<Auth>,
    },

    /// Remove a connector from a project, with the accounts connected to it.
    RemoveConnector: "remove_connector", "Remove a connector", Hints::OVERWRITES,
    arguments: { project_id: ProjectId, connector: String },
}

pub(super) async fn connect_connector(client: Client, arguments: ConnectConnector) -> Result<Output, Problem> {
    let ConnectConnector { project_id, connector, owner, label } = arguments;
    let input = connections::ConnectConnector { project_id, connector, owner, label };
    Output::passed_on(client.call_undecoded(input).await?).await
}

pub(super) async fn add_connector(client: Client, given: AddConnector) -> Result<Output, Problem> {
    let input = declarations::AddConnector {
        project_id: given.project_id,
        app: given.app,
        provider: given.provider,
        slug: given.slug,
        name: given.name,
        spec: given.spec,
        base_url: given.base_url,
        variables: given.variables,
        url: given.url,
        transport: given.transport,
        command: given.command,
        endpoint: given.endpoint,
        headers: given.headers,
        auth: given.auth,
    };
    Output::passed_on(client.call_undecoded(input).await?).await
}

pub(super) async fn remove_connector(client: Client, arguments: RemoveConnector) -> Result<Output, Problem> {
    let RemoveConnector { project_id, connector } = arguments;
    Output::passed_on(client.call_undecoded(declarations::RemoveConnector { project_id, connector }).await?).await
}
