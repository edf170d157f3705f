//! Who has which role on a project or on a whole account, and why someone can or cannot do a thing there.

use askama::Template;
use beeuni_api::{
    AccountId, Permission, Principal, PrincipalInfo, ProjectId,
    assignments::{
        Access, AccessList, ExplainAccess, ExplainAccountAccess, Explanation, GrantAccess, GrantAccountAccess,
        HeldRole, ListAccess, ListAccountAccess, ListHeldRoles, RevokeAccess, RevokeAccountAccess,
    },
    groups::ListPrincipals,
    roles::{Level, ListRoles, Role},
};

use crate::{
    Result,
    frame::Frame,
    respond::{redirect, render},
    settings::ROWS,
    visit::Visit,
};

const SUGGESTIONS: Option<u32> = Some(500);

#[derive(Template)]
#[template(path = "team/access.html")]
struct AccessPage {
    visit: Visit,
    frame: Frame,
    level: Level,
    list: AccessList,
    /// Those that the visitor can give here.
    roles: Vec<Role>,
    suggestions: Vec<PrincipalInfo>,
    /// Of whom the query's `about` names, with all their roles in the account.
    explained: Option<Result<(Explanation, Vec<HeldRole>)>>,
}

impl AccessPage {
    fn can_revoke(&self, access: &Access) -> bool {
        access.given_on == self.level && self.roles.iter().any(|role| role.name == access.role)
    }
}

fn can_give(frame: &Frame, level: Level, role: &Role) -> bool {
    let counts = |permission: &Permission| level == Level::Account || permission.least_project_role().is_some();
    let mut given = role.permissions.iter().copied().filter(counts).peekable();
    frame.can(if level == Level::Account { Permission::ManageMembers } else { Permission::ManageProject })
        && role.built_in.is_none_or(|its_level| its_level == level)
        && given.peek().is_some()
        && given.all(|permission| frame.can(permission) && permission != Permission::ManageOwners)
}

pub async fn show(visit: Visit) -> Result {
    let (frame, project_id) = (Frame::load(&visit).await?, visit.path.parse_filled("projectId")?);
    let (account_id, search, cursor) = (frame.account_id, visit.search(), visit.cursor());
    let (level, list) = match project_id {
        Some(project_id) => (Level::Project, visit.call(ListAccess { project_id, search, limit: ROWS, cursor }).await?),
        None => (Level::Account, visit.call(ListAccountAccess { account_id, search, limit: ROWS, cursor }).await?),
    };
    let mut roles = visit.call(ListRoles { account_id }).await?.roles;
    roles.retain(|role| can_give(&frame, level, role));
    let suggestions = ListPrincipals { account_id, search: None, limit: SUGGESTIONS, cursor: None };
    let suggestions = visit.call(suggestions).await?.principals;
    let explained = match visit.query.filled("about") {
        Some(who) => Some(explain(&visit, account_id, project_id, who).await),
        None => None,
    };
    render(&AccessPage { visit, frame, level, list, roles, suggestions, explained })
}

async fn explain(
    visit: &Visit,
    account_id: AccountId,
    project_id: Option<ProjectId>,
    who: &str,
) -> Result<(Explanation, Vec<HeldRole>)> {
    let who: Principal = who.parse()?;
    let principal = Some(who.clone());
    Ok(match project_id {
        Some(project_id) => (visit.call(ExplainAccess { project_id, principal, permission: None }).await?, Vec::new()),
        None => (
            visit.call(ExplainAccountAccess { account_id, principal, permission: None }).await?,
            visit.call(ListHeldRoles { account_id, principal: who }).await?.roles,
        ),
    })
}

pub async fn grant(visit: Visit) -> Result {
    let (principal, role, expires_at) = (visit.form.parse("who")?, visit.form.parse("role")?, visit.expiry()?);
    match visit.path.parse_filled("projectId")? {
        Some(project_id) => visit.call(GrantAccess { project_id, principal, role, expires_at }).await?,
        None => {
            visit
                .call(GrantAccountAccess { account_id: visit.account_id().await?, principal, role, expires_at })
                .await?
        }
    };
    visit.reload()
}

pub async fn revoke(visit: Visit) -> Result {
    let (principal, role) = visit.form.text("target").split_once('.').unwrap_or_default();
    let (principal, role) = (principal.parse()?, Some(role.parse()?));
    let Some(project_id) = visit.path.parse_filled("projectId")? else {
        visit.call(RevokeAccountAccess { account_id: visit.account_id().await?, principal, role }).await?;
        return visit.reload();
    };
    visit.call(RevokeAccess { project_id, principal, role }).await?;
    // It may have been their own.
    if Frame::load(&visit).await?.project.is_some() { visit.reload() } else { redirect("/projects") }
}
