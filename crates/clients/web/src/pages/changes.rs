//! A project's change requests.

use askama::Template;
use beeuni_api::changes::{ChangePage, ChangeStatus, ListChanges};

use crate::{Result, frame::Frame, respond::render, visit::Visit};

#[derive(Template)]
#[template(path = "changes.html")]
struct ChangesPage {
    visit: Visit,
    frame: Frame,
    status: ChangeStatus,
    page: ChangePage,
}

pub async fn show(visit: Visit) -> Result {
    let (project_id, cursor) = (visit.project_id()?, visit.query.number("cursor")?);
    let status = visit.query.parse_filled("status")?.unwrap_or(ChangeStatus::Open);
    let page = visit.call(ListChanges { project_id, status: Some(status), branch: None, limit: None, cursor }).await?;
    render(&ChangesPage { frame: Frame::load(&visit).await?, visit, status, page })
}
