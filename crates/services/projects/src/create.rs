//! Makes a project. Its repository is built aside and checked first, so a failure leaves nothing behind.

use std::sync::Arc;

use beeuni_api::{
    Place, Problem, ProjectId, ProjectRole,
    projects::{CreateProject, Project},
};
use beeuni_core::{Call, Error, Result, Routes};
use beeuni_db::{Blob, Sql, params, sql};
use beeuni_manifest::STARTER;

use crate::{
    Projects,
    connectors::keep_rows,
    deletion::{PURGE, RESTORABLE_FOR},
    repository::{Author, Commit, FileChange, Repository},
    settings::require_room,
    upstream::Upstream,
};

pub(crate) fn mount(routes: &mut Routes, projects: &Arc<Projects>) {
    routes.of(projects).add(create_project);
}

/// A new repository's default branch.
pub(crate) struct Main {
    pub(crate) branch: String,
    pub(crate) commit: String,
}

async fn create_project(service: Arc<Projects>, call: Call<CreateProject>) -> Result<Project> {
    const INSERT: Sql = sql!(
        "INSERT INTO projects (project_id, account_id, name, default_branch, main_commit, protect_main, upstream_url,
                               upstream_login, secrets_revision, created_at)
         VALUES ($1, $2, $3, $4, $5, TRUE, $6, $7, 0, $8)"
    );
    // Owners and admins manage every project without one.
    const MANAGE: Sql = sql!(
        "INSERT INTO role_assignments (project_id, account_id, principal_id, role_id)
         SELECT $1, account_id, principal_id, $4 FROM principals WHERE account_id = $2 AND principal_id = $3
         AND NOT EXISTS (SELECT 1 FROM account_members WHERE account_id = $2 AND user_id = $3 AND role <> 'member')"
    );
    let Call { proof, input: CreateProject { name, from, token, .. }, writer, .. } = call;
    let (core, caller, account_id, project_id) =
        (&service.core, proof.caller(), proof.account_id, ProjectId::generate());
    let upstream = Upstream::parse(from, token)?;
    require_room(&core.db, account_id, project_id, &name).await?;

    let tx = writer.begin().await?;
    // If the project never comes to be, this clears away its repository.
    core.jobs.schedule(&tx, PURGE, project_id.as_str(), core.clock.now() + RESTORABLE_FOR).await?;
    writer.locate(Place { account_id: Some(account_id), project_id: Some(project_id), session_id: None });
    tx.commit(upstream.as_ref().map_or(name.to_string(), |upstream| format!("{name} from {}", upstream.url))).await?;

    let draft = service.repositories.draft()?;
    let main = match &upstream {
        Some(upstream) => service.import(upstream, &draft).await?,
        None => commit_starter(&service, &draft, &caller.email).await?,
    };
    let config = draft.config_at(&main.commit).await.map_err(|error| match error {
        Error::Problem(problem) => {
            Problem { detail: format!("{problem} Fix that in the repository, and import it again."), ..problem }.into()
        }
        failure => failure,
    })?;
    draft.install(service.repositories.of(project_id), &main.branch).await?;

    let login = upstream.as_ref().map(|upstream| upstream.sealed_login(core, project_id)).transpose()?.flatten();
    let (url, login) = (upstream.map(|upstream| upstream.url), login.as_deref().map(Blob));
    let tx = writer.begin().await?;
    tx.lock(account_id.as_str()).await?;
    require_room(&*tx, account_id, project_id, &name).await?;
    let row = params![project_id, account_id, name, main.branch, main.commit, url, login, core.clock.now()];
    tx.execute(INSERT, row).await?;
    tx.execute(MANAGE, params![project_id, account_id, caller.user_id, ProjectRole::Manager.id()]).await?;
    keep_rows(&tx, project_id, &[], &config, writer.is_by_person()).await?;
    core.jobs.cancel(&tx, PURGE, project_id.as_str()).await?;
    tx.commit(name).await?;

    service.main_moved(project_id, main.commit, config);
    service.tidy_later(project_id).await;
    service.describe(project_id, caller).await
}

async fn commit_starter(service: &Projects, repository: &Repository, email: &str) -> Result<Main> {
    let (author, message) = (Author { email, time: service.core.clock.now() }, "Start the project\n");
    let files: Vec<_> = STARTER.0.iter().map(|(path, text)| FileChange::plain(path, text)).collect();
    repository.lay_out()?;
    let commit = repository.commit(Commit { parent: None, author, message, files: &files }).await?;
    Ok(Main { branch: "main".into(), commit })
}
