//! The apps that can be added as connectors by their id alone.

use crate::{
    ProjectId,
    access::words,
    can,
    connectors::Provider,
    operation::{operation, types},
};

operation! {
    /// Search the catalogue of apps (integrations) that can be added as connectors. With no query, list them.
    SearchConnectorApps: GET "/v1/projects/{projectId}/connector-apps",
    input: {
        project_id: ProjectId,
        /// An app's name, or what it should do, such as "send an email".
        query: Option<String>,
        /// Only the built-in apps of this category.
        category: Option<Category>,
        /// 20 by default, 100 at most.
        limit: Option<u32>,
        /// The `next_cursor` of the page before.
        cursor: Option<String>,
    },
    output: ConnectorAppList,
    requires: can::ReadProject,
    credentials: Any,
    audit: "connector.search_apps",
}

words! {
    Category {
        Code = "code",
        Trackers = "trackers",
        Chat = "chat",
        Mail = "mail",
        Calendars = "calendars",
        Documents = "documents",
        Design = "design",
        Payments = "payments",
        Monitoring = "monitoring",
        Analytics = "analytics",
        Hosting = "hosting",
        Databases = "databases",
        Customers = "customers",
        Web = "web",
    }
}

words! {
    /// Who lists an app. Anyone can publish to an MCP registry, and Beeuni has checked only the built-in apps.
    AppSource { BuiltIn = "built_in", McpRegistry = "mcp_registry", Composio = "composio" }
}

words! {
    /// What connecting an account takes. `oauth_client` is OAuth with a client that someone must register first.
    SignIn { None = "none", Oauth = "oauth", OauthClient = "oauth_client", Key = "key", Unknown = "unknown" }
}

types! {
    ConnectorApp {
        /// What `add_connector` takes as `app`.
        app: String,
        /// The slug that its connector gets, unless another is given.
        slug: String,
        name: String,
        description: String,
        source: AppSource,
        #[serde(skip_serializing_if = "Option::is_none")]
        category: Option<Category>,
        provider: Provider,
        /// The host that gets its calls, and its credential.
        host: String,
        sign_in: SignIn,
        /// Its publisher's page.
        #[serde(skip_serializing_if = "Option::is_none")]
        docs_url: Option<String>,
        /// The slugs of the project's connectors that reach it already.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        added_as: Vec<String>,
    }
    ConnectorAppList {
        apps: Vec<ConnectorApp>,
        next_cursor: Option<String>,
        /// Why a source is missing from the results.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        warnings: Vec<String>,
    }
}
