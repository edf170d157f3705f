//! What is narrowed in a project, and to whom.

use askama::Template;
use beeuni_api::{
    PrincipalInfo, Problem,
    connectors::{ListConnectors, Owner},
    grants::{
        AssignProjectGrant, GrantKind, ListProjectGrants, ProjectGrantPage, ReopenProjectGrant, RevokeProjectGrant,
    },
    projects::ListAgents,
    skills::{ListSkills, SkillSource},
};

use crate::{Result, frame::Frame, icon, respond::render, visit::Visit};

#[derive(Template)]
#[template(path = "grants.html")]
struct GrantsPage {
    visit: Visit,
    frame: Frame,
    page: ProjectGrantPage,
    /// What can be narrowed, under its heading.
    choices: [(&'static str, GrantKind, Vec<String>); 3],
    suggestions: Vec<PrincipalInfo>,
}

impl GrantsPage {
    fn icon(&self, kind: &GrantKind) -> &'static str {
        match kind {
            GrantKind::Agent => icon::BOT,
            GrantKind::Skill => icon::BOOK,
            GrantKind::Account => icon::KEY,
        }
    }

    fn is_chosen(&self, kind: &GrantKind, name: &str) -> bool {
        self.visit.chose("resource", &format!("{kind}:{name}"))
    }
}

pub async fn show(visit: Visit) -> Result {
    let project_id = visit.project_id()?;
    let (query, cursor) = (visit.query.filled("query").map(Into::into), visit.query.parse_filled("cursor")?);
    let page = visit.call(ListProjectGrants { project_id, kind: None, query, limit: None, cursor }).await?;

    let agents = visit.call(ListAgents { project_id }).await?.agents.into_iter().map(|agent| agent.name);
    let skills = visit.call(ListSkills { project_id }).await?.skills.into_iter();
    let skills = skills.filter(|skill| skill.source == SkillSource::Project).map(|skill| skill.name);
    let connectors = visit.call(ListConnectors { project_id, connector: None }).await?.connectors;
    let accounts = connectors.iter().flat_map(|connector| {
        let shared = connector.accounts.iter().filter(|account| account.owner == Owner::Project);
        shared.map(|account| format!("{}/{}", connector.slug, account.label))
    });
    let choices = [
        ("Agents", GrantKind::Agent, agents.collect()),
        ("Skills", GrantKind::Skill, skills.collect()),
        ("Shared connector accounts", GrantKind::Account, accounts.collect()),
    ];
    let frame = Frame::load(&visit).await?;
    let suggestions = super::share::suggestions(&visit, &frame).await?;
    render(&GrantsPage { frame, visit, page, choices, suggestions })
}

/// A field names one as `<kind>:<name>`.
fn resource(visit: &Visit) -> Result<(GrantKind, String)> {
    let (kind, name) = visit
        .form
        .text("resource")
        .split_once(':')
        .ok_or_else(|| Problem::invalid_input("Nothing was chosen. Choose an agent, a skill or an account."))?;
    Ok((kind.parse()?, name.into()))
}

pub async fn assign(visit: Visit) -> Result {
    let ((kind, name), principals) = (resource(&visit)?, visit.form.parse_filled("principal")?.into_iter().collect());
    visit.call(AssignProjectGrant { project_id: visit.project_id()?, kind, name, principals }).await?;
    visit.reload()
}

pub async fn revoke(visit: Visit) -> Result {
    let ((kind, name), principal) = (resource(&visit)?, visit.form.parse("target")?);
    visit.call(RevokeProjectGrant { project_id: visit.project_id()?, kind, name, principal }).await?;
    visit.reload()
}

pub async fn reopen(visit: Visit) -> Result {
    let (kind, name) = resource(&visit)?;
    visit.call(ReopenProjectGrant { project_id: visit.project_id()?, kind, name }).await?;
    visit.reload()
}
