//! Lists projects, and shows and changes their settings.

use std::sync::Arc;

use beeuni_api::{
    AccountId, Problem, ProjectId, ProjectRole, excerpt,
    projects::{GetProject, ListProjects, Project, ProjectList, ProjectSummary, UpdateProject},
};
use beeuni_core::{Call, Caller, Error, Result, Routes};
use beeuni_db::{Query, Sql, params, sql};
use beeuni_manifest::check_model_id;

use crate::{Projects, state::ProjectRow};

const MAX_PROJECTS: usize = 1000;

pub(crate) fn mount(routes: &mut Routes, projects: &Arc<Projects>) {
    routes.of(projects).add(list_projects).add(get_project).add(update_project);
}

async fn list_projects(service: Arc<Projects>, Call { proof, .. }: Call<ListProjects>) -> Result<ProjectList> {
    const LIST: Sql = sql!(
        "SELECT project_id, name, account_id, project_role AS role FROM project_roles WHERE user_id = $1 AND deleted_at IS NULL"
    );
    let caller = proof.caller();
    let mut projects: Vec<ProjectSummary> = service.core.db.recall(LIST, params![caller.user_id]).await?;
    projects.retain(|project| caller.reaches(Some(project.project_id)) && caller.reaches_account(project.account_id));
    for project in &mut projects {
        project.role = caller.effective_role(project.role);
    }
    // There is a row for each role, and the highest stays.
    projects.sort_unstable_by(|a, b| (&a.name, a.project_id, b.role).cmp(&(&b.name, b.project_id, a.role)));
    projects.dedup_by_key(|project| project.project_id);
    Ok(ProjectList { projects })
}

impl Projects {
    pub(crate) async fn describe(&self, project_id: ProjectId, caller: &Caller) -> Result<Project> {
        const ROLES: Sql = sql!("SELECT project_role FROM project_roles WHERE project_id = $1 AND user_id = $2");
        let roles: Vec<ProjectRole> = self.core.db.recall(ROLES, params![project_id, caller.user_id]).await?;
        let mut permissions = self.core.permissions_on(caller.user_id, project_id).await?;
        permissions.retain(|permission| caller.keeps(*permission));
        let row = self.row(project_id).await?;
        let warnings = match self.config(&row).await {
            Ok(config) => config.warnings(),
            Err(Error::Problem(problem)) => vec![problem.detail],
            Err(failure) => return Err(failure),
        };
        let git_url = format!("{}{}", self.core.public_url, row.git_path());
        let ProjectRow { name, account_id, default_branch, main_commit, default_model, upstream_url, .. } = row;
        Ok(Project {
            project_id,
            name,
            account_id,
            role: caller.effective_role(roles.into_iter().max().ok_or_else(|| project_id.not_found())?),
            permissions,
            git_url,
            default_branch,
            main_commit,
            protect_main: row.protect_main,
            default_model,
            upstream_url,
            has_upstream_token: row.has_upstream_token,
            warnings,
            created_at: row.created_at,
        })
    }
}

async fn get_project(service: Arc<Projects>, Call { proof, .. }: Call<GetProject>) -> Result<Project> {
    service.describe(proof.project_id, proof.caller()).await
}

/// An account has room for a project if its name is free, since people type it. Lock the account to rely on that.
pub(crate) async fn require_room(db: &impl Query, account: AccountId, own: ProjectId, name: &str) -> Result<()> {
    const OTHERS: Sql =
        sql!("SELECT name FROM projects WHERE account_id = $1 AND project_id <> $2 AND deleted_at IS NULL");
    if name.parse::<ProjectId>().is_ok() {
        return Err(Problem::invalid_input("This name would be taken for a project's id. Choose another.").into());
    }
    // Compared here, since the two databases disagree on the case of letters beyond ASCII.
    let (others, wanted): (Vec<String>, _) = (db.all(OTHERS, params![account, own]).await?, name.to_lowercase());
    if others.len() >= MAX_PROJECTS {
        let detail = format!("An account holds at most {MAX_PROJECTS} projects. Remove one with `beeuni projects rm`.");
        return Err(Problem::conflict(detail).into());
    }
    let Some(taken) = others.iter().find(|other| other.to_lowercase() == wanted) else { return Ok(()) };
    let detail = format!("This account already has a project named {}. Rename one of the two.", excerpt(taken));
    Err(Problem::conflict(detail).with_code("name_taken").into())
}

async fn update_project(service: Arc<Projects>, call: Call<UpdateProject>) -> Result<Project> {
    const UPDATE: Sql = sql!(
        "UPDATE projects SET name = coalesce($2, name), default_model = nullif(coalesce($3, default_model), ''),
                             protect_main = coalesce($4, protect_main)
         WHERE project_id = $1"
    );
    let Call { proof, input: UpdateProject { name, default_model, protect_main, .. }, writer, .. } = call;
    let default_model = default_model.as_deref().map(str::trim);
    default_model.filter(|id| !id.is_empty()).map(check_model_id).transpose().map_err(Problem::invalid_input)?;

    let tx = writer.begin().await?;
    if let Some(name) = &name {
        tx.lock(proof.account_id.as_str()).await?;
        require_room(&*tx, proof.account_id, proof.project_id, name).await?;
    }
    tx.execute(UPDATE, params![proof.project_id, name, default_model, protect_main]).await?;
    let changes = [
        name.map(|name| format!("name={name}")),
        default_model.map(|id| format!("default_model={id}")),
        protect_main.map(|is_on| format!("protect_main={is_on}")),
    ];
    tx.commit(changes.into_iter().flatten().collect::<Vec<_>>().join(", ")).await?;
    service.describe(proof.project_id, proof.caller()).await
}
