//! Adding and removing connectors. Each is a commit to `beeuni.yaml`, which lands or becomes a change request.

use std::collections::BTreeMap;

use crate::{
    ProjectId, can,
    changes::Proposal,
    connectors::{Auth, Connector, Declaration, Provider, Transport},
    operation::{operation, types},
};

operation! {
    /// Add a connector (an integration): an `app` from the catalogue, or a `provider` and a `slug` for any other API or
    /// MCP server. Commits it to `beeuni.yaml`, and syncs it.
    AddConnector: POST "/v1/projects/{projectId}/connectors",
    input: {
        project_id: ProjectId,
        /// The id of an app in the catalogue. With the provider `composio`, a toolkit.
        app: Option<String>,
        provider: Option<Provider>,
        /// Starts the names of its actions. An app has one of its own.
        slug: Option<String>,
        /// For people to read.
        name: Option<String>,
        /// `openapi`: the URL of its description, or a path in the repository.
        spec: Option<String>,
        /// `http`: where requests go. `openapi`: the same, in place of the description's server.
        base_url: Option<String>,
        /// `openapi`: values for the variables in the description's server address.
        variables: Option<BTreeMap<String, String>>,
        /// `mcp`: the server's URL.
        url: Option<String>,
        transport: Option<Transport>,
        /// `mcp`: a shell command that starts a stdio server.
        command: Option<String>,
        /// `graphql`: the endpoint's URL.
        endpoint: Option<String>,
        /// Sent with each request. Never a credential.
        headers: Option<BTreeMap<String, String>>,
        /// The kind of credential, where the description does not say.
        #[serde(default, deserialize_with = "Auth::word_or_fields")]
        auth: Option<Auth>,
    },
    output: Connector,
    requires: can::ProposeChanges,
    credentials: Any,
    audit: "connector.add",

    /// Remove (delete) a connector from the project, with the accounts that were connected to it.
    RemoveConnector: DELETE "/v1/projects/{projectId}/connectors/{connector}",
    input: { project_id: ProjectId, connector: String },
    output: RemovedConnector,
    requires: can::ProposeChanges,
    credentials: Any,
    audit: "connector.remove",
}

types! {
    RemovedConnector {
        slug: String,
        removed: bool,
        /// From a caller who may not remove it: it stays until a manager merges this.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        change_request: Option<Proposal>,
    }
}

impl AddConnector {
    /// With no other field.
    pub fn to(project_id: ProjectId) -> Self {
        Self {
            project_id,
            app: None,
            provider: None,
            slug: None,
            name: None,
            spec: None,
            base_url: None,
            variables: None,
            url: None,
            transport: None,
            command: None,
            endpoint: None,
            headers: None,
            auth: None,
        }
    }

    /// `base`, with each field that is given here in place of its own. A blank one is not given.
    pub fn over(self, base: Declaration) -> Declaration {
        let filled = |text: Option<String>| Some(text?.trim().to_owned()).filter(|text| !text.is_empty());
        let joined = |base: BTreeMap<_, _>, own: Option<_>| base.into_iter().chain(own.into_iter().flatten()).collect();
        let mut own = Declaration {
            provider: base.provider,
            name: filled(self.name).or(base.name),
            spec: filled(self.spec).or(base.spec),
            base_url: filled(self.base_url).or(base.base_url),
            variables: joined(base.variables, self.variables),
            url: filled(self.url).or(base.url),
            transport: self.transport.or(base.transport),
            command: filled(self.command).or(base.command),
            endpoint: filled(self.endpoint).or(base.endpoint),
            app: base.app,
            headers: joined(base.headers, self.headers),
            auth: self.auth.or(base.auth),
        };
        // `url` serves for the one address that each provider needs.
        let needed = match own.provider {
            Provider::Openapi => &mut own.spec,
            Provider::Graphql => &mut own.endpoint,
            Provider::Http => &mut own.base_url,
            Provider::Mcp | Provider::Composio => return own,
        };
        *needed = needed.take().or_else(|| own.url.take());
        own
    }
}
