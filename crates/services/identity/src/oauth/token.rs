//! The token endpoint: a code, or a refresh token, buys a new pair of tokens.

use std::{sync::Arc, time::Duration};

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use beeuni_api::{
    AccountId, ClientId, ConsentId, CredentialKind, Narrowing, Place, Problem, Raw, Timestamp, UserId,
    oauth::{ExchangeToken, SCOPE},
};
use beeuni_core::{
    Caller, PublicCall, Result,
    audit::Writer,
    credentials::{NewCredential, hash, random_token},
};
use beeuni_db::{Blob, Query, Sql, Tx, params, sql};
use bytes::Bytes;
use http::{HeaderValue, StatusCode, header};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    OAuth,
    client::{self, Client},
    revocation::END_CONSENT,
    wire::{self, Parameters, fault},
};

const ACCESS_LIFETIME: Duration = Duration::from_secs(3600);
const REFRESH_LIFETIME: Duration = Duration::from_secs(30 * 24 * 3600);
const REFRESHES_PER_HOUR: u32 = 200;

#[derive(Deserialize)]
struct Consent {
    consent_id: ConsentId,
    user_id: UserId,
    narrowing: Narrowing,
    sso_account_id: Option<AccountId>,
}

/// A code or refresh token that is genuine.
struct Presented {
    consent: Consent,
    /// It had been spent, so two parties hold it, and nobody can tell which is the thief.
    is_reused: bool,
}

fn dead(what: &str) -> Problem {
    fault("invalid_grant", format!("This {what} is unknown, spent, expired or another app's. Sign in again."))
}

pub(super) async fn exchange_token(oauth: Arc<OAuth>, call: PublicCall<ExchangeToken>) -> Result<Raw> {
    let authorization = call.request.headers().get(header::AUTHORIZATION).cloned();
    wire::answer(call.request, &call.writer, StatusCode::OK, |body| exchange(&oauth, &call.writer, authorization, body))
        .await
}

async fn exchange(oauth: &OAuth, writer: &Writer, authorization: Option<HeaderValue>, body: Bytes) -> Result<Value> {
    let form = Parameters::parse(&body);
    let is_code = match form.required("grant_type")? {
        "authorization_code" => true,
        "refresh_token" => false,
        _ => return Err(fault("unsupported_grant_type", "Use authorization_code or refresh_token.").into()),
    };
    let client = client::authenticate(&oauth.core, authorization.as_ref(), &form).await?;
    form.check_resource(&oauth.core.public_url)?;
    let now = oauth.core.clock.now();

    let tx = writer.begin().await?;
    let Presented { consent, is_reused } = if is_code {
        spend_code(&tx, client.client_id, &form, now).await?
    } else {
        spend_refresh_token(&tx, client.client_id, &form, now, oauth.refresh_grace).await?
    };
    writer.identify(Caller::obtaining(&*tx, consent.user_id, CredentialKind::OauthApp, Some(&client.name)).await?);
    writer.locate(Place { account_id: client.account_id.or(consent.sso_account_id), ..Place::default() });
    if is_reused {
        tx.execute(END_CONSENT, params![consent.consent_id]).await?;
        tx.commit(format!("{}, revoked because a spent token came back", client.client_id)).await?;
        return Err(
            fault("invalid_grant", "This was used before, so its tokens are now revoked. Sign in again.").into()
        );
    }
    let tokens = issue_tokens(&tx, consent, &client, now).await?;
    tx.commit(client.client_id).await?;
    Ok(tokens)
}

async fn spend_code(tx: &Tx, client_id: ClientId, form: &Parameters, now: Timestamp) -> Result<Presented> {
    const FIND: Sql = sql!(
        "SELECT consent_id, user_id, narrowing, sso_account_id FROM oauth_consents
         WHERE code_hash = $1 AND client_id = $2 AND code_challenge = $3 AND redirect_uri = coalesce($4, redirect_uri)
           AND expires_at > $5"
    );
    const SPEND: Sql = sql!("UPDATE oauth_consents SET renewed_at = $2 WHERE consent_id = $1 AND renewed_at IS NULL");
    let (code, verifier) = (hash(form.required("code")?), form.required("code_verifier")?);
    if !(43..=128).contains(&verifier.len()) {
        return Err(fault("invalid_grant", "A code_verifier has 43 to 128 characters. Sign in again.").into());
    }
    let challenge = BASE64_URL_SAFE_NO_PAD.encode(hash(verifier));
    let found = tx.optional(FIND, params![Blob(&code), client_id, challenge, form.optional("redirect_uri")?, now]);
    let consent: Consent = found.await?.ok_or_else(|| dead("code, with this verifier and redirect URI,"))?;
    let is_reused = tx.execute(SPEND, params![consent.consent_id, now]).await? == 0;
    Ok(Presented { consent, is_reused })
}

async fn spend_refresh_token(
    tx: &Tx,
    client_id: ClientId,
    form: &Parameters,
    now: Timestamp,
    grace: Duration,
) -> Result<Presented> {
    // Updating the consent first makes refreshes and revocations of it take turns.
    const RENEW: Sql = sql!(
        "UPDATE oauth_consents SET renewed_at = $3
         WHERE client_id = $2
           AND consent_id = (SELECT consent_id FROM oauth_refresh_tokens WHERE token_hash = $1 AND expires_at > $3)
         RETURNING consent_id, user_id, narrowing, sso_account_id"
    );
    const SPEND: Sql = sql!(
        "UPDATE oauth_refresh_tokens SET spent_at = coalesce(spent_at, $2) WHERE token_hash = $1 RETURNING spent_at"
    );
    let token = hash(form.required("refresh_token")?);
    let consent =
        tx.optional(RENEW, params![Blob(&token), client_id, now]).await?.ok_or_else(|| dead("refresh token"))?;
    let first_spent_at = tx.one(SPEND, params![Blob(&token), now]).await?;
    Ok(Presented { consent, is_reused: now.since(first_spent_at) > grace })
}

async fn issue_tokens(tx: &Tx, consent: Consent, client: &Client, now: Timestamp) -> Result<Value> {
    const DROP_EXPIRED: [Sql; 2] = [
        sql!("DELETE FROM credentials WHERE consent_id = $1 AND expires_at <= $2"),
        sql!("DELETE FROM oauth_refresh_tokens WHERE consent_id = $1 AND expires_at <= $2"),
    ];
    const OUTLASTING: Sql = sql!("SELECT count(*) FROM oauth_refresh_tokens WHERE consent_id = $1 AND expires_at > $2");
    const INSERT: Sql =
        sql!("INSERT INTO oauth_refresh_tokens (token_hash, consent_id, expires_at) VALUES ($1, $2, $3)");
    const EXTEND: Sql = sql!("UPDATE oauth_consents SET expires_at = $2 WHERE consent_id = $1");
    let Consent { consent_id, user_id, narrowing, sso_account_id } = consent;
    let expires_at = now + REFRESH_LIFETIME;

    let in_last_hour: u32 = tx.one(OUTLASTING, params![consent_id, expires_at - Duration::from_secs(3600)]).await?;
    if in_last_hour >= REFRESHES_PER_HOUR {
        return Err(Problem::rate_limited("This app refreshes too often. Use an access token until it expires.").into());
    }
    for statement in DROP_EXPIRED {
        tx.execute(statement, params![consent_id, now]).await?;
    }
    let refresh_token = random_token("beeuni_ort_");
    tx.execute(INSERT, params![Blob(&hash(refresh_token.expose())), consent_id, expires_at]).await?;
    tx.execute(EXTEND, params![consent_id, expires_at]).await?;
    let access = NewCredential {
        name: Some(&client.name),
        consent_id: Some(consent_id),
        narrowing,
        sso_account_id,
        only_account_id: client.account_id,
        expires_at: Some(now + ACCESS_LIFETIME),
        ..NewCredential::of(CredentialKind::OauthApp, user_id)
    };
    Ok(json!({
        "access_token": access.issue(tx, now).await?.1,
        "token_type": "Bearer",
        "expires_in": ACCESS_LIFETIME.as_secs(),
        "refresh_token": refresh_token,
        "scope": SCOPE,
    }))
}
