//! Personal access keys, and connected apps.

use askama::Template;
use beeuni_api::{
    ProjectId,
    oauth::{Grant, ListGrants, RevokeGrant},
    tokens::{CreateProjectToken, CreateToken, DeleteToken, ListTokens, NewToken, Token},
};

use crate::{Result, frame::Frame, respond::render, visit::Visit};

#[derive(Template)]
#[template(path = "keys.html")]
struct KeysPage {
    visit: Visit,
    frame: Frame,
    tokens: Vec<Token>,
    apps: Vec<Grant>,
    created: Option<NewToken>,
}

impl KeysPage {
    async fn load(visit: Visit) -> Result<Self> {
        let frame = Frame::load(&visit).await?;
        let tokens = visit.call(ListTokens {}).await?.tokens;
        let apps = visit.call(ListGrants {}).await?.grants;
        Ok(Self { visit, frame, tokens, apps, created: None })
    }

    fn reach(&self, project_ids: &Option<Vec<ProjectId>>) -> String {
        let Some(chosen) = project_ids else { return "All projects".into() };
        let projects = self.frame.projects.iter().filter(|project| chosen.contains(&project.project_id));
        let names: Vec<_> = projects.map(|project| project.name.as_str()).collect();
        if names.is_empty() { "No projects".into() } else { format!("Only {}", names.join(", ")) }
    }
}

pub async fn show(visit: Visit) -> Result {
    render(&KeysPage::load(visit).await?)
}

/// Answers with the page itself, and not a redirect: the token exists only in this reply.
pub async fn create(visit: Visit) -> Result {
    let (name, expires_at) = (visit.form.parse("name")?, visit.expiry()?);
    let created = match visit.form.parse_filled("project_id")? {
        Some(project_id) => visit.call(CreateProjectToken { project_id, name, expires_at }).await?,
        None => visit.call(CreateToken { name, expires_at }).await?,
    };
    render(&KeysPage { created: Some(created), ..KeysPage::load(visit).await? })
}

pub async fn delete(visit: Visit) -> Result {
    visit.call(DeleteToken { token_id: visit.form.parse("target")? }).await?;
    visit.reload()
}

pub async fn revoke_app(visit: Visit) -> Result {
    visit.call(RevokeGrant { client_id: visit.form.parse("target")? }).await?;
    visit.reload()
}
