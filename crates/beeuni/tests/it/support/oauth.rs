//! An OAuth client, one step at a time or all the way.

use std::{collections::HashMap, ops::Deref};

use anyhow::{Context, ensure};
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use beeuni_api::{Client, ClientId, Narrowing, oauth::AnswerAuthorization};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use url::{Url, form_urlencoded};

use super::{HTTP, Person, TestResult, TestServer};

pub const CALLBACK: &str = "http://127.0.0.1:33418/callback";
pub const VERIFIER: &str = "a-verifier-that-has-at-least-forty-three-characters";

/// Calls the API with its access token.
pub struct ConnectedApp {
    pub client_id: ClientId,
    pub token: String,
    pub refresh_token: String,
    client: Client,
}

impl Deref for ConnectedApp {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}

/// A good authorization request, with `changes` applied. An empty value counts as absent.
pub fn authorization_query(client_id: ClientId, changes: &[(&str, &str)]) -> String {
    let challenge = BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(VERIFIER));
    let mut parameters = HashMap::from([
        ("response_type", "code"),
        ("client_id", client_id.as_str()),
        ("redirect_uri", CALLBACK),
        ("state", "a b&c"),
        ("code_challenge", &challenge),
        ("code_challenge_method", "S256"),
    ]);
    parameters.extend(changes.iter().copied());
    form_urlencoded::Serializer::new(String::new()).extend_pairs(parameters).finish()
}

pub fn query_of(location: &str) -> HashMap<String, String> {
    Url::parse(location).unwrap().query_pairs().into_owned().collect()
}

impl TestServer {
    pub async fn register(&self, metadata: Value) -> TestResult<(u16, Value)> {
        let response = HTTP.post(format!("{}/v1/oauth/register", self.url)).json(&metadata).send().await?;
        Ok((response.status().as_u16(), response.json().await?))
    }

    pub async fn register_app(&self, name: &str) -> TestResult<ClientId> {
        let (_, client) = self.register(json!({ "client_name": name, "redirect_uris": [CALLBACK] })).await?;
        Ok(client["client_id"].as_str().context("no client_id")?.parse()?)
    }

    /// Posts a form to `/v1/oauth/<endpoint>`.
    pub async fn oauth(&self, endpoint: &str, form: &[(&str, &str)]) -> TestResult<(u16, Value)> {
        let response = HTTP.post(format!("{}/v1/oauth/{endpoint}", self.url)).form(form).send().await?;
        ensure!(response.headers()["cache-control"] == "no-store");
        Ok((response.status().as_u16(), response.json().await?))
    }

    pub async fn approved_code(&self, person: &Person, query: String, narrowing: Narrowing) -> TestResult<String> {
        let answer = self.browser(person).await?.call(AnswerAuthorization { query, approve: true, narrowing }).await?;
        query_of(&answer.location).remove("code").context(answer.location)
    }

    /// Fails with the name of the OAuth error.
    pub async fn buy_tokens(&self, client_id: ClientId, form: &[(&str, &str)]) -> TestResult<ConnectedApp> {
        let (status, tokens) = self.oauth("token", &[form, &[("client_id", client_id.as_str())]].concat()).await?;
        let field = |name: &str| tokens[name].as_str().unwrap_or_default().to_owned();
        ensure!(status == 200, "{}", field("error"));
        ensure!(tokens["expires_in"] == 3600 && tokens["scope"] == "beeuni" && tokens["token_type"] == "Bearer");
        let token = field("access_token");
        Ok(ConnectedApp { client_id, client: self.client(&token), token, refresh_token: field("refresh_token") })
    }

    pub async fn redeem(&self, client_id: ClientId, code: &str) -> TestResult<ConnectedApp> {
        let form = [("grant_type", "authorization_code"), ("code", code), ("code_verifier", VERIFIER)];
        self.buy_tokens(client_id, &form).await
    }

    pub async fn approve_app(&self, person: &Person, name: &str, narrowing: Narrowing) -> TestResult<ConnectedApp> {
        let client_id = self.register_app(name).await?;
        let code = self.approved_code(person, authorization_query(client_id, &[]), narrowing).await?;
        self.redeem(client_id, &code).await
    }
}
