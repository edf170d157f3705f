//! Personal access keys, and connected apps.

use std::time::Duration;

use askama::Template;
use beeuni_api::{
    Narrowing, Timestamp,
    oauth::{Grant, ListGrants, RevokeGrant},
    tokens::{CreateToken, DeleteToken, ListTokens, NewToken, Token},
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

    fn reach(&self, narrowing: &Narrowing) -> String {
        let Some(chosen) = &narrowing.project_ids else { return "All projects".into() };
        let projects = self.frame.projects.iter().filter(|project| chosen.contains(&project.project_id));
        let names: Vec<_> = projects.map(|project| project.name.as_str()).collect();
        if names.is_empty() { "No projects".into() } else { format!("Only {}", names.join(", ")) }
    }
}

pub async fn show(visit: Visit) -> Result {
    render(&KeysPage::load(visit).await?)
}

pub fn chosen_expiry(visit: &Visit) -> Result<Option<Timestamp>> {
    Ok(visit.form.number::<u32>("days")?.map(|days| Timestamp::now() + Duration::from_hours(24) * days))
}

/// Answers with the page itself, and not a redirect: the token exists only in this reply.
pub async fn create(visit: Visit) -> Result {
    let expires_at = chosen_expiry(&visit)?;
    let created = visit.call(CreateToken { name: visit.form.parse("name")?, expires_at }).await?;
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
