//! Projects: their lives, git hosting, imports, files, skills and secrets.

mod browsing;
mod files;
mod guides;
mod hosting;
mod imports;
mod lives;
mod main_branch;
mod secrets;
mod sessions;
mod skills;
mod syncing;
pub mod upstream;

use std::{fs, path::PathBuf, time::Duration};

use beeuni_api::{
    Client, Problem,
    audit::{ListAudit, Outcome},
    projects::{GetProject, Project, UpdateProject},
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

/// The call must have failed with this status, in these words.
#[track_caller]
fn assert_refused<T>(result: Result<T, Problem>, status: u16, part: &str) {
    let problem = result.err().expect("the call was not refused");
    assert_says(&problem.detail, part);
    assert_eq!(problem.status, status, "{problem}");
}

fn no_change(project: &Project) -> UpdateProject {
    UpdateProject { project_id: project.project_id, name: None, default_model: None, protect_main: None }
}

fn repository(server: &TestServer, project: &Project) -> PathBuf {
    server.path(format!("data/repositories/{}.git", project.project_id))
}

/// The target and outcome of each record of an action, oldest first.
async fn audited(person: &Person, action: &str) -> TestResult<Vec<(String, Outcome)>> {
    let events = ListAudit { action: Some(action.into()), ..crate::audit::events_of(person.account_id) };
    let mut events = person.call(events).await?.events;
    events.sort_by_key(|event| event.request_id);
    Ok(events.into_iter().map(|event| (event.target.unwrap_or_default(), event.outcome)).collect())
}

/// Whether any file of the server's, its log included, holds the text.
fn is_on_disk(server: &TestServer, text: &str) -> TestResult<bool> {
    let mut search = std::process::Command::new("grep");
    Ok(search.args(["--recursive", "--quiet", "--fixed-strings", text]).arg(server.path("")).status()?.success())
}

/// Bytes that do not compress.
fn noise(length: usize) -> Vec<u8> {
    use sha2::{Digest, Sha256};
    (0_u32..).flat_map(|block| Sha256::digest(format!("{length} {block}"))).take(length).collect()
}
