//! Creating a project, from the template or from a git URL.

use askama::Template;
use beeuni_api::{
    Problem,
    accounts::{Account, ListAccounts},
    projects::CreateProject,
};

use crate::{
    Result,
    frame::Frame,
    respond::{redirect, render},
    visit::Visit,
};

#[derive(Template)]
#[template(path = "new_project.html")]
struct NewProjectPage {
    visit: Visit,
    frame: Frame,
    accounts: Vec<Account>,
}

pub async fn show(visit: Visit) -> Result {
    let frame = Frame::load(&visit).await?;
    let accounts = visit.call(ListAccounts {}).await?.accounts;
    render(&NewProjectPage { visit, frame, accounts })
}

pub async fn create(visit: Visit) -> Result {
    let form = &visit.form;
    let mut project =
        CreateProject { account_id: form.parse("account_id")?, name: form.parse("name")?, from: None, token: None };
    if form.has("source", "import") {
        let no_url = || Problem::invalid_input("The git URL is empty. Paste one, or start from the template.");
        project.from = Some(form.filled("from").ok_or_else(no_url)?.into());
        project.token = form.filled("token").map(Into::into);
    }
    redirect(&format!("/projects/{}", visit.call(project).await?.project_id))
}
