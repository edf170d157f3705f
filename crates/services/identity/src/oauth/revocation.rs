//! An app gives up a token, as when someone logs out of it.

use std::sync::Arc;

use beeuni_api::{ClientId, ConsentId, CredentialKind, Raw, UserId, oauth::RevokeToken};
use beeuni_core::{Caller, PublicCall, Result, audit::Writer, credentials::hash};
use beeuni_db::{Blob, Query, Sql, params, sql};
use bytes::Bytes;
use http::StatusCode;
use serde_json::{Value, json};

use super::{
    OAuth,
    wire::{self, Parameters},
};

/// Its tokens go with it, by their foreign keys.
pub(super) const END_CONSENT: Sql = sql!("DELETE FROM oauth_consents WHERE consent_id = $1");

pub(super) async fn revoke_token(_: Arc<OAuth>, call: PublicCall<RevokeToken>) -> Result<Raw> {
    wire::answer(call.request, &call.writer, StatusCode::OK, |body| revoke(&call.writer, body)).await
}

/// Holding the token is all the authority needed: a public client has no other.
async fn revoke(writer: &Writer, body: Bytes) -> Result<Value> {
    const FIND: Sql = sql!(
        "SELECT consent_id, user_id, client_id, name FROM oauth_consents JOIN oauth_clients USING (client_id)
         WHERE consent_id IN (SELECT consent_id FROM oauth_refresh_tokens WHERE token_hash = $1
                              UNION ALL SELECT consent_id FROM credentials WHERE token_hash = $1)"
    );
    const END_ACCESS_TOKEN: Sql = sql!("DELETE FROM credentials WHERE token_hash = $1");
    let token = hash(Parameters::parse(&body).required("token")?);

    let tx = writer.begin().await?;
    let found: Option<(ConsentId, UserId, ClientId, String)> = tx.optional(FIND, params![Blob(&token)]).await?;
    if let Some((consent_id, user_id, client_id, app_name)) = found {
        let was_access_token = tx.execute(END_ACCESS_TOKEN, params![Blob(&token)]).await? > 0;
        if !was_access_token {
            tx.execute(END_CONSENT, params![consent_id]).await?;
        }
        writer.identify(Caller::obtaining(&*tx, user_id, CredentialKind::OauthApp, Some(&app_name)).await?);
        tx.commit(client_id).await?;
    }
    Ok(json!({}))
}
