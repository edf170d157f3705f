//! The server itself, and its doors for other protocols.

use http::HeaderValue;

use crate::{
    Anyone, Problem, Raw,
    operation::{operation, types},
};

operation! {
    /// Check that the server is up and can reach its database.
    GetHealth: GET | HEAD "/v1/health",
    input: {},
    output: Health,
    requires: Anyone,
    credentials: None,
    audit: "server.health",

    /// Get the OpenAPI document that describes every route.
    GetOpenApi: GET "/v1/openapi.json",
    input: {},
    output: serde_json::Value,
    requires: Anyone,
    credentials: None,
    audit: "server.openapi",

    /// Speak the Model Context Protocol, with a bearer token. Each tool calls other routes as the token's holder.
    ServeMcp: POST | ANY "/v1/mcp" | "/v1/mcp/",
    input: {},
    output: Raw,
    requires: Anyone,
    credentials: None,
    audit: "server.mcp",

    /// Show a page of the web app. Each page calls other routes as the person who is signed in.
    ServePage: GET | ANY "/" | "/{*page}",
    input: {},
    output: Raw,
    requires: Anyone,
    credentials: Direct,
    audit: "server.page",
}

types! {
    Health {
        status: String,
        version: String,
        /// The address that links and OAuth use.
        public_url: String,
    }
}

/// The `WWW-Authenticate` value of a 401, which tells an MCP client where to sign in.
pub fn bearer_challenge(public_url: &str, refusal: &Problem) -> HeaderValue {
    let error = if refusal.code == "invalid_token" { ", error=\"invalid_token\"" } else { "" };
    let metadata = format!("{public_url}/.well-known/oauth-protected-resource/v1/mcp");
    HeaderValue::try_from(format!("Bearer resource_metadata=\"{metadata}\", scope=\"beeuni\"{error}"))
        .unwrap_or(HeaderValue::from_static("Bearer"))
}
