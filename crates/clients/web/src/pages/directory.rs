//! An account's SCIM address and tokens.

use askama::Template;
use beeuni_api::{
    scim::{CreateScimToken, DeleteScimToken, ListScimTokens, ScimTokenList},
    tokens::NewToken,
};

use crate::{Result, frame::Frame, respond::render, visit::Visit};

#[derive(Template)]
#[template(path = "directory.html")]
struct DirectoryPage {
    visit: Visit,
    frame: Frame,
    list: ScimTokenList,
    created: Option<NewToken>,
}

async fn page(visit: Visit, created: Option<NewToken>) -> Result {
    let frame = Frame::load(&visit).await?;
    let list = visit.call(ListScimTokens { account_id: frame.account_id }).await?;
    render(&DirectoryPage { visit, frame, list, created })
}

pub async fn show(visit: Visit) -> Result {
    page(visit, None).await
}

/// Answers with the page itself, and not a redirect: the token exists only in this reply.
pub async fn create(visit: Visit) -> Result {
    let (name, expires_at) = (visit.form.parse("name")?, visit.expiry()?);
    let created = visit.call(CreateScimToken { account_id: visit.account_id().await?, name, expires_at }).await?;
    page(visit, Some(created.token)).await
}

pub async fn delete(visit: Visit) -> Result {
    visit
        .call(DeleteScimToken { account_id: visit.account_id().await?, token_id: visit.form.parse("target")? })
        .await?;
    visit.reload()
}
