//! Projects: their lives, git hosting, imports, files, skills and secrets.

mod hosting;
mod main_branch;

use beeuni_api::{
    Client,
    projects::{GetProject, Project},
};

use crate::support::*;

#[track_caller]
fn assert_says(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in: {text}");
}

/// A server with one person, who has one project.
async fn start() -> TestResult<(TestServer, Person, Project)> {
    let server = TestServer::start().await?;
    let mira = server.sign_up("mira").await?;
    let project = mira.create_project("Web Site").await?;
    Ok((server, mira, project))
}

async fn current(client: &Client, project: &Project) -> TestResult<Project> {
    Ok(client.call(GetProject { project_id: project.project_id }).await?)
}
