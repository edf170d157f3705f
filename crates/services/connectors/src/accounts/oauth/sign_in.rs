//! The authorization code flow: sends a person to the service, and takes them back.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use beeuni_api::{
    Place, Plaintext, Problem, ProjectId, can,
    connections::{Connected, FinishConnectorOauth, SignInPage, StartConnectorOauth},
};
use beeuni_core::{
    Call, Result, Routes,
    credentials::{hash, random_token},
};
use beeuni_db::{Blob, Query, Sql, params, sql};
use bytes::Bytes;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::Url;

use super::{
    OFFLINE_SCOPE, Server, settings,
    tokens::{Client, error_words, fields_of, quoted},
};
use crate::{
    Connectors,
    accounts::{Binding, connect::Slot, owner_of, target},
};

const LIFETIME: Duration = Duration::from_mins(30);
/// A person's older ones are dropped.
const MAX_WAITING: u32 = 10;

pub(super) fn mount(routes: &mut Routes, connectors: &Arc<Connectors>) {
    routes.of(connectors).add(start).add(finish);
}

/// All that was settled when the person was sent away.
#[derive(Serialize, Deserialize)]
struct Attempt {
    project_id: ProjectId,
    slug: String,
    slot: Slot,
    fingerprint: String,
    service: String,
    client: Client,
    verifier: Plaintext,
    issuer: Option<String>,
    /// Whether the service promises to name itself in its answer (RFC 9207).
    names_itself: bool,
}

fn place(state: &str) -> [&str; 2] {
    ["connector sign-in", state]
}

impl Attempt {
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

fn start_again(cause: &str) -> Problem {
    Problem::invalid_input(format!("Nothing was connected. {cause} Open the connect link again."))
}

async fn start(
    service: Arc<Connectors>,
    Call { proof, input, writer, .. }: Call<StartConnectorOauth>,
) -> Result<SignInPage> {
    const PRUNE: Sql = sql!(
        "DELETE FROM connector_sign_ins WHERE expires_at <= $1 OR (user_id = $2 AND state_hash NOT IN (
             SELECT state_hash FROM connector_sign_ins WHERE user_id = $2 ORDER BY expires_at DESC LIMIT $3))"
    );
    const INSERT: Sql =
        sql!("INSERT INTO connector_sign_ins (state_hash, user_id, sealed, expires_at) VALUES ($1, $2, $3, $4)");
    let (core, project_id, user_id) = (&service.core, proof.project_id, proof.caller().user_id);
    let synced = service.named(&proof, &input.connector).await?;
    let slot = service.slot(&proof, input.owner, input.label).await?;
    let fingerprint = Binding::as_shown(&synced, input.fingerprint.as_deref())?.fingerprint(&synced);
    writer.record_before_effect(synced.slug()).await?;
    let server = service.required_server(&synced).await?;
    let attempt = Attempt {
        project_id,
        slug: synced.slug().into(),
        slot,
        fingerprint,
        service: server.service(),
        client: service.client(project_id, synced.slug(), &server).await?,
        verifier: random_token(""),
        issuer: server.metadata.issuer.clone(),
        names_itself: server.metadata.authorization_response_iss_parameter_supported == Some(true),
    };

    let state = random_token("");
    let (state, now) = (state.expose(), core.clock.now());
    let sealed = core.vault.seal(&place(state), &serde_json::to_string(&attempt)?.into())?;
    let tx = writer.begin().await?;
    tx.execute(INSERT, params![Blob(&hash(state)), user_id, Blob(&sealed), now + LIFETIME]).await?;
    tx.execute(PRUNE, params![now, user_id, MAX_WAITING]).await?;
    tx.commit(synced.slug()).await?;
    let more = settings(&synced).params;
    Ok(SignInPage { url: attempt.page(&server, more, state, &service.callback_url(&attempt.service)).into() })
}

async fn finish(
    service: Arc<Connectors>,
    Call { proof, input, writer, .. }: Call<FinishConnectorOauth>,
) -> Result<Connected> {
    const SPEND: Sql = sql!(
        "DELETE FROM connector_sign_ins WHERE state_hash = $1 AND user_id = $2 AND expires_at > $3 RETURNING sealed"
    );
    let (core, caller, answer) = (&service.core, proof.caller(), fields_of(input.query.expose().as_bytes()));
    let state = answer["state"].as_str().unwrap_or_default();
    // Not through the writer, since the record belongs to a project that only this row names.
    let tx = core.db.begin().await?;
    let sealed: Option<Bytes> =
        tx.optional(SPEND, params![Blob(&hash(state)), caller.user_id, core.clock.now()]).await?;
    tx.commit().await?;
    let sealed =
        sealed.ok_or_else(|| start_again("This sign-in is over, has expired, or was started by someone else."))?;
    let attempt: Attempt = serde_json::from_str(core.vault.open(&place(state), &sealed)?.expose())?;

    let proof = core.check::<can::UseConnectors>(caller, attempt.project_id.as_str()).await?;
    writer.locate(Place { account_id: Some(proof.account_id), project_id: Some(proof.project_id), session_id: None });
    writer.name_target(&attempt.slug);
    service.holder(&proof, owner_of(attempt.slot.user_id)).await?;
    let code = attempt.code(&input.service, &answer)?;
    let synced = service.named(&proof, &attempt.slug).await?;
    let binding = Binding::as_shown(&synced, Some(&attempt.fingerprint))?;

    writer.record_before_effect(target(&synced, attempt.slot.user_id, &attempt.slot.label)).await?;
    let callback_url = service.callback_url(&attempt.service);
    let login = service.redeem(attempt.client, code, attempt.verifier.expose(), &callback_url).await?;
    service.connect(&writer, &synced, attempt.slot, binding, login).await
}
