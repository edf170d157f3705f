//! Leads a newcomer to a model, a project, a working session and a connected client.

use std::collections::BTreeSet;

use askama::Template;
use beeuni_api::{
    oauth::ListGrants, projects::ListProjects, providers::ListProviders, sessions::ListSessions, users::GetMe,
};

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
    /// Whether each step is done, in their order.
    done: [bool; 4],
}

impl FirstStepsPage {
    fn is_done(&self, step: usize) -> bool {
        self.done[step]
    }

    fn is_next(&self, step: usize) -> bool {
        self.done.iter().position(|is_done| !is_done) == Some(step)
    }

    fn place_to_start(&self) -> String {
        self.frame.projects.first().map_or("/projects/new".into(), |first| format!("/projects/{}", first.project_id))
    }
}

pub async fn home(visit: Visit) -> Result {
    // Projects that wait behind single sign-on are not listed.
    let is_new =
        visit.call(ListProjects {}).await?.projects.is_empty() && visit.call(GetMe {}).await?.sso_required.is_empty();
    redirect(if is_new { "/first-steps" } else { "/projects" })
}

pub async fn show(visit: Visit) -> Result {
    let frame = Frame::load(&visit).await?;
    let accounts = frame.projects.iter().map(|project| project.account_id).chain([frame.me.account_id]);
    let mut has_provider = false;
    for account_id in accounts.collect::<BTreeSet<_>>() {
        has_provider |= visit.call(ListProviders { account_id }).await.is_ok_and(|list| !list.providers.is_empty());
    }
    let has_app = !visit.call(ListGrants {}).await?.grants.is_empty();
    let mut has_session = false;
    for project_id in frame.projects.iter().map(|project| project.project_id) {
        let newest =
            ListSessions { project_id, query: None, mine: Some(true), deleted: None, limit: Some(1), cursor: None };
        has_session = has_session || !visit.call(newest).await?.sessions.is_empty();
    }
    render(&FirstStepsPage { done: [has_provider, !frame.projects.is_empty(), has_session, has_app], visit, frame })
}
