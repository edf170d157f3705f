//! A project's name, default model, protection and upstream, and deleting it.

use askama::Template;
use beeuni_api::{
    projects::{DeleteProject, GetProject, Project, UpdateProject},
    providers::{ListProjectModels, Model, SetProjectModel},
    upstream::{RemoveUpstream, SetUpstream, SyncUpstream, Synced},
};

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
    models: Vec<Model>,
    synced: Option<Synced>,
}

async fn page(visit: Visit, synced: Option<Synced>) -> Result {
    let project_id = visit.project_id()?;
    let project = visit.call(GetProject { project_id }).await?;
    let models = visit.call(ListProjectModels { project_id }).await?.models;
    render(&ProjectSettingsPage { frame: Frame::load(&visit).await?, visit, project, models, synced })
}

pub async fn show(visit: Visit) -> Result {
    page(visit, None).await
}

pub async fn rename(visit: Visit) -> Result {
    let (project_id, name) = (visit.project_id()?, Some(visit.form.parse("name")?));
    visit.call(UpdateProject { project_id, name, default_model: None, protect_main: None }).await?;
    visit.reload()
}

pub async fn set_model(visit: Visit) -> Result {
    let model = visit.form.filled("model").map(Into::into);
    visit.call(SetProjectModel { project_id: visit.project_id()?, model }).await?;
    visit.reload()
}

pub async fn protect(visit: Visit) -> Result {
    let (project_id, protect_main) = (visit.project_id()?, Some(!visit.form.has("target", "off")));
    visit.call(UpdateProject { project_id, name: None, default_model: None, protect_main }).await?;
    visit.reload()
}

pub async fn link(visit: Visit) -> Result {
    let (url, token) = (visit.form.filled("url").map(Into::into), visit.form.filled("token").map(Into::into));
    visit.call(SetUpstream { project_id: visit.project_id()?, url, token }).await?;
    visit.reload()
}

pub async fn unlink(visit: Visit) -> Result {
    visit.call(RemoveUpstream { project_id: visit.project_id()? }).await?;
    visit.reload()
}

pub async fn sync(visit: Visit) -> Result {
    let synced = visit.call(SyncUpstream { project_id: visit.project_id()? }).await?;
    page(visit, Some(synced)).await
}

pub async fn delete(visit: Visit) -> Result {
    visit.call(DeleteProject { project_id: visit.project_id()? }).await?;
    redirect("/projects")
}
