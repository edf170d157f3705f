//! Connector accounts: the credentials that connectors call their services with. They go in, and never come out.

use crate::{
    Anyone, ConnectorAccountId, Done, Name, Plaintext, ProjectId,
    access::words,
    can,
    connectors::{ConnectorAccount, Owner},
    operation::{operation, types},
};

/// The page that a service sends a person back to. Each token URL has its own.
pub const CALLBACK_PATH: &str = "/connectors/callback/{service}";

operation! {
    /// Get the link that a person opens to connect an account to a connector, with an API key or by OAuth. The link
    /// itself gives no access.
    ConnectConnector: POST "/v1/projects/{projectId}/connectors/{connector}/connect",
    input: {
        project_id: ProjectId,
        connector: String,
        /// `me` by default. Only a manager connects an account for the `project`.
        owner: Option<Owner>,
        /// `personal` by default, or `shared` for the project.
        label: Option<Name>,
    },
    output: ConnectLink,
    requires: can::UseConnectors,
    credentials: Any,
    audit: "connector_account.link",

    /// Show the ways to connect an account to a connector, and who would get its credential.
    GetConnectOptions: GET "/v1/projects/{projectId}/connectors/{connector}/connect",
    input: { project_id: ProjectId, connector: String },
    output: ConnectOptions,
    requires: can::UseConnectors,
    credentials: NotSessions,
    audit: "connector_account.options",

    /// Set a connector's credential (API key, token or password). It replaces the owner's account of the same label.
    SetConnectorCredential: POST "/v1/projects/{projectId}/connectors/{connector}/credential",
    input: {
        project_id: ProjectId,
        connector: String,
        /// The key or token. For `basic`, `user:password`. For OAuth's client credentials, `client_id:secret`.
        value: Plaintext,
        /// The part before the colon, if `value` has only the part after it.
        username: Option<String>,
        owner: Option<Owner>,
        label: Option<Name>,
        /// That of the connect options. With it, nothing is stored if the connector has changed since.
        fingerprint: Option<String>,
    },
    output: Connected,
    requires: can::UseConnectors,
    credentials: NotSessions,
    audit: "connector_account.connect",

    /// Reuse an account of your own from another project, where it is connected to the same service. No
    /// model may, since that would carry the account out from under its project's policy.
    ReuseConnectorAccount: POST "/v1/projects/{projectId}/connectors/{connector}/reuse",
    input: {
        project_id: ProjectId,
        connector: String,
        /// One of the connect options' `reusable`.
        account: ConnectorAccountId,
    },
    output: Connected,
    requires: can::UseConnectors,
    credentials: Human,
    audit: "connector_account.reuse",

    /// List the accounts of a connector that you can use: your own, and those that the project shares.
    ListConnectorAccounts: GET "/v1/projects/{projectId}/connectors/{connector}/accounts",
    input: { project_id: ProjectId, connector: String },
    output: ConnectorAccountList,
    requires: can::ReadProject,
    credentials: Any,
    audit: "connector_account.list",

    /// Rename a connector account, or make it its owner's default.
    UpdateConnectorAccount: PATCH "/v1/projects/{projectId}/connectors/{connector}/accounts/{account}",
    input: {
        project_id: ProjectId,
        connector: String,
        /// Its label or id.
        account: String,
        label: Option<Name>,
        is_default: Option<bool>,
    },
    output: ConnectorAccount,
    requires: can::UseConnectors,
    credentials: NotSessions,
    audit: "connector_account.update",

    /// Remove (disconnect) a connector account, with its credential.
    RemoveConnectorAccount: DELETE "/v1/projects/{projectId}/connectors/{connector}/accounts/{account}",
    input: {
        project_id: ProjectId,
        connector: String,
        /// Its label or id.
        account: String,
    },
    output: Done,
    requires: can::UseConnectors,
    credentials: NotSessions,
    audit: "connector_account.remove",

    /// Start a connector's OAuth sign-in. It gives the service's page to send the browser to.
    StartConnectorOauth: POST "/v1/projects/{projectId}/connectors/{connector}/oauth",
    input: {
        project_id: ProjectId,
        connector: String,
        owner: Option<Owner>,
        label: Option<Name>,
        fingerprint: Option<String>,
        /// For the provider `composio`: a key of your own, in place of the operator's.
        composio_key: Option<Plaintext>,
    },
    output: SignInPage,
    requires: can::UseConnectors,
    credentials: Browser,
    audit: "connector_account.start_oauth",

    /// Finish a connector's OAuth sign-in, with the service's answer. Only the person who started it can.
    FinishConnectorOauth: POST "/v1/connector-sign-ins/{service}",
    input: {
        /// The last segment of the callback URL.
        service: String,
        /// The callback's query, as it came.
        query: Plaintext,
    },
    output: Connected,
    requires: can::ManageSelf,
    credentials: Browser,
    audit: "connector_account.connect",

    /// Describe this server as an OAuth client, for a service that takes a URL as a client's id.
    GetConnectorClientMetadata: GET "/v1/connector-sign-ins/{service}/client",
    input: { service: String },
    output: ClientMetadata,
    requires: Anyone,
    credentials: None,
    audit: "connector_client.describe",

    /// Set the OAuth client that you registered with a connector's service. It serves only that token URL.
    SetConnectorClient: POST "/v1/projects/{projectId}/connectors/{connector}/oauth-client",
    input: {
        project_id: ProjectId,
        connector: String,
        client_id: String,
        /// A public client has none.
        client_secret: Option<Plaintext>,
        /// For every project on the server, which only the operator may ask for.
        #[serde(default)]
        everywhere: bool,
        /// With it, nothing is stored if the connector's token URL is another by now.
        token_url: Option<String>,
    },
    output: OauthOffer,
    requires: can::ManageConnectors,
    credentials: Human,
    audit: "connector_client.set",

    /// Remove a connector's OAuth client. Accounts that were connected through it go on working.
    RemoveConnectorClient: DELETE "/v1/projects/{projectId}/connectors/{connector}/oauth-client",
    input: {
        project_id: ProjectId,
        connector: String,
        /// The operator's, and not the project's.
        #[serde(default)]
        everywhere: bool,
    },
    output: Done,
    requires: can::ManageConnectors,
    credentials: Human,
    audit: "connector_client.remove",
}

words! {
    /// What a person types: a key or token, a user name and password, or an OAuth client's id and secret.
    KeyKind { Key = "key", Password = "password", ClientSecret = "client_secret" }
}

words! {
    /// Where an OAuth client comes from. With `missing`, a manager has to register one first.
    ClientSource { Project = "project", Operator = "operator", Automatic = "automatic", Missing = "missing" }
}

impl Owner {
    pub fn default_label(self) -> &'static str {
        match self {
            Self::Me => "personal",
            Self::Project => "shared",
        }
    }
}

types! {
    ConnectLink {
        url: String,
        /// Whether the caller can use the connector already.
        connected: bool,
    }
    ConnectOptions {
        name: String,
        /// The only origin that gets the credential, or the command that does.
        recipient: String,
        is_command: bool,
        /// Changes with whatever decides where a credential goes.
        fingerprint: String,
        /// Whether calls are refused until an account is connected.
        is_required: bool,
        key: KeyKind,
        /// Where a client's id and secret would be traded for tokens.
        token_url: Option<String>,
        oauth: Option<OauthOffer>,
        /// Why a connector that is meant to use OAuth cannot.
        oauth_error: Option<String>,
        composio: Option<ComposioOffer>,
        /// How to make a key or register a client, for an app of the catalogue.
        steps: Vec<String>,
        docs_url: Option<String>,
        accounts: Vec<ConnectorAccount>,
        reusable: Vec<ReusableAccount>,
    }
    OauthOffer {
        /// The origin where a person signs in.
        sign_in_at: String,
        token_url: String,
        scopes: Vec<String>,
        /// The redirect URI to register with the service.
        callback_url: String,
        client: ClientSource,
        /// That of a client which a person registered.
        client_id: Option<String>,
    }
    /// A sign-in on Composio's own page.
    ComposioOffer {
        toolkit: String,
        /// Whether the person must bring a Composio key, since the operator lends none.
        needs_key: bool,
    }
    ReusableAccount { id: ConnectorAccountId, label: String, project_name: String }
    Connected {
        project_id: ProjectId,
        connector: String,
        account: ConnectorAccount,
        /// The only origin that gets the credential, or the command that does.
        recipient: String,
        action_count: u32,
        /// Why the connector's actions could not be read. The account is connected all the same.
        #[serde(skip_serializing_if = "Option::is_none")]
        sync_error: Option<String>,
    }
    ConnectorAccountList { accounts: Vec<ConnectorAccount> }
    SignInPage { url: String }
    /// As RFC 7591 has it.
    ClientMetadata {
        #[serde(skip_serializing_if = "Option::is_none")]
        client_id: Option<String>,
        client_name: String,
        redirect_uris: Vec<String>,
        grant_types: Vec<String>,
        response_types: Vec<String>,
        token_endpoint_auth_method: String,
    }
}
