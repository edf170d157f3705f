//! Finds the client that a request names, and has one with a secret prove itself.

use base64::{Engine, prelude::BASE64_STANDARD};
use beeuni_api::{AccountId, ClientId, Problem, Timestamp};
use beeuni_core::{Core, Result, credentials::hash};
use beeuni_db::{Query, Sql, params, sql};
use bytes::Bytes;
use http::{HeaderValue, StatusCode};
use percent_encoding::percent_decode_str;
use serde::Deserialize;

use super::wire::{Parameters, fault};

#[derive(Deserialize)]
pub(super) struct Client {
    pub client_id: ClientId,
    pub name: String,
    pub redirect_uris: Vec<String>,
    /// The account that registered it, if one did.
    pub account_id: Option<AccountId>,
    pub account_name: Option<String>,
    /// For a client whose id is a URL.
    pub document_url: Option<String>,
    pub fresh_until: Option<Timestamp>,
    secret_hash: Option<Bytes>,
}

pub(super) async fn find(core: &Core, id: &str) -> Result<Option<Client>> {
    const FIND: Sql = sql!(
        "SELECT client.*, (SELECT name FROM accounts WHERE account_id = client.account_id) AS account_name
         FROM oauth_clients AS client WHERE (client_id = $1 AND document_url IS NULL) OR document_url = $1"
    );
    Ok(core.db.by_key().optional(FIND, params![id]).await?)
}

pub(super) fn unknown() -> Problem {
    fault("invalid_client", "This app is not registered here. Remove Beeuni from the app, and add it again.")
}

/// The id and the secret of `Authorization: Basic`.
fn basic(authorization: &HeaderValue) -> Option<(String, String)> {
    let (scheme, encoded) = authorization.to_str().ok()?.split_once(' ')?;
    let pair = BASE64_STANDARD.decode(encoded.trim()).ok().filter(|_| scheme.eq_ignore_ascii_case("basic"))?;
    let (id, secret) = str::from_utf8(&pair).ok()?.split_once(':')?;
    let decoded = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
    Some((decoded(id), decoded(secret)))
}

pub(super) async fn authenticate(
    core: &Core,
    authorization: Option<&HeaderValue>,
    form: &Parameters,
) -> Result<Client> {
    let in_header = authorization.and_then(basic);
    let (id, secret) = match &in_header {
        Some((id, secret)) => (Some(id.as_str()), Some(secret.as_str())),
        None => (form.optional("client_id")?, form.optional("client_secret")?),
    };
    let client = find(core, id.unwrap_or_default()).await?.ok_or_else(unknown)?;
    if client.secret_hash.as_ref().is_some_and(|known| secret.is_none_or(|secret| *known != hash(secret)[..])) {
        let detail = "The client secret is missing, wrong or replaced. Get the current one from the account's admin.";
        return Err(Problem::new(StatusCode::UNAUTHORIZED, "invalid_client", detail).into());
    }
    Ok(client)
}
