//! An account's service accounts, and the tokens and roles of one.

use askama::Template;
use beeuni_api::{
    AccountId, Handle, Principal,
    assignments::{HeldRole, ListHeldRoles},
    service_accounts::{
        CreateServiceAccount, CreateServiceToken, DeleteServiceAccount, DeleteServiceToken, ListServiceAccounts,
        ListServiceTokens, ServiceAccountList,
    },
    tokens::{NewToken, Token},
};

use crate::{Result, frame::Frame, respond::render, settings::ROWS, visit::Visit};

#[derive(Template)]
#[template(path = "team/service_accounts.html")]
struct ListPage {
    visit: Visit,
    frame: Frame,
    list: ServiceAccountList,
}

#[derive(Template)]
#[template(path = "team/service_account.html")]
struct ServiceAccountPage {
    visit: Visit,
    frame: Frame,
    service: String,
    tokens: Vec<Token>,
    roles: Vec<HeldRole>,
    created: Option<NewToken>,
}

impl ServiceAccountPage {
    async fn load(visit: Visit) -> Result<Self> {
        let (frame, name): (_, Handle) = (Frame::load(&visit).await?, visit.path.parse("name")?);
        let (account_id, service, principal) = (frame.account_id, name.to_string(), Principal::service(&name));
        let tokens = visit.call(ListServiceTokens { account_id, service_account: name }).await?.tokens;
        let roles = visit.call(ListHeldRoles { account_id, principal }).await?.roles;
        Ok(Self { visit, frame, service, tokens, roles, created: None })
    }
}

async fn named(visit: &Visit) -> Result<(AccountId, Handle)> {
    Ok((visit.account_id().await?, visit.path.parse("name")?))
}

pub async fn list(visit: Visit) -> Result {
    let frame = Frame::load(&visit).await?;
    let (account_id, search, cursor) = (frame.account_id, visit.search(), visit.cursor());
    let list = visit.call(ListServiceAccounts { account_id, search, limit: ROWS, cursor }).await?;
    render(&ListPage { visit, frame, list })
}

pub async fn create(visit: Visit) -> Result {
    let (name, description) = (visit.form.parse("name")?, visit.form.filled("description").map(Into::into));
    let created = visit.call(CreateServiceAccount { account_id: visit.account_id().await?, name, description }).await?;
    visit.go_to_setting(&format!("service-accounts/{}", created.name)).await
}

pub async fn show(visit: Visit) -> Result {
    render(&ServiceAccountPage::load(visit).await?)
}

/// Answers with the page itself, and not a redirect: the token exists only in this reply.
pub async fn create_token(visit: Visit) -> Result {
    let (account_id, service_account) = named(&visit).await?;
    let (name, expires_at) = (visit.form.parse("name")?, visit.expiry()?);
    let created = visit.call(CreateServiceToken { account_id, service_account, name, expires_at }).await?;
    render(&ServiceAccountPage { created: Some(created), ..ServiceAccountPage::load(visit).await? })
}

pub async fn revoke_token(visit: Visit) -> Result {
    let (account_id, service_account) = named(&visit).await?;
    visit.call(DeleteServiceToken { account_id, service_account, token_id: visit.form.parse("target")? }).await?;
    visit.reload()
}

pub async fn delete(visit: Visit) -> Result {
    let (account_id, service_account) = named(&visit).await?;
    visit.call(DeleteServiceAccount { account_id, service_account }).await?;
    visit.go_to_setting("service-accounts").await
}
