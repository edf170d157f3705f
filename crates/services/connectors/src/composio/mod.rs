//! The `composio` provider. Composio keeps the credential for the app itself, under one of its own user ids.

mod link;
mod tools;

use std::sync::LazyLock;

use beeuni_api::{ConnectorAccountId, keep_start};
use beeuni_core::Result;
use beeuni_manifest::{Auth, AuthType, Connector, Source};
use bytes::Bytes;
use http::{Request, Response, header};
pub(crate) use link::Link;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::Value;
pub(crate) use tools::{read, request};
use url::Url;

use crate::{
    Connectors,
    catalogue::CatalogueSettings,
    credential::Credential,
    exchange::{Failure, MAX_REPLY_BYTES, below, json_of, unsendable},
};

/// Its tools manage every user's connections, so it is not for those who only borrow the operator's key.
const MANAGING_TOOLKIT: &str = "composio";
const MAX_MESSAGE_CHARS: usize = 300;

/// Who an account is at Composio.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct User {
    pub id: String,
    /// Only a sign-in sets this, with an id of its own making: that key could act as anybody.
    pub has_operators_key: bool,
}

impl User {
    /// Whoever has the key may act as any of its users. Composio's own tools call the first one `default`.
    pub(crate) fn of_own_key(id: Option<&str>) -> Self {
        Self { id: id.unwrap_or("default").trim().into(), has_operators_key: false }
    }
}

/// Where Composio takes its key.
pub(crate) static AUTH: LazyLock<Auth> =
    LazyLock::new(|| Auth { kind: AuthType::ApiKey, name: Some("x-api-key".into()), ..Auth::default() });

pub(crate) fn operators_key(settings: &CatalogueSettings) -> Result<Option<Credential>> {
    let key = settings.composio_api_key.as_ref().map(|key| key.expose().trim()).filter(|key| !key.is_empty());
    let origin = Some(settings.composio_url.origin());
    key.map(|key| Credential::new(ConnectorAccountId::generate(), origin, &AUTH, &key.into(), &[])).transpose()
}

/// Composio's API, with a key for it.
pub(crate) struct Composio<'a> {
    service: &'a Connectors,
    base_url: &'a Url,
    key: &'a Credential,
    toolkit: &'a str,
    user: Option<&'a User>,
}

impl Connectors {
    /// For no toolkit in particular.
    pub(crate) fn operators_composio(&self) -> Option<Composio<'_>> {
        let (base_url, key) = (&self.catalogue.composio_url, self.composio_key.as_ref()?);
        Some(Composio { service: self, base_url, key, toolkit: "", user: None })
    }

    /// With the account's own key, or else the operator's.
    pub(crate) fn composio<'a>(
        &'a self,
        connector: &'a Connector,
        account: Option<&'a Credential>,
    ) -> Result<Composio<'a>, Failure> {
        let Source::Composio { app: toolkit, base_url } = &connector.source else {
            return Err(unsendable("the connector is not Composio's"));
        };
        let user = account.and_then(|account| account.composio_user.as_ref());
        let own = account.filter(|_| user.is_some_and(|user| !user.has_operators_key));
        let is_lent = *base_url == self.catalogue.composio_url && toolkit != MANAGING_TOOLKIT;
        let key = own.or(self.composio_key.as_ref().filter(|_| is_lent));
        let key = key.ok_or_else(|| Failure::Unauthorized("It needs a Composio API key.".into()))?;
        Ok(Composio { service: self, base_url, key, toolkit, user })
    }
}

fn url(base_url: &Url, path: &[&str]) -> Url {
    below(base_url, &[&["api", "v3"], path].concat())
}

fn post(url: &Url, body: &Value) -> http::Result<Request<Bytes>> {
    Request::post(url.as_str()).header(header::CONTENT_TYPE, "application/json").body(body.to_string().into())
}

impl Composio<'_> {
    /// With the key hidden, should the reply repeat it.
    async fn send(&self, request: Request<Bytes>) -> Result<Response<Bytes>, Failure> {
        let response = self.service.fetch(request, Some(self.key), MAX_REPLY_BYTES).await?;
        let (parts, body) = response.into_parts();
        Ok(Response::from_parts(parts, self.key.mask_fetched(Ok(body))?))
    }

    async fn ask<T: DeserializeOwned>(&self, url: &Url, request: http::Result<Request<Bytes>>) -> Result<T, Failure> {
        let response = self.send(request.map_err(unsendable)?).await?;
        json_of(url, &response).map_err(|failure| match error_of(&response)["message"].as_str() {
            Some(message) => failure.reworded(|cause| {
                let mut message = message.to_owned();
                keep_start(&mut message, MAX_MESSAGE_CHARS);
                format!("{cause} Composio says {message:?}.")
            }),
            None => failure,
        })
    }

    pub(crate) async fn get<T: DeserializeOwned>(&self, path: &[&str], query: &[(&str, &str)]) -> Result<T, Failure> {
        let mut url = url(self.base_url, path);
        if !query.is_empty() {
            url.query_pairs_mut().extend_pairs(query);
        }
        self.ask(&url, Request::get(url.as_str()).body(Bytes::new())).await
    }

    async fn post<T: DeserializeOwned>(&self, path: &[&str], body: Value) -> Result<T, Failure> {
        let url = url(self.base_url, path);
        self.ask(&url, post(&url, &body)).await
    }
}

#[derive(Deserialize)]
pub(crate) struct Page<T> {
    pub items: Vec<T>,
    next_cursor: Option<String>,
}

/// Null where the reply is not one of Composio's errors.
fn error_of(response: &Response<Bytes>) -> Value {
    let reply: Value = serde_json::from_slice(response.body()).unwrap_or_default();
    reply["error"].clone()
}
