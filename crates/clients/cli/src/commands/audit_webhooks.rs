use beeuni_api::{
    AccountId, WebhookId,
    audit::{AddAuditWebhook, AuditWebhook, ListAuditWebhooks, RemoveAuditWebhook, RetryAuditWebhook},
};

use super::prelude::*;

commands! {
    /// List the webhooks that get the audit log, and how their deliveries go
    Ls: "audit webhooks ls" => list,
    args: {},
    examples: ["audit webhooks ls"],

    /// Send each new audit event to a URL. Prints the signing secret, this once
    Add: "audit webhooks add" => add,
    args: {
        /// The receiver's address
        url: String,
    },
    examples: ["audit webhooks add https://logs.example.com/beeuni"],

    /// Try a failing webhook again now
    Retry: "audit webhooks retry" => retry,
    args: {
        /// Its id or URL
        webhook: String,
        /// Its new address, if the receiver has moved
        #[arg(long)]
        url: Option<String>,
    },
    examples: ["audit webhooks retry https://logs.example.com/beeuni"],

    /// Stop sending audit events to a webhook
    Rm: "audit webhooks rm" => remove,
    args: {
        /// Its id or URL
        webhook: String,
    },
    examples: ["audit webhooks rm https://logs.example.com/beeuni"],
}

named!(AuditWebhook: "webhook", webhook_id: WebhookId, url, "audit webhooks ls");

rows! {
    AuditWebhook: |webhook| {
        "ID" => webhook.webhook_id,
        "URL" => webhook.url,
        "Last delivery" => time(webhook.delivered_at),
        "Next try" => time(webhook.retry_at),
        "Error" => webhook.last_error,
    }
}

async fn find(cli: &Cli, webhook: &str) -> Result<(AccountId, WebhookId)> {
    let account_id = cli.account().await?;
    Ok((account_id, id_of(webhook, async { Ok(cli.call(ListAuditWebhooks { account_id }).await?.webhooks) }).await?))
}

async fn list(cli: &Cli, _: Ls) -> Result {
    let if_empty = "No webhooks. Add one with `beeuni audit webhooks add <url>`.";
    cli.show(ListAuditWebhooks { account_id: cli.account().await? }, |reply| table(&reply.webhooks, if_empty)).await
}

async fn add(cli: &Cli, Add { url }: Add) -> Result {
    cli.show(AddAuditWebhook { account_id: cli.account().await?, url }, |new| {
        text(new.secret.expose()).note("Give the receiver this signing secret. It is shown only this once.")
    })
    .await
}

async fn retry(cli: &Cli, Retry { webhook, url }: Retry) -> Result {
    let (account_id, webhook_id) = find(cli, &webhook).await?;
    let next_step = "It is being tried again. `beeuni audit webhooks ls` shows how it went.";
    cli.show(RetryAuditWebhook { account_id, webhook_id, url }, |_| note(next_step)).await
}

async fn remove(cli: &Cli, Rm { webhook }: Rm) -> Result {
    let (account_id, webhook_id) = find(cli, &webhook).await?;
    cli.confirm(&format!("Stop sending the audit log to {webhook}?"))?;
    cli.show(RemoveAuditWebhook { account_id, webhook_id }, |_| note(format!("Removed {webhook}."))).await
}
