//! Clients that register themselves. Anyone may, so their number and rate are bounded.

use std::{sync::Arc, time::Duration};

use beeuni_api::{
    ClientId, Name, Problem, Raw, excerpt,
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

const MAX_REDIRECT_URIS: usize = 10;
const REGISTRATIONS_PER_MINUTE: u32 = 300;
/// Beyond this many clients, the oldest of those that nobody has approved are forgotten.
const KEPT_CLIENTS: u32 = 10_000;

#[derive(Deserialize)]
pub(super) struct RegisteredClient {
    pub(super) client_id: ClientId,
    pub(super) name: String,
    pub(super) redirect_uris: Vec<String>,
}

pub(super) async fn find_client(core: &Core, client_id: Option<&str>) -> Result<RegisteredClient> {
    const FIND: Sql = sql!("SELECT client_id, name, redirect_uris FROM oauth_clients WHERE client_id = $1");
    let client_id = client_id.and_then(|text| text.parse::<ClientId>().ok());
    let unknown = "This app is not registered here. Remove Beeuni from the app, and add it again.";
    Ok(core.db.by_key().optional(FIND, params![client_id]).await?.ok_or_else(|| fault("invalid_client", unknown))?)
}

/// All else that a client asks for is ignored: every client is public, with both grants and the one scope.
#[derive(Deserialize)]
struct Metadata {
    redirect_uris: Option<Vec<String>>,
    client_name: Option<String>,
}

pub(super) async fn register_client(oauth: Arc<OAuth>, call: PublicCall<RegisterClient>) -> Result<Raw> {
    wire::answer(call.request, &call.writer, StatusCode::CREATED, |body| register(&oauth.core, body)).await
}

fn read_metadata(body: &[u8]) -> Result<(Name, Vec<String>), Problem> {
    let Metadata { redirect_uris, client_name } = serde_json::from_slice(body)
        .map_err(|error| fault("invalid_client_metadata", format!("Send the metadata as a JSON object ({error}).")))?;
    let name = client_name.as_deref().filter(|name| !name.trim().is_empty()).unwrap_or("Unnamed app");
    let name = name.parse().map_err(|problem: Problem| problem.with_code("invalid_client_metadata"))?;

    let redirect_uris = redirect_uris
        .filter(|uris| (1..=MAX_REDIRECT_URIS).contains(&uris.len()))
        .ok_or_else(|| fault("invalid_redirect_uri", format!("Give 1 to {MAX_REDIRECT_URIS} `redirect_uris`.")))?;
    for uri in &redirect_uris {
        redirect::parse(uri).map_err(|flaw| {
            let advice = "Use https, http on localhost, or the app's own scheme.";
            fault("invalid_redirect_uri", format!("{} {flaw}. {advice}", excerpt(uri)))
        })?;
    }
    Ok((name, redirect_uris))
}

async fn register(core: &Core, body: Bytes) -> Result<Value> {
    const RECENT: Sql = sql!("SELECT count(*) FROM oauth_clients WHERE created_at > $1");
    const FORGET_UNUSED: Sql = sql!(
        "DELETE FROM oauth_clients
         WHERE created_at <= (SELECT created_at FROM oauth_clients ORDER BY created_at DESC LIMIT 1 OFFSET $1)
           AND NOT EXISTS (SELECT 1 FROM oauth_consents WHERE client_id = oauth_clients.client_id)"
    );
    const INSERT: Sql =
        sql!("INSERT INTO oauth_clients (client_id, name, redirect_uris, created_at) VALUES ($1, $2, $3, $4)");
    let (name, redirect_uris) = read_metadata(&body)?;
    let (client_id, now) = (ClientId::generate(), core.clock.now());

    let tx = core.db.begin().await?;
    if tx.one::<u32>(RECENT, params![now - Duration::from_secs(60)]).await? >= REGISTRATIONS_PER_MINUTE {
        return Err(Problem::rate_limited("Too many apps are registering. Try again in a minute.").into());
    }
    tx.execute(FORGET_UNUSED, params![KEPT_CLIENTS]).await?;
    tx.execute(INSERT, params![client_id, name, Json(&redirect_uris), now]).await?;
    tx.commit().await?;

    Ok(json!({
        "client_id": client_id,
        "client_id_issued_at": now.to_jiff().as_second(),
        "client_name": name,
        "redirect_uris": redirect_uris,
        "token_endpoint_auth_method": "none",
        "grant_types": GRANT_TYPES,
        "response_types": ["code"],
        "scope": SCOPE,
    }))
}
