//! One connector: how it stands, its accounts, and its actions.

use askama::Template;
use beeuni_api::{
    Problem,
    connectors::{ActionList, Connector, ListConnectors, SyncConnector},
    declarations::RemoveConnector,
};

use super::connectors::search;
use crate::{
    Result,
    frame::Frame,
    respond::{redirect, render},
    visit::Visit,
};

#[derive(Template)]
#[template(path = "connector.html")]
struct ConnectorPage {
    visit: Visit,
    frame: Frame,
    connector: Connector,
    found: ActionList,
}

/// The one that the path names.
pub async fn load(visit: &Visit) -> Result<Connector> {
    let input = ListConnectors { project_id: visit.project_id()?, connector: Some(visit.connector()) };
    visit.call(input).await?.connectors.pop().ok_or_else(|| Problem::not_found("There is no such connector."))
}

pub async fn show(visit: Visit) -> Result {
    let connector = load(&visit).await?;
    let found = search(&visit, Some(connector.slug.clone())).await?;
    render(&ConnectorPage { frame: Frame::load(&visit).await?, visit, connector, found })
}

pub async fn sync(visit: Visit) -> Result {
    visit.call(SyncConnector { project_id: visit.project_id()?, connector: visit.form.text("target").into() }).await?;
    visit.reload()
}

pub async fn remove(visit: Visit) -> Result {
    let project_id = visit.project_id()?;
    let removal = visit.call(RemoveConnector { project_id, connector: visit.form.text("target").into() }).await?;
    visit.after_edit(&removal.change_request, || redirect(&format!("/projects/{project_id}/connectors")))
}
