//! How a project stands now: its row, and the configuration of the commit that the row names.

use std::{path::PathBuf, sync::Arc};

use beeuni_api::{AccountId, ProjectId, Timestamp};
use beeuni_core::Result;
use beeuni_db::{Sql, params, sql};
use beeuni_manifest::Config;
use serde::Deserialize;

use crate::Projects;

#[derive(Clone, Deserialize)]
pub(crate) struct ProjectRow {
    pub(crate) project_id: ProjectId,
    pub(crate) account_id: AccountId,
    pub(crate) name: String,
    pub(crate) default_branch: String,
    pub(crate) main_commit: String,
    pub(crate) protect_main: bool,
    pub(crate) default_model: Option<String>,
    pub(crate) upstream_url: Option<String>,
    pub(crate) has_upstream_token: bool,
    pub(crate) created_at: Timestamp,
    pub(crate) deleted_at: Option<Timestamp>,
}

impl ProjectRow {
    /// What a clone or an archive of it unpacks into.
    pub(crate) fn folder_name(&self) -> String {
        let words = self.name.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        let folder = Some(words.collect::<Vec<_>>().join("-").to_lowercase()).filter(|folder| !folder.is_empty());
        folder.unwrap_or_else(|| "project".into())
    }

    pub(crate) fn git_path(&self) -> String {
        format!("/v1/git/{}/{}.git", self.project_id, self.folder_name())
    }
}

#[derive(Clone)]
pub struct ProjectState {
    pub project_id: ProjectId,
    pub account_id: AccountId,
    pub default_branch: String,
    /// Trust this, and not the repository's ref, which may lag.
    pub main_commit: String,
    /// A bare repository. Any user may read its objects, and none is ever removed.
    pub repository: PathBuf,
    /// After the server's origin, this makes the URL for git.
    pub git_path: String,
    pub is_deleted: bool,
    pub config: Arc<Config>,
}

impl Projects {
    pub async fn state(&self, project_id: ProjectId) -> Result<ProjectState> {
        let row = self.row(project_id).await?;
        let (config, git_path) = (self.config(&row).await?, row.git_path());
        let ProjectRow { account_id, default_branch, main_commit, deleted_at, .. } = row;
        Ok(ProjectState {
            project_id,
            account_id,
            default_branch,
            main_commit,
            repository: self.repositories.of(project_id).path().into(),
            git_path,
            is_deleted: deleted_at.is_some(),
            config,
        })
    }

    /// Where a branch other than the default one stands, if it is there.
    pub async fn branch_tip(&self, project_id: ProjectId, branch: &str) -> Result<Option<String>> {
        self.repositories.of(project_id).branch_tip(branch).await
    }

    pub(crate) async fn row(&self, project_id: ProjectId) -> Result<ProjectRow> {
        const ROW: Sql = sql!(
            "SELECT project_id, account_id, name, default_branch, main_commit, protect_main, default_model,
                    upstream_url, upstream_login IS NOT NULL AS has_upstream_token, created_at, deleted_at
             FROM projects WHERE project_id = $1"
        );
        Ok(self.core.db.recall(ROW, params![project_id]).await?.pop().ok_or_else(|| project_id.not_found())?)
    }

    pub(crate) async fn config(&self, project: &ProjectRow) -> Result<Arc<Config>> {
        let ProjectRow { project_id, main_commit, .. } = project;
        if let Some(config) = self.configs.get(*project_id, main_commit) {
            return Ok(config);
        }
        let config = self.repositories.of(*project_id).config_at(main_commit).await?;
        Ok(self.configs.keep(*project_id, main_commit.clone(), config))
    }
}
