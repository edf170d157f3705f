//! Where an account's log is sent.

use std::sync::Arc;

use base64::{Engine, prelude::BASE64_STANDARD};
use beeuni_api::{
    Done, Permission, Plaintext, Problem, WebhookId,
    audit::{
        AddAuditWebhook, AuditWebhookList, ListAuditWebhooks, NewAuditWebhook, RemoveAuditWebhook, RetryAuditWebhook,
    },
    can,
};
use beeuni_db::{Blob, Query, Sql, params, sql};
use url::Url;

use super::{
    blocks::settled_end,
    delivery::{self, DELIVER, SECRET_PREFIX, secret_place},
};
use crate::{Call, Core, Result, Routes, handing_out::require_for_good};

const MAX_WEBHOOKS: u32 = 5;
const MAX_URL_BYTES: usize = 2000;

pub(super) fn mount(routes: &mut Routes, core: &Arc<Core>) {
    routes.of(core).add(list_webhooks).add(add_webhook).add(retry_webhook).add(remove_webhook);
    delivery::mount(core);
}

async fn list_webhooks(core: Arc<Core>, Call { proof, .. }: Call<ListAuditWebhooks>) -> Result<AuditWebhookList> {
    const LIST: Sql = sql!(
        "SELECT webhook_id, url, created_at, delivered_at, failures, last_error, retry_at
         FROM audit_webhooks WHERE account_id = $1 ORDER BY webhook_id"
    );
    Ok(AuditWebhookList { webhooks: core.db.by_key().all(LIST, params![proof.account_id]).await? })
}

async fn add_webhook(core: Arc<Core>, call: Call<AddAuditWebhook>) -> Result<NewAuditWebhook> {
    const COUNT: Sql = sql!("SELECT count(*) FROM audit_webhooks WHERE account_id = $1");
    const ADD: Sql = sql!(
        "INSERT INTO audit_webhooks (webhook_id, account_id, url, sealed_secret, created_at, delivered_id, failures)
         VALUES ($1, $2, $3, $4, $5, $6, 0)"
    );
    let Call { proof, input, writer, .. } = call;
    core.check::<can::ReadAudit>(proof.caller(), proof.account_id.as_str()).await?;
    require_for_good(&core.db, proof.caller(), proof.account_id, Permission::ReadAudit).await?;
    let (url, webhook_id, now) = (receiver(&input.url)?, WebhookId::generate(), core.clock.now());
    let secret = Plaintext::from(format!("{SECRET_PREFIX}{}", BASE64_STANDARD.encode(rand::random::<[u8; 32]>())));
    let sealed = core.vault.seal(&secret_place(webhook_id.as_str()), &secret)?;
    core.audit.flush().await?;
    let delivered_id = settled_end(&core.db, 0).await? - 1;

    let tx = writer.begin().await?;
    tx.lock(proof.account_id.as_str()).await?;
    if tx.one::<u32>(COUNT, params![proof.account_id]).await? >= MAX_WEBHOOKS {
        return Err(Problem::conflict(format!("An account can have {MAX_WEBHOOKS} webhooks. Remove one first.")).into());
    }
    tx.execute(ADD, params![webhook_id, proof.account_id, url.as_str(), Blob(&sealed), now, delivered_id]).await?;
    core.jobs.schedule(&tx, DELIVER, webhook_id.as_str(), now).await?;
    tx.commit(target(webhook_id, Some(&url))).await?;
    Ok(NewAuditWebhook { webhook_id, url: url.into(), secret })
}

async fn retry_webhook(core: Arc<Core>, Call { proof, input, writer, .. }: Call<RetryAuditWebhook>) -> Result<Done> {
    const RETRY: Sql = sql!(
        "UPDATE audit_webhooks SET url = coalesce($3, url), retry_at = NULL WHERE account_id = $1 AND webhook_id = $2"
    );
    core.check::<can::ReadAudit>(proof.caller(), proof.account_id.as_str()).await?;
    require_for_good(&core.db, proof.caller(), proof.account_id, Permission::ReadAudit).await?;
    let (webhook_id, url) = (input.webhook_id, input.url.as_deref().map(receiver).transpose()?);
    let tx = writer.begin().await?;
    if tx.execute(RETRY, params![proof.account_id, webhook_id, url.as_ref().map(Url::as_str)]).await? == 0 {
        return Err(webhook_id.not_found().into());
    }
    core.jobs.schedule(&tx, DELIVER, webhook_id.as_str(), core.clock.now()).await?;
    tx.commit(target(webhook_id, url.as_ref())).await?;
    Ok(Done {})
}

async fn remove_webhook(core: Arc<Core>, Call { proof, input, writer, .. }: Call<RemoveAuditWebhook>) -> Result<Done> {
    const REMOVE: Sql = sql!("DELETE FROM audit_webhooks WHERE account_id = $1 AND webhook_id = $2");
    let tx = writer.begin().await?;
    if tx.execute(REMOVE, params![proof.account_id, input.webhook_id]).await? == 0 {
        return Err(input.webhook_id.not_found().into());
    }
    core.jobs.cancel(&tx, DELIVER, input.webhook_id.as_str()).await?;
    tx.commit(input.webhook_id).await?;
    Ok(Done {})
}

/// The origin alone, since a receiver's path or query is often its secret.
fn target(webhook_id: WebhookId, url: Option<&Url>) -> String {
    url.map_or(webhook_id.to_string(), |url| format!("{webhook_id} to {}", url.origin().ascii_serialization()))
}

fn receiver(text: &str) -> Result<Url, Problem> {
    let url = Url::parse(text.trim()).ok().filter(|url| {
        matches!(url.scheme(), "http" | "https")
            && text.len() <= MAX_URL_BYTES
            && url.as_str().parse::<http::Uri>().is_ok()
    });
    match url {
        Some(url) if url.username().is_empty() && url.password().is_none() => Ok(url),
        Some(_) => Err(Problem::invalid_input(
            "A webhook's URL cannot hold a user or a password. Have the receiver check the signature instead.",
        )),
        None => Err(Problem::invalid_input(format!(
            "This is not a webhook's URL. Write it as https://logs.example.com/beeuni, in at most {MAX_URL_BYTES} bytes."
        ))),
    }
}
