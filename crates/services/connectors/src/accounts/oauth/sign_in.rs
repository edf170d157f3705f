//! Sends a person to a service to sign in, and takes them back.

use std::{sync::Arc, time::Duration};

use beeuni_api::{
    Place, Problem, ProjectId, can,
    connections::{Connected, FinishConnectorOauth, SignInPage, StartConnectorOauth},
};
use beeuni_core::{
    Call, Result, Routes,
    credentials::{hash, random_token},
};
use beeuni_db::{Blob, Query, Sql, params, sql};
use beeuni_manifest::Provider;
use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::{code::CodeFlow, composio::ComposioFlow, tokens::fields_of};
use crate::{
    Connectors,
    accounts::{Binding, connect::Slot, keys, owner_of, target},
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
    flow: Flow,
}

#[derive(Serialize, Deserialize)]
enum Flow {
    Code(CodeFlow),
    Composio(ComposioFlow),
}

fn place(state: &str) -> [&str; 2] {
    ["connector sign-in", state]
}

pub(super) fn start_again(cause: &str) -> Problem {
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
    let binding = Binding::as_shown(&synced, input.fingerprint.as_deref())?;
    let own_key = input.composio_key.as_ref().map(|text| keys::key(text.expose(), &binding)).transpose()?;
    writer.record_before_effect(synced.slug()).await?;

    let state = random_token("");
    let (state, now) = (state.expose(), core.clock.now());
    let (flow, page) = if synced.connector.declaration.provider == Provider::Composio {
        let (flow, page) = ComposioFlow::start(&service, &synced, &binding, own_key.map(Into::into), state).await?;
        (Flow::Composio(flow), page)
    } else {
        let (flow, page) = CodeFlow::start(&service, &synced, state).await?;
        (Flow::Code(flow), page)
    };
    let attempt =
        Attempt { project_id, slug: synced.slug().into(), slot, fingerprint: binding.fingerprint(&synced), flow };
    let sealed = core.vault.seal(&place(state), &serde_json::to_string(&attempt)?.into())?;
    let tx = writer.begin().await?;
    tx.execute(INSERT, params![Blob(&hash(state)), user_id, Blob(&sealed), now + LIFETIME]).await?;
    tx.execute(PRUNE, params![now, user_id, MAX_WAITING]).await?;
    tx.commit(synced.slug()).await?;
    Ok(SignInPage { url: page.into() })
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
    let synced = service.named(&proof, &attempt.slug).await?;
    let binding = Binding::as_shown(&synced, Some(&attempt.fingerprint))?;

    writer.record_before_effect(target(&synced, attempt.slot.user_id, &attempt.slot.label)).await?;
    let login = match attempt.flow {
        Flow::Code(flow) => flow.finish(&service, &input.service, &answer).await?,
        Flow::Composio(flow) => flow.finish(&service, &synced, &binding).await?,
    };
    service.connect(&writer, &synced, attempt.slot, binding, login).await
}
