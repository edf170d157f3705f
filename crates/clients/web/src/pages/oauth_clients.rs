//! The OAuth clients that an account has registered.

use askama::Template;
use beeuni_api::oauth_clients::{
    CreateOauthClient, DeleteOauthClient, ListOauthClients, NewOauthClient, OauthClient, RotateOauthClientSecret,
};

use crate::{Result, frame::Frame, respond::render, visit::Visit};

#[derive(Template)]
#[template(path = "oauth_clients.html")]
struct ClientsPage {
    visit: Visit,
    frame: Frame,
    clients: Vec<OauthClient>,
    issued: Option<NewOauthClient>,
}

/// A form that makes a secret answers with this, and not a redirect: the secret exists only in that reply.
async fn page(visit: Visit, issued: Option<NewOauthClient>) -> Result {
    let frame = Frame::load(&visit).await?;
    let clients = visit.call(ListOauthClients { account_id: frame.account_id }).await?.clients;
    render(&ClientsPage { visit, frame, clients, issued })
}

pub async fn show(visit: Visit) -> Result {
    page(visit, None).await
}

pub async fn create(visit: Visit) -> Result {
    let client = CreateOauthClient {
        account_id: visit.account_id().await?,
        name: visit.form.parse("name")?,
        redirect_uris: visit.form.text("redirect_uris").split_whitespace().map(Into::into).collect(),
        has_secret: visit.form.has("kind", "secret"),
    };
    let issued = visit.call(client).await?;
    page(visit, Some(issued)).await
}

pub async fn rotate(visit: Visit) -> Result {
    let (account_id, client_id) = (visit.account_id().await?, visit.form.parse("target")?);
    let issued = visit.call(RotateOauthClientSecret { account_id, client_id }).await?;
    page(visit, Some(issued)).await
}

pub async fn delete(visit: Visit) -> Result {
    let (account_id, client_id) = (visit.account_id().await?, visit.form.parse("target")?);
    visit.call(DeleteOauthClient { account_id, client_id }).await?;
    visit.reload()
}
