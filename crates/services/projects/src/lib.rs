//! Hosted git repositories, their configuration, skills and secrets.

use std::sync::Arc;

use beeuni_api::projects::{ListProjects, ProjectList, ProjectSummary};
use beeuni_core::{Call, Core, Result, Routes};
use beeuni_db::{Query, Sql, params, sql};

pub struct Projects {
    core: Arc<Core>,
}

impl Projects {
    pub fn mount(routes: &mut Routes, core: &Arc<Core>) -> Arc<Self> {
        let projects = Arc::new(Self { core: core.clone() });
        routes.of(&projects).add(list_projects);
        projects
    }
}

async fn list_projects(service: Arc<Projects>, Call { proof, .. }: Call<ListProjects>) -> Result<ProjectList> {
    const LIST: Sql =
        sql!("SELECT project_id, name, account_id, role FROM project_access WHERE user_id = $1 AND deleted_at IS NULL");
    let caller = proof.caller();
    let mut projects: Vec<ProjectSummary> = service.core.db.by_key().all(LIST, params![caller.user_id]).await?;
    projects.retain(|project| caller.reaches(Some(project.project_id)));
    for project in &mut projects {
        project.role = caller.effective_role(project.role);
    }
    projects.sort_unstable_by(|left, right| (&left.name, left.project_id).cmp(&(&right.name, right.project_id)));
    Ok(ProjectList { projects })
}
