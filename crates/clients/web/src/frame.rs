//! What surrounds every page of a person who is signed in: the workspace menu and the navigation.

use std::borrow::Borrow;

use beeuni_api::{
    AccountId, Permission, ProjectId, ProjectRole,
    accounts::{Account, ListAccounts},
    projects::{GetProject, ListProjects, ProjectSummary},
    users::{GetMe, Me},
};

use crate::{Result, visit::Visit};

pub struct Frame {
    pub me: Me,
    pub projects: Vec<ProjectSummary>,
    /// The one that the path names.
    pub project: Option<ProjectSummary>,
    /// The project's, or the one that the query names, or else the person's own.
    pub account_id: AccountId,
    /// All the person's, on the pages under /settings.
    pub accounts: Vec<Account>,
    /// On the project, or on the pages under /settings on the account.
    permissions: Vec<Permission>,
}

impl Frame {
    pub async fn load(visit: &Visit) -> Result<Self> {
        Self::within(visit, visit.project_id().ok()).await
    }

    /// For a page of a project that its path does not name.
    pub async fn within(visit: &Visit, project_id: Option<ProjectId>) -> Result<Self> {
        let me = visit.call(GetMe {}).await?;
        let projects = visit.call(ListProjects {}).await?.projects;
        let project = projects.iter().find(|project| Some(project.project_id) == project_id).cloned();
        let (mut account_id, mut accounts, mut permissions) = (me.account_id, Vec::new(), Vec::new());
        if let Some(project) = &project {
            account_id = project.account_id;
            permissions = match project.role {
                ProjectRole::Manager => project.role.permissions().collect(),
                _ => visit.call(GetProject { project_id: project.project_id }).await?.permissions,
            };
        } else if visit.setting().is_some() {
            account_id = visit.query.parse_filled("account_id")?.unwrap_or(account_id);
            accounts = visit.call(ListAccounts {}).await?.accounts;
            let shown = accounts.iter().filter(|account| account.account_id == account_id);
            permissions = shown.flat_map(|account| account.permissions.clone()).collect();
        }
        Ok(Self { me, projects, project, account_id, accounts, permissions })
    }

    /// Only to leave out buttons that the API would refuse.
    pub fn can(&self, permission: impl Borrow<Permission>) -> bool {
        self.permissions.contains(permission.borrow())
    }

    pub fn manages_project(&self) -> bool {
        self.can(Permission::ManageProject)
    }

    /// Whether they can edit its files and configuration, if only by a change request.
    pub fn works_on_project(&self) -> bool {
        self.can(Permission::ProposeChanges)
    }
}
