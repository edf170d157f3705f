//! The OAuth 2.1 server, and the apps that people have connected through it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    AccountId, Anyone, ClientId, Done, Narrowing, Raw, Timestamp, can,
    operation::{operation, types},
};

/// The one scope. What an app may do is narrowed on the consent page.
pub const SCOPE: &str = "beeuni";

/// The web app's consent page, which is OAuth's authorization endpoint.
pub const CONSENT_PATH: &str = "/oauth/authorize";

operation! {
    /// Describe the MCP endpoint as an OAuth protected resource (RFC 9728).
    GetResourceMetadata: GET | OPTIONS
        "/.well-known/oauth-protected-resource/v1/mcp" | "/.well-known/oauth-protected-resource",
    input: {},
    output: Raw,
    requires: Anyone,
    credentials: None,
    audit: "oauth.discover",

    /// Describe the OAuth authorization server (RFC 8414).
    GetAuthorizationServerMetadata: GET | OPTIONS
        "/.well-known/oauth-authorization-server" | "/.well-known/oauth-authorization-server/v1/mcp",
    input: {},
    output: Raw,
    requires: Anyone,
    credentials: None,
    audit: "oauth.discover",

    /// Register a public OAuth client (RFC 7591).
    RegisterClient: POST | OPTIONS "/v1/oauth/register",
    input: {},
    output: Raw,
    requires: Anyone,
    credentials: None,
    audit: "oauth.register",

    /// Check an OAuth authorization request, and say what the consent page must show.
    ReviewAuthorization: POST "/v1/oauth/review",
    input: {
        /// The query string that the app sent the person with.
        query: String,
    },
    output: Review,
    requires: Anyone,
    credentials: None,
    audit: "oauth.review",

    /// Approve or deny an OAuth authorization request.
    AnswerAuthorization: POST "/v1/oauth/consent",
    input: {
        /// The query string that the app sent the person with.
        query: String,
        approve: bool,
        #[serde(default)]
        narrowing: Narrowing,
    },
    output: SendBack,
    requires: can::ManageSelf,
    credentials: Browser,
    audit: "oauth.consent",

    /// Exchange an OAuth code or refresh token for an access token (RFC 6749).
    ExchangeToken: POST | OPTIONS "/v1/oauth/token",
    input: {},
    output: Raw,
    requires: Anyone,
    credentials: None,
    audit: "oauth.token",

    /// Revoke an OAuth access token or refresh token (RFC 7009).
    RevokeToken: POST | OPTIONS "/v1/oauth/revoke",
    input: {},
    output: Raw,
    requires: Anyone,
    credentials: None,
    audit: "oauth.revoke",

    /// List the apps that the caller has connected.
    ListGrants: GET "/v1/oauth/grants",
    input: {},
    output: GrantList,
    requires: can::ReadSelf,
    credentials: Person,
    audit: "app.list",

    /// Revoke a connected app's access. Its very next request fails, and it has to ask again.
    RevokeGrant: DELETE "/v1/oauth/grants/{clientId}",
    input: { client_id: ClientId },
    output: Done,
    requires: can::ManageSelf,
    credentials: Person,
    audit: "app.revoke",
}

/// A request with an unknown client or redirect URI is an error instead: it must never be redirected.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "next", rename_all = "snake_case")]
pub enum Review {
    /// Ask the person.
    Ask(App),
    /// The request is faulty, and the app is told so.
    SendBack(SendBack),
}

types! {
    App {
        client_id: ClientId,
        /// As the app gave it.
        name: String,
        /// False for an app that registered itself, which is labelled "Unverified app".
        verified: bool,
        /// The account that registered it, which is the only one that it reaches.
        account_id: Option<AccountId>,
        /// That account's name.
        registered_by: Option<String>,
        /// For an app whose id is the URL of its description, the host of that.
        published_at: Option<String>,
        /// Where it signs in: the host that people are sent back to.
        redirect_host: String,
    }

    SendBack {
        /// Where to redirect the browser, with 303.
        location: String,
    }

    Grant {
        client_id: ClientId,
        name: String,
        /// False for an app that registered itself, which is labelled "Unverified app".
        verified: bool,
        /// Where it signs in: the host that the person was sent back to.
        redirect_host: String,
        narrowing: Narrowing,
        approved_at: Timestamp,
        last_used_at: Option<Timestamp>,
    }
    GrantList { grants: Vec<Grant> }
}
