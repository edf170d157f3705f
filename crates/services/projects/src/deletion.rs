//! Deletes a project, restores it, and after 30 days removes it for good.

use std::{sync::Arc, time::Duration};

use beeuni_api::{
    Done, Problem, ProjectId,
    projects::{DeleteProject, DeletedProject, DeletedProjectList, ListDeletedProjects, Project, RestoreProject},
};
use beeuni_core::{Call, Job, JobKind, Result, Routes};
use beeuni_db::{Query, Sql, params, sql};

use crate::{Projects, settings::require_room};

/// For the services below to work. The key is the project's id, and the project may have been restored since.
pub const PROJECT_DELETED: JobKind = JobKind("project.deleted");
/// For the services below to work. The key is the project's id, whose row is gone.
pub const PROJECT_PURGED: JobKind = JobKind("project.purged");
pub(crate) const PURGE: JobKind = JobKind("project.purge");
pub const RESTORABLE_FOR: Duration = Duration::from_secs(30 * 24 * 3600);

pub(crate) fn mount(routes: &mut Routes, projects: &Arc<Projects>) {
    routes.of(projects).add(delete_project).add(list_deleted).add(restore_project);
    projects.core.jobs.work(PURGE, 1, projects, purge);
}

async fn delete_project(service: Arc<Projects>, Call { proof, writer, .. }: Call<DeleteProject>) -> Result<Done> {
    const DELETE: Sql = sql!("UPDATE projects SET deleted_at = $2 WHERE project_id = $1 RETURNING name");
    let (jobs, key, now) = (&service.core.jobs, proof.project_id.as_str(), service.core.clock.now());
    let tx = writer.begin().await?;
    let name: String = tx.one(DELETE, params![key, now]).await?;
    jobs.schedule(&tx, PROJECT_DELETED, key, now).await?;
    jobs.schedule(&tx, PURGE, key, now + RESTORABLE_FOR).await?;
    tx.commit(name).await?;
    Ok(Done {})
}

async fn list_deleted(service: Arc<Projects>, call: Call<ListDeletedProjects>) -> Result<DeletedProjectList> {
    const LIST: Sql = sql!(
        "SELECT project_id, name, account_id, deleted_at FROM projects WHERE project_id IN (
             SELECT project_id FROM project_permissions
             WHERE user_id = $1 AND permission = 'project.restore' AND deleted_at > $2)
         ORDER BY deleted_at DESC"
    );
    let caller = call.proof.caller();
    let rows = service.core.db.all(LIST, params![caller.user_id, service.core.clock.now() - RESTORABLE_FOR]).await?;
    let projects = rows.into_iter().map(|(project_id, name, account_id, deleted_at)| DeletedProject {
        project_id,
        name,
        account_id,
        deleted_at,
        purge_at: deleted_at + RESTORABLE_FOR,
    });
    let reached = projects.filter(|it| caller.reaches(Some(it.project_id)) && caller.reaches_account(it.account_id));
    Ok(DeletedProjectList { projects: reached.collect() })
}

async fn restore_project(service: Arc<Projects>, Call { proof, writer, .. }: Call<RestoreProject>) -> Result<Project> {
    const RESTORE: Sql = sql!(
        "UPDATE projects SET deleted_at = NULL WHERE project_id = $1 AND (deleted_at IS NULL OR deleted_at > $2)
         RETURNING name"
    );
    let (core, project_id) = (&service.core, proof.project_id);
    let tx = writer.begin().await?;
    tx.lock(proof.account_id.as_str()).await?;
    let name: Option<String> = tx.optional(RESTORE, params![project_id, core.clock.now() - RESTORABLE_FOR]).await?;
    let name = name.ok_or_else(|| {
        Problem::not_found("This project was deleted over 30 days ago, and is gone. Push a clone of it to a new one.")
    })?;
    require_room(&*tx, proof.account_id, project_id, &name).await?;
    core.jobs.cancel(&tx, PURGE, project_id.as_str()).await?;
    tx.commit(name).await?;
    service.describe(project_id, proof.caller()).await
}

/// The row goes first: a repository that a crash leaves behind is removed when the job runs again.
async fn purge(service: Arc<Projects>, job: Job) -> Result<()> {
    const REMOVE: Sql = sql!("DELETE FROM projects WHERE project_id = $1 AND deleted_at <= $2");
    const REMAINS: Sql = sql!("SELECT EXISTS (SELECT 1 FROM projects WHERE project_id = $1)");
    let (core, project_id): (_, ProjectId) = (&service.core, job.key.parse()?);
    let tx = core.db.begin().await?;
    tx.execute(REMOVE, params![project_id, core.clock.now() - RESTORABLE_FOR]).await?;
    if tx.one(REMAINS, params![project_id]).await? {
        return Ok(());
    }
    core.jobs.schedule(&tx, PROJECT_PURGED, &job.key, core.clock.now()).await?;
    tx.commit().await?;
    service.repositories.of(project_id).remove().await
}
