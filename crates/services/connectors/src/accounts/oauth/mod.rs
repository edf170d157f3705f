//! Beeuni as an OAuth client of connectors' services.

mod clients;
mod code;
mod composio;
mod discovery;
mod sign_in;
mod tokens;

use std::{sync::Arc, time::Duration};

use beeuni_api::{Problem, connections::CALLBACK_PATH};
use beeuni_core::Routes;
use beeuni_manifest::{Auth, AuthType, Source};
pub(crate) use discovery::missing_scope;
use serde::Deserialize;
pub(super) use tokens::Renewal;
use url::Url;

use crate::{Connectors, digest::short_digest, exchange::within, synced::Synced};

/// For all of discovery, for a registration, and for each request for a token.
const TIME_LIMIT: Duration = Duration::from_secs(15);
const MAX_REPLY_BYTES: usize = 256 << 10;
const OFFLINE_SCOPE: &str = "offline_access";

pub(super) fn mount(routes: &mut Routes, connectors: &Arc<Connectors>) {
    clients::mount(routes, connectors);
    sign_in::mount(routes, connectors);
}

/// What an authorization server says of itself (RFC 8414), or what a declaration says for it.
#[derive(Default, Deserialize)]
struct Metadata {
    issuer: Option<String>,
    authorization_endpoint: String,
    token_endpoint: String,
    registration_endpoint: Option<String>,
    scopes_supported: Option<Vec<String>>,
    code_challenge_methods_supported: Option<Vec<String>>,
    token_endpoint_auth_methods_supported: Option<Vec<String>>,
    authorization_response_iss_parameter_supported: Option<bool>,
    client_id_metadata_document_supported: Option<bool>,
}

fn lists(words: &Option<Vec<String>>, word: &str) -> bool {
    words.iter().flatten().any(|listed| listed == word)
}

/// Where a connector's people sign in, and what to ask for there.
pub(super) struct Server {
    authorization_url: Url,
    token_url: Url,
    scopes: Vec<String>,
    /// What the token is for (RFC 8707), which MCP requires.
    resource: Option<String>,
    metadata: Metadata,
}

/// The connector's `auth`, with the URLs of its description where it names neither.
pub(super) fn settings(synced: &Synced) -> Auth {
    let auth = synced.auth().cloned().unwrap_or_default();
    match &synced.description.auth {
        Some(described) if auth.authorization_url.is_none() && auth.token_url.is_none() => Auth {
            authorization_url: described.authorization_url.clone(),
            token_url: described.token_url.clone(),
            ..auth
        },
        _ => auth,
    }
}

/// The token URL of a connector with no page to sign in at, whose client's own secret buys its tokens.
pub(super) fn machine_url(synced: &Synced) -> Option<String> {
    let Auth { kind, authorization_url, token_url, .. } = settings(synced);
    token_url.filter(|_| kind == AuthType::Oauth && authorization_url.is_none())
}

pub(super) fn not_offered(synced: &Synced) -> Problem {
    Problem::conflict(format!(
        "{} does not say where to sign in with OAuth. Connect it with a key, or give its `auth` an \
         `authorization_url` and a `token_url` in beeuni.yaml.",
        synced.slug()
    ))
}

/// Browsers are sent to some of these, so no other scheme will do.
fn web_url(text: &str) -> Result<Url, Problem> {
    let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "https" | "http"));
    url.ok_or_else(|| {
        Problem::bad_gateway(format!(
            "{} is not a web address. Correct the connector's `auth`.",
            beeuni_api::excerpt(text)
        ))
    })
}

fn resource_of(synced: &Synced) -> Option<String> {
    let Source::Mcp { url, .. } = &synced.connector.source else { return None };
    Some(format!("{}{}", url.origin().ascii_serialization(), if url.path() == "/" { "" } else { url.path() }))
}

impl Connectors {
    /// `None` for a connector that offers no sign-in.
    pub(super) async fn authorization_server(&self, synced: &Synced) -> Result<Option<Server>, Problem> {
        let Auth { kind, authorization_url, token_url, mut scopes, .. } = settings(synced);
        let (metadata, resource) = match (kind, authorization_url, token_url, &synced.connector.source) {
            (AuthType::Oauth, Some(authorization_endpoint), Some(token_endpoint), _) => {
                (Metadata { authorization_endpoint, token_endpoint, ..Metadata::default() }, resource_of(synced))
            }
            (AuthType::Oauth | AuthType::None, None, None, Source::Mcp { url, transport }) => {
                let found = within(TIME_LIMIT, self.discover(url, *transport)).await;
                let failed = |cause| Problem::bad_gateway(format!("The service's sign-in could not be found. {cause}"));
                let Some(found) = found.map_err(failed)? else { return Ok(None) };
                if scopes.is_empty() {
                    scopes = found.scopes;
                }
                (found.metadata, found.resource.or_else(|| resource_of(synced)))
            }
            _ => return Ok(None),
        };
        // Such a server gives no refresh token unless asked. Asked for alone, it would replace the default scopes.
        let offline = OFFLINE_SCOPE.to_owned();
        if !scopes.is_empty() && !scopes.contains(&offline) && lists(&metadata.scopes_supported, &offline) {
            scopes.push(offline);
        }
        let (authorization_url, token_url) =
            (web_url(&metadata.authorization_endpoint)?, web_url(&metadata.token_endpoint)?);
        Ok(Some(Server { authorization_url, token_url, scopes, resource, metadata }))
    }

    async fn required_server(&self, synced: &Synced) -> Result<Server, Problem> {
        self.authorization_server(synced).await?.ok_or_else(|| not_offered(synced))
    }

    fn callback_url(&self, service: &str) -> String {
        self.core.public_url.clone() + &CALLBACK_PATH.replace("{service}", service)
    }
}

impl Server {
    /// Names the callback. With one for each token URL, no service can be handed a code that another issued.
    fn service(&self) -> String {
        short_digest(self.token_url.as_str())
    }
}
