//! A project's connectors, and a search of all their actions.

use askama::Template;
use beeuni_api::connectors::{ActionList, Connector, ListConnectors, SearchActions};

use crate::{Result, frame::Frame, respond::render, visit::Visit};

#[derive(Template)]
#[template(path = "connectors.html")]
struct ConnectorsPage {
    visit: Visit,
    frame: Frame,
    connectors: Vec<Connector>,
    /// Only after a search.
    found: Option<ActionList>,
}

pub async fn show(visit: Visit) -> Result {
    let connectors = visit.call(ListConnectors { project_id: visit.project_id()?, connector: None }).await?.connectors;
    let found = if visit.query.filled("query").is_some() { Some(search(&visit, None).await?) } else { None };
    render(&ConnectorsPage { frame: Frame::load(&visit).await?, visit, connectors, found })
}

/// The best matches of the page's query, or with none a page of all actions.
pub async fn search(visit: &Visit, connector: Option<String>) -> Result<ActionList> {
    let (query, cursor) = (visit.query.filled("query").map(String::from), visit.query.number("cursor")?);
    let limit = Some(if query.is_some() { 10 } else { 25 });
    visit.call(SearchActions { project_id: visit.project_id()?, query, connector, limit, cursor }).await
}
