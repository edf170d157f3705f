//! An account's single sign-on.

use askama::Template;
use beeuni_api::sso::{GetSso, RemoveSso, SetSso, Sso, SsoProvider, UnlinkSso};

use crate::{Result, frame::Frame, respond::render, visit::Visit};

#[derive(Template)]
#[template(path = "sso/settings.html")]
struct SsoPage {
    visit: Visit,
    frame: Frame,
    sso: Sso,
    saved: Saved,
}

/// What the form starts with.
#[derive(Default)]
struct Saved {
    name: String,
    issuer: String,
    client_id: String,
    has_secret: bool,
    domains: String,
    groups_claim: String,
    mappings: String,
}

impl From<SsoProvider> for Saved {
    fn from(provider: SsoProvider) -> Self {
        let SsoProvider { name, issuer, client_id, has_secret, groups_claim, .. } = provider;
        let mappings = provider.group_mappings.iter().map(|mapping| format!("{mapping}\n")).collect();
        Self { name, issuer, client_id, has_secret, domains: provider.domains.join(", "), groups_claim, mappings }
    }
}

impl SsoPage {
    /// A refused form shows its boxes as they were sent.
    fn starts_checked(&self, is_saved: &bool) -> bool {
        *is_saved && self.visit.action() != "save"
    }
}

pub async fn show(visit: Visit) -> Result {
    let frame = Frame::load(&visit).await?;
    let sso = visit.call(GetSso { account_id: frame.account_id }).await?;
    let saved = sso.provider.clone().map(Saved::from).unwrap_or_default();
    render(&SsoPage { visit, frame, sso, saved })
}

pub async fn save(visit: Visit) -> Result {
    let form = &visit.form;
    let domains = form.text("domains").split([',', ' ']).filter(|domain| !domain.is_empty());
    let mappings = form.text("mappings").lines().filter(|line| !line.trim().is_empty());
    let settings = SetSso {
        account_id: visit.account_id().await?,
        name: Some(form.parse("name")?),
        // Given, it is read again, and then a provider that is down could not be made optional.
        issuer: form.filled("issuer").filter(|issuer| *issuer != form.text("saved_issuer")).map(Into::into),
        client_id: Some(form.text("client_id").into()),
        client_secret: form.filled("client_secret").map(Into::into),
        domains: Some(domains.map(str::parse).collect::<Result<_>>()?),
        groups_claim: Some(form.filled("groups_claim").unwrap_or("groups").parse()?),
        group_mappings: Some(mappings.map(str::parse).collect::<Result<_>>()?),
        required: Some(form.has("required", "yes")),
        listed: form.has("chooses_listed", "yes").then(|| form.has("listed", "yes")),
    };
    visit.call(settings).await?;
    visit.reload()
}

pub async fn unlink(visit: Visit) -> Result {
    visit.call(UnlinkSso { account_id: visit.account_id().await?, email: visit.form.parse("email")? }).await?;
    visit.reload()
}

pub async fn remove(visit: Visit) -> Result {
    visit.call(RemoveSso { account_id: visit.account_id().await? }).await?;
    visit.reload()
}
