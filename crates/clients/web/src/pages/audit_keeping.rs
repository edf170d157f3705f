//! Where an account's audit log is sent, and how long it is kept.

use askama::Template;
use beeuni_api::audit::{
    AddAuditWebhook, AuditWebhook, GetAuditRetention, ListAuditWebhooks, NewAuditWebhook, RemoveAuditWebhook,
    RetryAuditWebhook, SetAuditRetention,
};

use crate::{Result, frame::Frame, respond::render, visit::Visit};

#[derive(Template)]
#[template(path = "audit_keeping.html")]
struct KeepingPage {
    visit: Visit,
    frame: Frame,
    webhooks: Vec<AuditWebhook>,
    /// Empty for ever.
    days: String,
    added: Option<NewAuditWebhook>,
}

impl KeepingPage {
    async fn load(visit: Visit) -> Result<Self> {
        let frame = Frame::load(&visit).await?;
        let account_id = frame.account_id;
        let webhooks = visit.call(ListAuditWebhooks { account_id }).await?.webhooks;
        let days = visit.call(GetAuditRetention { account_id }).await?.days.map(|days| days.to_string());
        Ok(Self { visit, frame, webhooks, days: days.unwrap_or_default(), added: None })
    }
}

pub async fn show(visit: Visit) -> Result {
    render(&KeepingPage::load(visit).await?)
}

/// Answers with the page itself, and not a redirect: the secret exists only in this reply.
pub async fn add(visit: Visit) -> Result {
    let webhook = AddAuditWebhook { account_id: visit.account_id().await?, url: visit.form.text("url").into() };
    render(&KeepingPage { added: Some(visit.call(webhook).await?), ..KeepingPage::load(visit).await? })
}

pub async fn retry(visit: Visit) -> Result {
    let (account_id, webhook_id) = (visit.account_id().await?, visit.form.parse("target")?);
    visit.call(RetryAuditWebhook { account_id, webhook_id, url: None }).await?;
    visit.reload()
}

pub async fn remove(visit: Visit) -> Result {
    let (account_id, webhook_id) = (visit.account_id().await?, visit.form.parse("target")?);
    visit.call(RemoveAuditWebhook { account_id, webhook_id }).await?;
    visit.reload()
}

pub async fn keep(visit: Visit) -> Result {
    visit.call(SetAuditRetention { account_id: visit.account_id().await?, days: visit.form.number("days")? }).await?;
    visit.reload()
}
