//! The projects that a person can open, and those that they can still restore.

use askama::Template;
use beeuni_api::{
    AccountId,
    accounts::{Account, ListAccounts},
    projects::{DeletedProject, ListDeletedProjects, RestoreProject},
};

use crate::{Result, frame::Frame, respond::render, visit::Visit};

#[derive(Template)]
#[template(path = "projects.html")]
struct ProjectsPage {
    visit: Visit,
    frame: Frame,
    accounts: Vec<Account>,
    deleted: Vec<DeletedProject>,
}

impl ProjectsPage {
    /// Said only where there is more than one.
    fn account(&self, account_id: &AccountId) -> Option<&Account> {
        self.accounts.iter().find(|account| self.accounts.len() > 1 && account.account_id == *account_id)
    }
}

pub async fn show(visit: Visit) -> Result {
    let frame = Frame::load(&visit).await?;
    let accounts = visit.call(ListAccounts {}).await?.accounts;
    let deleted = visit.call(ListDeletedProjects {}).await?.projects;
    render(&ProjectsPage { visit, frame, accounts, deleted })
}

pub async fn restore(visit: Visit) -> Result {
    visit.call(RestoreProject { project_id: visit.form.parse("target")? }).await?;
    visit.reload()
}
