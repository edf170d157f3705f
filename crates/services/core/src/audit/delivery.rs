//! Sends the log to a webhook, in order, signed as Standard Webhooks has it.
//!
//! A webhook is a place in the log, so an outage queues nothing. Its job runs until a delivery fails.

use std::{sync::Arc, time::Duration};

use base64::{Engine, prelude::BASE64_STANDARD};
use beeuni_api::{
    AccountId, Plaintext,
    audit::{AuditEvent, AuditFilter},
};
use beeuni_db::{Query, Sql, params, sql};
use bytes::Bytes;
use futures_util::FutureExt;
use hmac::{Hmac, KeyInit, Mac};
use http::{Request, header};
use http_body_util::{BodyExt, Limited};
use serde::Deserialize;
use serde_json::json;
use sha2::Sha256;

use super::{
    follow::{PAUSE, Reader},
    selection::Selection,
};
use crate::{Core, Error, Job, JobKind, Result};

/// The key is a webhook's id.
pub(super) const DELIVER: JobKind = JobKind("audit.deliver");
pub(super) const SECRET_PREFIX: &str = "whsec_";

/// Each webhook that works has a job running, which mostly sleeps.
const AT_ONCE: usize = 1_000_000;
const RECORDS_PER_DELIVERY: usize = 100;
const TIMEOUT: Duration = Duration::from_secs(30);
const FIRST_RETRY: Duration = Duration::from_secs(5);
const LONGEST_RETRY: Duration = Duration::from_secs(10 * 60);
const MAX_ANSWER_BYTES: usize = 64 << 10;

#[derive(Deserialize)]
struct Webhook {
    account_id: AccountId,
    url: String,
    sealed_secret: Bytes,
    delivered_id: i64,
    failures: u32,
    retry_id: Option<i64>,
}

pub(super) fn mount(core: &Arc<Core>) {
    core.jobs.work(DELIVER, AT_ONCE, core, deliver);
}

pub(super) fn secret_place(webhook_id: &str) -> [&str; 2] {
    ["audit webhook", webhook_id]
}

async fn deliver(core: Arc<Core>, job: Job) -> Result<()> {
    const DELIVERED: Sql = sql!(
        "UPDATE audit_webhooks
         SET delivered_id = $2, delivered_at = $3, failures = 0, last_error = NULL, retry_id = NULL, retry_at = NULL
         WHERE webhook_id = $1"
    );
    const FAILED: Sql = sql!(
        "UPDATE audit_webhooks SET failures = failures + 1, last_error = $2, retry_id = $3, retry_at = $4
         WHERE webhook_id = $1"
    );
    let Some(webhook) = load(&core, &job.key).await? else { return Ok(()) };
    let everything = Selection::new(&core.db, webhook.account_id, AuditFilter::default()).await?;
    let mut reader = Reader::after(webhook.delivered_id, &core.db, everything);
    loop {
        let mut events = reader.next(RECORDS_PER_DELIVERY).await?;
        // After the records, so that none goes to an address that was changed or removed before it was made.
        let Some(webhook) = load(&core, &job.key).await? else { return Ok(()) };
        if let Some(retry_id) = webhook.retry_id.filter(|id| events.first().is_some_and(|first| first.event_id <= *id))
        {
            // The same records under the same id, so that a receiver can tell a repeat.
            events.retain(|event| event.event_id <= retry_id);
            reader.position = retry_id;
        }
        let Some(last_id) = events.last().map(|last| last.event_id) else {
            tokio::time::sleep(PAUSE).await;
            continue;
        };
        let outcome = send(&core, request(&core, &job.key, &webhook, &events)?).await;

        let (tx, now) = (core.db.begin().await?, core.clock.now());
        if let Err(cause) = outcome {
            let retry_at = now + (FIRST_RETRY * 2u32.pow(webhook.failures.min(10))).min(LONGEST_RETRY);
            tx.execute(FAILED, params![job.key, cause, last_id, retry_at]).await?;
            core.jobs.schedule(&tx, DELIVER, &job.key, retry_at).await?;
            return Ok(tx.commit().await?);
        }
        tx.execute(DELIVERED, params![job.key, last_id, now]).await?;
        tx.commit().await?;
    }
}

async fn load(core: &Core, webhook_id: &str) -> Result<Option<Webhook>> {
    const LOAD: Sql = sql!("SELECT * FROM audit_webhooks WHERE webhook_id = $1");
    Ok(core.db.by_key().optional(LOAD, params![webhook_id]).await?)
}

fn request(core: &Core, webhook_id: &str, webhook: &Webhook, events: &[AuditEvent]) -> Result<Request<Bytes>> {
    let (first, last) = events.first().zip(events.last()).ok_or_else(|| Error::internal("a delivery is empty"))?;
    let data = json!({ "account_id": webhook.account_id, "events": events });
    let body = serde_json::to_vec(&json!({ "type": "audit.events", "timestamp": last.time, "data": data }))?;
    let id = format!("{webhook_id}_{}_{}", first.event_id, last.event_id);
    let seconds = core.clock.now().to_jiff().as_second();
    let secret = core.vault.open(&secret_place(webhook_id), &webhook.sealed_secret)?;
    Ok(Request::post(&webhook.url)
        .header(header::CONTENT_TYPE, "application/json")
        .header(header::USER_AGENT, "Beeuni")
        .header("webhook-signature", signature(&secret, &id, seconds, &body)?)
        .header("webhook-timestamp", seconds)
        .header("webhook-id", id)
        .body(body.into())?)
}

fn signature(secret: &Plaintext, id: &str, seconds: i64, body: &[u8]) -> Result<String> {
    let key = BASE64_STANDARD.decode(secret.expose().trim_start_matches(SECRET_PREFIX)).map_err(Error::internal)?;
    let mut mac = Hmac::<Sha256>::new_from_slice(&key).map_err(Error::internal)?;
    mac.update(format!("{id}.{seconds}.").as_bytes());
    mac.update(body);
    Ok(format!("v1,{}", BASE64_STANDARD.encode(mac.finalize().into_bytes())))
}

/// The error is for the account's admins.
async fn send(core: &Core, request: Request<Bytes>) -> Result<(), String> {
    let late = |_| format!("The receiver did not answer in {} seconds.", TIMEOUT.as_secs());
    let response = tokio::time::timeout(TIMEOUT, core.egress.send(request)).await.map_err(late)?;
    let (head, body) = response.map_err(|error| error.to_string())?.into_parts();
    // Only so that the connection can be used again.
    let _ = tokio::time::timeout(PAUSE, Limited::new(body, MAX_ANSWER_BYTES).collect().map(drop)).await;
    match head.status {
        status if status.is_success() => Ok(()),
        status if status.is_redirection() => Err(format!("The receiver answered {status}. No redirect is followed.")),
        status => Err(format!("The receiver answered {status}.")),
    }
}
