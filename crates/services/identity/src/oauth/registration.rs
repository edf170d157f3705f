//! Clients that describe themselves. Anyone may, so their number and rate are bounded.

use std::{sync::Arc, time::Duration};

use beeuni_api::{
    ClientId, Name, Problem, Raw, Timestamp,
    oauth::{RegisterClient, SCOPE},
};
use beeuni_core::{Core, PublicCall, Result};
use beeuni_db::{Json, Query, Sql, params, sql};
use bytes::Bytes;
use http::StatusCode;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    OAuth,
    discovery::GRANT_TYPES,
    redirect,
    wire::{self, fault},
};

const REGISTRATIONS_PER_MINUTE: u32 = 300;
/// Beyond this many clients, the oldest of those that nobody has approved are forgotten.
const KEPT_CLIENTS: u32 = 10_000;

/// All else that a client asks for is ignored: every client is public, with both grants and the one scope.
#[derive(Deserialize)]
struct Metadata {
    redirect_uris: Option<Vec<String>>,
    client_name: Option<String>,
}

pub(super) async fn register_client(oauth: Arc<OAuth>, call: PublicCall<RegisterClient>) -> Result<Raw> {
    wire::answer(call.request, &call.writer, StatusCode::CREATED, |body| register(&oauth.core, body)).await
}

pub(super) struct Description {
    name: Name,
    redirect_uris: Vec<String>,
}

impl Description {
    pub fn read(body: &[u8]) -> Result<Self, Problem> {
        let Metadata { redirect_uris, client_name } = serde_json::from_slice(body).map_err(|error| {
            fault("invalid_client_metadata", format!("Send the metadata as a JSON object ({error})."))
        })?;
        let name = client_name.as_deref().filter(|name| !name.trim().is_empty()).unwrap_or("Unnamed app");
        let name = name.parse().map_err(|problem: Problem| problem.with_code("invalid_client_metadata"))?;
        let redirect_uris = redirect_uris.unwrap_or_default();
        redirect::check_all(&redirect_uris)?;
        Ok(Self { name, redirect_uris })
    }
}

/// `document` is the URL that it was read from, and when to read that again.
pub(super) async fn store(core: &Core, client: &Description, document: Option<(&str, Timestamp)>) -> Result<ClientId> {
    const IS_CROWDED: Sql = sql!(
        "SELECT count(*) >= $2 AND NOT EXISTS (SELECT 1 FROM oauth_clients WHERE document_url = $3)
         FROM oauth_clients WHERE created_at > $1 AND account_id IS NULL"
    );
    const FORGET_UNUSED: Sql = sql!(
        "DELETE FROM oauth_clients
         WHERE created_at <= (SELECT created_at FROM oauth_clients ORDER BY created_at DESC LIMIT 1 OFFSET $1)
           AND account_id IS NULL AND NOT EXISTS (SELECT 1 FROM oauth_consents WHERE client_id = oauth_clients.client_id)"
    );
    const STORE: Sql = sql!(
        "INSERT INTO oauth_clients (client_id, name, redirect_uris, created_at, document_url, fresh_until)
         VALUES ($1, $2, $3, $4, $5, $6)
         ON CONFLICT (document_url) DO UPDATE SET name = $2, redirect_uris = $3, fresh_until = $6 RETURNING client_id"
    );
    let (Description { name, redirect_uris }, now, (url, fresh_until)) = (client, core.clock.now(), document.unzip());
    let tx = core.db.begin().await?;
    if tx.one(IS_CROWDED, params![now - Duration::from_secs(60), REGISTRATIONS_PER_MINUTE, url]).await? {
        return Err(Problem::rate_limited("Too many apps are registering. Try again in a minute.").into());
    }
    tx.execute(FORGET_UNUSED, params![KEPT_CLIENTS]).await?;
    let client_id =
        tx.one(STORE, params![ClientId::generate(), name, Json(redirect_uris), now, url, fresh_until]).await?;
    tx.commit().await?;
    Ok(client_id)
}

async fn register(core: &Core, body: Bytes) -> Result<Value> {
    let client = Description::read(&body)?;
    let client_id = store(core, &client, None).await?;
    Ok(json!({
        "client_id": client_id,
        "client_id_issued_at": core.clock.now().to_jiff().as_second(),
        "client_name": client.name,
        "redirect_uris": client.redirect_uris,
        "token_endpoint_auth_method": "none",
        "grant_types": GRANT_TYPES,
        "response_types": ["code"],
        "scope": SCOPE,
    }))
}
