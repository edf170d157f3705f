//! Says which roles someone holds, and why they can or cannot do a thing. It reads the view that checks read.

use std::sync::Arc;

use beeuni_api::{
    AccountId, Permission, Principal, PrincipalInfo, Problem, ProjectId, Timestamp,
    assignments::{ExplainAccess, ExplainAccountAccess, Explanation, HeldRole, HeldRoles, ListHeldRoles, Verdict},
    roles::{Level, PermissionInfo},
};
use beeuni_core::{Call, Core, Result, Routes, principals};
use beeuni_db::{Query, Sql, params, sql};
use serde::Deserialize;

pub(crate) fn mount(routes: &mut Routes, core: &Arc<Core>) {
    routes.of(core).add(explain_on_project).add(explain_on_account).add(list_held_roles);
}

#[derive(Deserialize)]
struct Row {
    role: String,
    is_for_projects: bool,
    /// With spaces between.
    permissions: String,
    project_id: Option<ProjectId>,
    project_name: Option<String>,
    group_name: Option<String>,
    expires_at: Option<Timestamp>,
}

impl From<&Row> for HeldRole {
    fn from(row: &Row) -> Self {
        Self {
            role: row.role.clone(),
            project_id: row.project_id,
            project_name: row.project_name.clone(),
            group: row.group_name.clone(),
            expires_at: row.expires_at,
        }
    }
}

/// Selects the [`Row`]s of the principal `$1` in the account `$2`.
macro_rules! select_rows {
    ($condition:literal) => {
        sql!(concat!(
            "SELECT roles.name AS role, roles.project_role IS NOT NULL AS is_for_projects, held.project_id, held.expires_at,
                    (SELECT string_agg(permission, ' ') FROM role_permissions WHERE role_id = held.role_id) AS permissions,
                    (SELECT name FROM projects WHERE project_id = held.project_id) AS project_name,
                    (SELECT name FROM groups WHERE group_id = held.principal_id AND group_id <> $1) AS group_name
             FROM held_roles AS held CROSS JOIN roles
             WHERE held.user_id = $1 AND held.account_id = $2 AND roles.role_id = held.role_id
               AND (held.project_id IS NULL OR ",
            $condition,
            ") ORDER BY project_name NULLS FIRST, role, group_name NULLS FIRST"
        ))
    };
}

/// The roles that count on a project, or with `None` on the account.
async fn rows(db: &impl Query, account_id: AccountId, project_id: Option<ProjectId>, who: &str) -> Result<Vec<Row>> {
    const HELD: Sql = select_rows!("held.project_id = $3");
    let mut rows: Vec<Row> = db.all(HELD, params![who, account_id, project_id]).await?;
    rows.retain(|row| row.is_for_projects || project_id.is_none());
    Ok(rows)
}

pub(crate) async fn roles_held(
    db: &impl Query,
    account_id: AccountId,
    project_id: Option<ProjectId>,
    principal_id: &str,
) -> Result<Vec<HeldRole>> {
    Ok(rows(db, account_id, project_id, principal_id).await?.iter().map(HeldRole::from).collect())
}

async fn list_held_roles(core: Arc<Core>, Call { proof, input, .. }: Call<ListHeldRoles>) -> Result<HeldRoles> {
    const HELD: Sql = select_rows!(
        "held.project_id IN (SELECT project_id FROM project_roles WHERE user_id = $3 AND deleted_at IS NULL)"
    );
    let principal = principals::resolve(&core.db, proof.account_id, &input.principal).await?;
    let arguments = params![principal.principal_id, proof.account_id, proof.caller().user_id];
    let rows: Vec<Row> = core.db.all(HELD, arguments).await?;
    Ok(HeldRoles { principal, roles: rows.iter().map(HeldRole::from).collect() })
}

async fn explain_on_project(core: Arc<Core>, Call { proof, input, .. }: Call<ExplainAccess>) -> Result<Explanation> {
    let who = input.principal.unwrap_or_else(|| proof.caller().user_id.into());
    let mut explanation = explain(&core, proof.account_id, Some(proof.project_id), &who, input.permission).await?;
    if input.permission.is_none() {
        let principal_id = &explanation.principal.principal_id;
        explanation.grants = core.explain_grants(proof.caller(), proof.project_id, principal_id).await?;
    }
    Ok(explanation)
}

async fn explain_on_account(core: Arc<Core>, call: Call<ExplainAccountAccess>) -> Result<Explanation> {
    let Call { proof, input, .. } = call;
    let who = input.principal.unwrap_or_else(|| proof.caller().user_id.into());
    explain(&core, proof.account_id, None, &who, input.permission).await
}

async fn explain(
    core: &Core,
    account_id: AccountId,
    project_id: Option<ProjectId>,
    who: &Principal,
    asked: Option<Permission>,
) -> Result<Explanation> {
    let level = project_id.map_or(Level::Account, |_| Level::Project);
    let catalogue = Permission::ALL.iter().filter_map(|permission| permission.info());
    let wanted: Vec<_> =
        catalogue.filter(|info| info.level == level && asked.is_none_or(|asked| asked == info.permission)).collect();
    if let Some(asked) = asked.filter(|_| wanted.is_empty()) {
        let detail =
            format!("No role gives `{asked}` on this {level}. `beeuni permissions ls` says where each is held.");
        return Err(Problem::invalid_input(detail).into());
    }
    let principal = principals::resolve(&core.db, account_id, who).await?;
    let held = rows(&core.db, account_id, project_id, &principal.principal_id).await?;
    let verdicts = wanted.iter().map(|info| verdict(&principal, &held, info)).collect();
    Ok(Explanation { principal, verdicts, grants: Vec::new() })
}

fn verdict(who: &PrincipalInfo, held: &[Row], info: &PermissionInfo) -> Verdict {
    let PermissionInfo { permission, level, least_role, .. } = info;
    let gives = |row: &&Row| row.permissions.split(' ').any(|word| word == permission.as_str());
    let roles: Vec<HeldRole> = held.iter().filter(gives).map(HeldRole::from).collect();
    let reason = match &roles[..] {
        [] if held.is_empty() => {
            format!("{} has no role on the {level}. The role {least_role} would give it.", who.name)
        }
        [] => format!("None of their roles has it. The role {least_role} on the {level} would give it."),
        roles => format!("As {}.", roles.iter().map(HeldRole::to_string).collect::<Vec<_>>().join("; and as ")),
    };
    Verdict { permission: *permission, allowed: !roles.is_empty(), reason, roles }
}
