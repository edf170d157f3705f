//! A project: where to clone it from, and its sessions.

use askama::Template;
use beeuni_api::{
    projects::{GetProject, Project},
    sessions::{ListSessions, SessionPage},
};

use crate::{Result, frame::Frame, respond::render, visit::Visit};

#[derive(Template)]
#[template(path = "project.html")]
struct ProjectPage {
    visit: Visit,
    frame: Frame,
    project: Project,
    page: SessionPage,
}

pub async fn show(visit: Visit) -> Result {
    let (project_id, cursor) = (visit.project_id()?, visit.query.parse_filled("cursor")?);
    let project = visit.call(GetProject { project_id }).await?;
    let page = visit.call(ListSessions { project_id, deleted: None, limit: None, cursor }).await?;
    render(&ProjectPage { frame: Frame::load(&visit).await?, visit, project, page })
}
