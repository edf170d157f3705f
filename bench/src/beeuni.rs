//! A Beeuni install with its defaults, and one user.

use std::{
    fs::{self, File},
    path::PathBuf,
    process::Command,
};

use anyhow::{Context, Result};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{
    connection::{Connection, text},
    process::{Server, output},
};

pub const EMAIL: &str = "bench@example.com";
pub const PASSWORD: &str = "correct horse battery";

pub struct Install {
    binary: PathBuf,
    pub folder: TempDir,
    pub account_id: String,
    pub token: String,
}

pub struct Project {
    pub id: String,
    pub git_url: String,
}

impl Install {
    pub async fn new() -> Result<Self> {
        let binary = std::env::var_os("BEEUNI_BINARY").context("run this through scripts/bench")?.into();
        // Beside the binary, since /tmp may be memory, where nothing is durable.
        let folder = TempDir::new_in(PathBuf::from(&binary).parent().context("no folder")?)?;
        let mut install = Self { binary, folder, account_id: String::new(), token: String::new() };

        let password = install.folder.path().join("password");
        fs::write(&password, PASSWORD)?;
        let mut create = install.command();
        create
            .args(["admin", "create-user", "--email", EMAIL, "--password-stdin", "--json"])
            .stdin(File::open(password)?);
        let user: Value = serde_json::from_str(&output(&mut create).await?)?;
        (install.account_id, install.token) = (text(&user["account_id"])?, text(&user["token"])?);
        Ok(install)
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.binary);
        command.env("BEEUNI_DATA_DIR", self.folder.path().join("data")).env("BEEUNI_LOG", "warn");
        command
    }

    pub fn serve(&self) -> Result<Server> {
        Server::start(|port| {
            let mut command = self.command();
            command.args(["serve", "--listen", &format!("127.0.0.1:{port}"), "--allow-private-host", "127.0.0.1"]);
            command
        })
    }

    /// Runs grow.py on the database. The server must be stopped.
    pub async fn grow(&self, arguments: &[&str]) -> Result<()> {
        let mut grow = Command::new("python3");
        grow.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/grow.py")).arg(self.folder.path().join("data/beeuni.sqlite"));
        output(grow.args(arguments)).await.map(drop)
    }

    /// A running server with one project, and a connection to it.
    pub async fn open(&self) -> Result<(Server, Connection, Project)> {
        let server = self.serve()?;
        let mut connection = server.connect(&self.token).await?;
        let project =
            connection.post(&format!("/v1/accounts/{}/projects", self.account_id), json!({ "name": "bench" })).await?;
        let git_url = text(&project["git_url"])?.replacen("://", &format!("://token:{}@", self.token), 1);
        Ok((server, connection, Project { id: text(&project["project_id"])?, git_url }))
    }
}
