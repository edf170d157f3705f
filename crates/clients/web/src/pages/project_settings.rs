//! Renaming and deleting a project.

use askama::Template;
use beeuni_api::projects::{DeleteProject, GetProject, Project, UpdateProject};

use crate::{
    Result,
    frame::Frame,
    respond::{redirect, render},
    visit::Visit,
};

#[derive(Template)]
#[template(path = "project_settings.html")]
struct ProjectSettingsPage {
    visit: Visit,
    frame: Frame,
    project: Project,
}

pub async fn show(visit: Visit) -> Result {
    let project = visit.call(GetProject { project_id: visit.project_id()? }).await?;
    render(&ProjectSettingsPage { frame: Frame::load(&visit).await?, visit, project })
}

pub async fn rename(visit: Visit) -> Result {
    let (project_id, name) = (visit.project_id()?, Some(visit.form.parse("name")?));
    visit.call(UpdateProject { project_id, name, default_model: None, protect_main: None }).await?;
    visit.reload()
}

pub async fn delete(visit: Visit) -> Result {
    visit.call(DeleteProject { project_id: visit.project_id()? }).await?;
    redirect("/projects")
}
