//! Walks a manager through registering an OAuth client with a connector's service.

use askama::Template;
use beeuni_api::connections::{ClientSource, ConnectOptions, RemoveConnectorClient, SetConnectorClient};

use super::connect_account::options;
use crate::{
    Result,
    frame::Frame,
    respond::{redirect, render},
    visit::Visit,
};

#[derive(Template)]
#[template(path = "oauth_client.html")]
struct OauthClientPage {
    visit: Visit,
    frame: Frame,
    options: ConnectOptions,
}

pub async fn show(visit: Visit) -> Result {
    let options = options(&visit).await?;
    render(&OauthClientPage { frame: Frame::load(&visit).await?, visit, options })
}

pub async fn set(visit: Visit) -> Result {
    let form = &visit.form;
    let client = SetConnectorClient {
        project_id: visit.project_id()?,
        connector: visit.connector(),
        client_id: form.text("client_id").into(),
        client_secret: form.filled("client_secret").map(Into::into),
        everywhere: form.has("scope", "everywhere"),
        token_url: form.filled("token_url").map(Into::into),
    };
    visit.call(client).await?;
    redirect(&format!("{}/connect", visit.connector_path()))
}

pub async fn remove(visit: Visit) -> Result {
    let everywhere = visit.form.has("target", ClientSource::Operator.as_str());
    visit
        .call(RemoveConnectorClient { project_id: visit.project_id()?, connector: visit.connector(), everywhere })
        .await?;
    visit.reload()
}
