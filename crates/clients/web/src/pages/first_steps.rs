//! Leads a newcomer to a model, a project and a connected client.

use askama::Template;
use beeuni_api::{oauth::ListGrants, projects::ListProjects, providers::ListProviders};

use crate::{
    Result,
    frame::Frame,
    respond::{redirect, render},
    visit::Visit,
};

#[derive(Template)]
#[template(path = "first_steps.html")]
struct FirstStepsPage {
    visit: Visit,
    frame: Frame,
    has_provider: bool,
    has_app: bool,
}

pub async fn home(visit: Visit) -> Result {
    redirect(if visit.call(ListProjects {}).await?.projects.is_empty() { "/first-steps" } else { "/projects" })
}

pub async fn show(visit: Visit) -> Result {
    let frame = Frame::load(&visit).await?;
    let has_provider = !visit.call(ListProviders { account_id: frame.me.account_id }).await?.providers.is_empty();
    let has_app = !visit.call(ListGrants {}).await?.grants.is_empty();
    render(&FirstStepsPage { visit, frame, has_provider, has_app })
}
