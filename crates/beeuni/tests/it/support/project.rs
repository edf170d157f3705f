//! Projects, and real git as a person runs it.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Output,
};

use anyhow::ensure;
use beeuni_api::{
    AccountRole, ProjectRole,
    accounts::SetMember,
    projects::{CreateProject, Project},
};
use tempfile::TempDir;
use tokio::process::Command;

use super::{Person, TestResult};

impl Person {
    /// From the starter template, in their own account.
    pub async fn create_project(&self, name: &str) -> TestResult<Project> {
        Ok(self
            .call(CreateProject { account_id: self.account_id, name: name.parse()?, from: None, token: None })
            .await?)
    }

    /// Adds someone to the project's account as a member, and gives them a role on the project.
    pub async fn share_project(&self, project: &Project, with: &Person, role: ProjectRole) -> TestResult {
        let email = with.email.clone();
        self.call(SetMember { account_id: project.account_id, email, role: AccountRole::Member }).await?;
        Ok(self.grant(project.project_id, with, role).await?)
    }

    /// Commits paths with their text to the default branch, and pushes. Returns the commit.
    pub async fn push_files(&self, project: &Project, files: &[(&str, &str)]) -> TestResult<String> {
        let checkout = Checkout::of(project, &self.token).await?;
        let commit = checkout.commit(files).await?;
        checkout.git("push origin HEAD").await?;
        Ok(commit)
    }
}

/// A folder to run git in, with none of this machine's git configuration.
pub struct Checkout(TempDir);

impl Checkout {
    /// A new repository with no commits, on the branch `trunk`.
    pub async fn init() -> TestResult<Self> {
        let checkout = Self(TempDir::with_prefix("beeuni-checkout-")?);
        checkout.git("init --initial-branch trunk").await?;
        Ok(checkout)
    }

    pub async fn of(project: &Project, token: &str) -> TestResult<Self> {
        Self::cloned_with("", project, token).await
    }

    pub async fn cloned_with(flags: &str, project: &Project, token: &str) -> TestResult<Self> {
        let checkout = Self(TempDir::with_prefix("beeuni-checkout-")?);
        checkout
            .git(&format!("clone {flags} {} .", project.git_url.replace("://", &format!("://git:{token}@"))))
            .await?;
        Ok(checkout)
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) -> TestResult {
        fs::create_dir_all(self.path(path).with_file_name(""))?;
        Ok(fs::write(self.path(path), content)?)
    }

    /// `line` is the arguments, with spaces between them.
    pub fn command(&self, line: &str) -> Command {
        let mut git = Command::new("git");
        git.args(["-c", "user.name=Tester", "-c", "user.email=tester@example.com", "-c", "maintenance.auto=false"]);
        git.args(line.split_whitespace()).current_dir(self.path("")).kill_on_drop(true);
        git.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        git.envs([("GIT_CONFIG_NOSYSTEM", "1"), ("GIT_TERMINAL_PROMPT", "0")]);
        git
    }

    /// What git prints, on both streams.
    pub async fn git(&self, line: &str) -> TestResult<String> {
        let (succeeded, printed) = outcome(self.command(line).output().await?);
        ensure!(succeeded, "git {line}: {printed}");
        Ok(printed)
    }

    /// What git prints as it fails.
    pub async fn refused(&self, line: &str) -> TestResult<String> {
        let (succeeded, printed) = outcome(self.command(line).output().await?);
        ensure!(!succeeded, "git {line} was not refused: {printed}");
        Ok(printed)
    }

    /// Commits these files and any other change. Returns the commit.
    pub async fn commit(&self, files: &[(&str, &str)]) -> TestResult<String> {
        files.iter().try_for_each(|(path, text)| self.write(path, text))?;
        self.git("add --all").await?;
        self.git("commit --quiet --allow-empty --message Change").await?;
        self.git("rev-parse HEAD").await
    }
}

fn outcome(Output { status, stdout, stderr }: Output) -> (bool, String) {
    (status.success(), String::from_utf8_lossy(&[stdout, stderr].concat()).trim().to_owned())
}

/// An image of one pixel, in base64.
pub const DOT_PNG: &str =
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg==";
