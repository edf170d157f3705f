//! What is asked of a provider, and how its answers are read.

use std::{collections::HashSet, time::Duration};

use base64::{
    Engine,
    prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD},
};
use beeuni_api::{Body, Problem, disturbs_a_line, excerpt, keep_start, sso::redirect_uri, users::Email};
use beeuni_core::{Core, Result, credentials::hash};
use bytes::Bytes;
use http::{Request, header, request::Builder};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::Value;
use url::{Host, Url, form_urlencoded};

use super::{
    Provider,
    flow::Flow,
    id_token::{self, Expected, KeySet},
};

const WELL_KNOWN: &str = "/.well-known/openid-configuration";
const TIMEOUT: Duration = Duration::from_secs(20);
const MAX_QUOTED_CHARS: usize = 300;
const MAX_REPLY_BYTES: usize = 1 << 20;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Discovery {
    pub issuer: String,
    pub authorization_endpoint: Url,
    token_endpoint: Url,
    jwks_uri: Url,
    userinfo_endpoint: Option<Url>,
    #[serde(default)]
    scopes_supported: Vec<String>,
    #[serde(default)]
    token_endpoint_auth_methods_supported: Vec<String>,
}

/// What the provider says of the person who signed in.
pub(super) struct Assertion {
    pub subject: String,
    pub email: Option<Email>,
    /// Okta and Entra often say neither.
    pub is_verified: Option<bool>,
    pub groups: HashSet<String>,
}

#[derive(Deserialize)]
struct Tokens {
    id_token: String,
    access_token: String,
}

/// An error as OAuth has it, in words.
pub(super) fn oauth_error(code: &str, description: Option<&str>) -> String {
    let mut words = [code].into_iter().chain(description).collect::<Vec<_>>().join(": ").replace(disturbs_a_line, " ");
    keep_start(&mut words, MAX_QUOTED_CHARS);
    format!("“{words}”")
}

async fn fetch<T: DeserializeOwned>(core: &Core, url: &Url, request: Builder, body: Bytes) -> Result<T, Problem> {
    let fault = |cause: String| {
        Problem::bad_gateway(format!("Single sign-on failed at {url}. {cause} An admin can check its settings."))
    };
    let exchange = async {
        let request = request.uri(url.as_str()).header(header::ACCEPT, "application/json");
        let request = request.header(header::USER_AGENT, "beeuni").body(body).map_err(|error| format!("{error}."))?;
        let response = core.egress.send(request).await.map_err(|error| error.to_string())?;
        let status = response.status();
        let reply = Body::from_http(response.into_body()).bytes(MAX_REPLY_BYTES).await;
        let reply = reply.map_err(|_| "Its answer broke off, or is over 1 MiB.".to_owned())?;
        if status.is_success() {
            return serde_json::from_slice(&reply).map_err(|error| format!("Its answer is not OpenID's ({error})."));
        }
        let refusal: Value = serde_json::from_slice(&reply).unwrap_or_default();
        let reason = refusal["error"].as_str().map(|code| oauth_error(code, refusal["error_description"].as_str()));
        Err(format!("It answered {}.", reason.unwrap_or_else(|| status.to_string())))
    };
    tokio::time::timeout(TIMEOUT, exchange).await.unwrap_or_else(|_| Err("It did not answer.".into())).map_err(fault)
}

fn require_tls(url: &Url) -> Result<(), Problem> {
    let is_loopback = match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    };
    if url.scheme() == "https" || (url.scheme() == "http" && is_loopback) {
        return Ok(());
    }
    let detail = format!("{} is not an https:// address. Use a provider that has them.", excerpt(url.as_str()));
    Err(Problem::invalid_input(detail))
}

impl Discovery {
    /// `issuer` may have a final slash or not, or be the address of the discovery document.
    pub async fn of(core: &Core, issuer: &str) -> Result<Self, Problem> {
        let issuer = issuer.trim().trim_end_matches(WELL_KNOWN).trim_end_matches('/');
        let url = Url::parse(&format!("{issuer}{WELL_KNOWN}")).map_err(|_| {
            Problem::invalid_input(format!("{} is not an issuer. Write it as https://id.example.com.", excerpt(issuer)))
        })?;
        require_tls(&url)?;
        let found: Self = fetch(core, &url, Request::builder(), Bytes::new()).await?;
        if found.issuer.trim_end_matches('/') != issuer {
            return Err(Problem::invalid_input(format!(
                "The provider there calls itself {:?}. Give that as the issuer, with your own tenant if it has a gap.",
                beeuni_api::clip(&found.issuer, MAX_QUOTED_CHARS)
            )));
        }
        let endpoints = [&found.authorization_endpoint, &found.token_endpoint, &found.jwks_uri];
        endpoints.into_iter().chain(&found.userinfo_endpoint).try_for_each(require_tls)?;
        Ok(found)
    }
}

/// Cognito writes it as text. `xms_edov` is Entra's word that the address's domain is the tenant's own.
fn is_verified(claims: &Value) -> Option<bool> {
    let said = [&claims["email_verified"], &claims["xms_edov"]].into_iter().find(|said| !said.is_null())?;
    Some(*said == true || said.as_str().is_some_and(|text| text.eq_ignore_ascii_case("true") || text == "1"))
}

impl Provider {
    pub(super) fn authorization_url(&self, core: &Core, flow: &Flow, maps_groups: bool) -> Url {
        // Okta sends groups only under this scope, and Entra has none of the name.
        let has_groups_scope = self.discovery.scopes_supported.iter().any(|scope| scope == "groups");
        let mut url = self.discovery.authorization_endpoint.clone();
        url.query_pairs_mut().extend_pairs([
            ("response_type", "code"),
            ("client_id", &self.client_id),
            ("redirect_uri", &redirect_uri(&core.public_url, self.account_id)),
            (
                "scope",
                if maps_groups && has_groups_scope { "openid email profile groups" } else { "openid email profile" },
            ),
            ("state", &flow.state),
            ("nonce", &flow.nonce),
            ("code_challenge", &BASE64_URL_SAFE_NO_PAD.encode(hash(&flow.verifier))),
            ("code_challenge_method", "S256"),
        ]);
        url
    }

    fn token_request(&self, core: &Core, flow: &Flow, code: &str) -> Result<(Builder, Bytes)> {
        let mut request =
            Request::builder().method("POST").header(header::CONTENT_TYPE, "application/x-www-form-urlencoded");
        let mut form = form_urlencoded::Serializer::new(String::new());
        form.extend_pairs([("grant_type", "authorization_code"), ("code", code), ("code_verifier", &flow.verifier)]);
        form.append_pair("redirect_uri", &redirect_uri(&core.public_url, self.account_id));
        let methods = &self.discovery.token_endpoint_auth_methods_supported;
        match self.secret(core)? {
            Some(secret) if methods.is_empty() || methods.iter().any(|method| method == "client_secret_basic") => {
                let escaped = |text: &str| form_urlencoded::byte_serialize(text.as_bytes()).collect::<String>();
                let pair = BASE64_STANDARD.encode(format!("{}:{}", escaped(&self.client_id), escaped(secret.expose())));
                request = request.header(header::AUTHORIZATION, format!("Basic {pair}"));
            }
            secret => {
                form.append_pair("client_id", &self.client_id);
                form.extend_pairs(secret.iter().map(|secret| ("client_secret", secret.expose())));
            }
        }
        Ok((request, form.finish().into()))
    }

    /// Trades the code for what the provider says of the person.
    pub(super) async fn redeem(&self, core: &Core, flow: &Flow, code: &str, maps_groups: bool) -> Result<Assertion> {
        let Discovery { issuer, token_endpoint, jwks_uri, userinfo_endpoint, .. } = &self.discovery;
        let (request, form) = self.token_request(core, flow, code)?;
        let (tokens, keys): (Tokens, KeySet) = tokio::try_join!(
            fetch(core, token_endpoint, request, form),
            fetch(core, jwks_uri, Request::builder(), Bytes::new()),
        )?;
        let fault = |flaw: &str| Problem::bad_gateway(format!("The provider's {flaw}. Tell an admin of the account."));
        let expected = Expected { issuer, client_id: &self.client_id, nonce: &flow.nonce, now: core.clock.now() };
        let claims =
            id_token::verify(&tokens.id_token, &keys, &expected).map_err(|flaw| fault(&format!("ID token {flaw}")))?;

        // Okta's ID token is thin: the rest is only here.
        let has_address = claims["email"].is_string() && is_verified(&claims).is_some();
        let mut more = Value::Null;
        let lacks_groups = maps_groups && claims[&self.groups_claim].is_null();
        if let Some(url) = userinfo_endpoint.as_ref().filter(|_| !has_address || lacks_groups) {
            let request = Request::builder().header(header::AUTHORIZATION, format!("Bearer {}", tokens.access_token));
            more = fetch(core, url, request, Bytes::new()).await?;
            if more["sub"] != claims["sub"] {
                return Err(fault("user info is of someone else than its ID token").into());
            }
        }
        if lacks_groups && (claims["hasgroups"] == true || !claims["_claim_names"][&self.groups_claim].is_null()) {
            return Err(
                fault("token cannot hold all your groups. It should send only those of this application").into()
            );
        }

        // An address and the word on it come from one place.
        let address = if has_address || !more["email"].is_string() { &claims } else { &more };
        let groups = if lacks_groups { &more[&self.groups_claim] } else { &claims[&self.groups_claim] };
        let groups = groups.as_array().map_or(std::slice::from_ref(groups), Vec::as_slice);
        Ok(Assertion {
            subject: claims["sub"].as_str().unwrap_or_default().into(),
            email: address["email"].as_str().and_then(|email| email.parse().ok()),
            is_verified: is_verified(address),
            groups: groups.iter().filter_map(Value::as_str).map(str::to_owned).collect(),
        })
    }
}
