//! Admits an account's directory by its SCIM token, which acts for no user and is known to no other route.

use std::sync::Arc;

use beeuni_api::{AccountId, CredentialId, CredentialKind, Kind, Place, Problem, Request, Timestamp};
use beeuni_db::{Blob, Query, Sql, params, sql};
use http::header;
use serde::Deserialize;

use crate::{
    Caller, Core, Result,
    audit::Writer,
    authenticate::{LAST_USE_PRECISION, token},
    credentials,
};

/// Shows that a request has a live SCIM token of this account.
#[derive(Deserialize)]
pub struct Directory {
    pub account_id: AccountId,
    pub is_from_an_owner: bool,
    token_id: CredentialId,
    last_used_at: Option<Timestamp>,
}

impl Core {
    pub async fn admit_directory(&self, request: &Request, writer: &Writer) -> Result<Directory> {
        const FIND: Sql = sql!(
            "SELECT account_id, is_from_an_owner, token_id, last_used_at FROM scim_tokens
             WHERE token_hash = $1 AND (expires_at IS NULL OR expires_at > $2)"
        );
        const ACTOR: Sql = sql!(
            "SELECT actor_id AS user_id, name || ' (SCIM)' AS email, account_id, token_id AS credential_id,
                    CAST($2 AS TEXT) AS kind, FALSE AS is_operator, TRUE AS read_only, FALSE AS is_model_made
             FROM scim_tokens WHERE token_id = $1"
        );
        const NOTE_USE: Sql = sql!("UPDATE scim_tokens SET last_used_at = $2 WHERE token_id = $1");
        let unknown = || {
            Problem::invalid_token(
                "This needs a live SCIM token, as `Authorization: Bearer …`. `beeuni tokens scim new <name>` makes one.",
            )
        };
        let presented = request.headers().get(header::AUTHORIZATION).and_then(|value| token(value, Kind::Raw));
        let (hash, now, db) = (credentials::hash(&presented.ok_or_else(unknown)?), self.clock.now(), self.db.by_key());
        let directory: Directory = db.optional(FIND, params![Blob(&hash), now]).await?.ok_or_else(unknown)?;
        let actor: Option<Caller> = db.optional(ACTOR, params![directory.token_id, CredentialKind::ScimToken]).await?;

        self.audit.has_room()?;
        writer.identify(Arc::new(actor.ok_or_else(unknown)?));
        writer.locate(Place { account_id: Some(directory.account_id), ..Place::default() });
        if directory.last_used_at.is_none_or(|last| now.since(last) > LAST_USE_PRECISION) {
            let tx = self.db.begin().await?;
            tx.execute(NOTE_USE, params![directory.token_id, now]).await?;
            tx.commit().await?;
        }
        Ok(directory)
    }
}
