//! The authorization code flow, with PKCE.

use std::collections::BTreeMap;

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use beeuni_api::{Plaintext, Problem};
use beeuni_core::{
    Result,
    credentials::{hash, random_token},
};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::Url;

use super::{
    OFFLINE_SCOPE, Server, settings,
    sign_in::start_again,
    tokens::{Client, error_words, quoted},
};
use crate::{Connectors, accounts::login::Login, synced::Synced};

#[derive(Serialize, Deserialize)]
pub(super) struct CodeFlow {
    service: String,
    client: Client,
    verifier: Plaintext,
    issuer: Option<String>,
    /// Whether the service promises to name itself in its answer (RFC 9207).
    names_itself: bool,
}

impl CodeFlow {
    /// Gives the page to send the person to.
    pub(crate) async fn start(service: &Connectors, synced: &Synced, state: &str) -> Result<(Self, Url)> {
        let server = service.required_server(synced).await?;
        let flow = Self {
            service: server.service(),
            client: service.client(synced.project_id, synced.slug(), &server).await?,
            verifier: random_token(""),
            issuer: server.metadata.issuer.clone(),
            names_itself: server.metadata.authorization_response_iss_parameter_supported == Some(true),
        };
        let more = settings(synced).params;
        let page = flow.page(&server, more, state, &service.callback_url(&flow.service));
        Ok((flow, page))
    }

    /// `callback` names the one that the answer came to.
    pub(crate) async fn finish(self, service: &Connectors, callback: &str, answer: &Value) -> Result<Login> {
        let (code, callback_url) = (self.code(callback, answer)?, service.callback_url(&self.service));
        Ok(service.redeem(self.client, code, self.verifier.expose(), &callback_url).await?)
    }

    fn page(&self, server: &Server, mut more: BTreeMap<String, String>, state: &str, callback_url: &str) -> Url {
        let (challenge, scope) = (BASE64_URL_SAFE_NO_PAD.encode(hash(self.verifier.expose())), server.scopes.join(" "));
        let mut own = vec![
            ("response_type", "code"),
            ("client_id", &self.client.id),
            ("redirect_uri", callback_url),
            ("state", state),
            ("code_challenge", &challenge),
            ("code_challenge_method", "S256"),
        ];
        own.extend((!scope.is_empty()).then_some(("scope", &*scope)));
        own.extend(server.resource.as_deref().map(|resource| ("resource", resource)));
        // OpenID Connect ignores that scope unless the person is asked.
        if server.metadata.issuer.is_some() && server.scopes.iter().any(|scope| scope == OFFLINE_SCOPE) {
            more.entry("prompt".into()).or_insert("consent".into());
        }
        // Neither the declaration nor the service may say where the code goes.
        let others = server.authorization_url.query_pairs().into_owned().chain(more);
        let others = others.filter(|(name, _)| !own.iter().any(|(taken, _)| taken.eq_ignore_ascii_case(name)));
        let mut url = server.authorization_url.clone();
        url.query_pairs_mut().clear().extend_pairs(&own).extend_pairs(others);
        url
    }

    /// The code in an answer that came to the callback of `service`.
    fn code<'a>(&self, service: &str, answer: &'a Value) -> Result<&'a str, Problem> {
        let is_from_issuer = match (answer["iss"].as_str(), &self.issuer) {
            (Some(named), Some(issuer)) => named == issuer,
            (named, _) => named.is_some() || !self.names_itself,
        };
        if service != self.service || !is_from_issuer {
            return Err(start_again("This answer is from another service than the one that you were sent to."));
        }
        let code = answer["code"].as_str().filter(|_| answer["error"].is_null());
        code.ok_or_else(|| start_again(&format!("The service gave no access{}.", quoted(error_words(answer)))))
    }
}
