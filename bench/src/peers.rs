//! What Beeuni is timed beside.

use std::{
    fs,
    os::unix::fs::symlink,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::process::{Server, output};

/// Another of this package's programs, which takes a port and a path.
fn sibling(name: &str, path: &Path) -> Result<Server> {
    let binary = std::env::current_exe()?.with_file_name(name);
    Server::start(|port| {
        let mut command = Command::new(binary);
        command.arg(port.to_string()).arg(path);
        command
    })
}

pub fn rmcp(tools_file: &Path) -> Result<Server> {
    sibling("rmcp-peer", tools_file)
}

pub fn noop_api(files: &Path) -> Result<Server> {
    sibling("noop-api", files)
}

fn tool_folder(name: &str) -> Result<PathBuf> {
    Ok(Path::new(&std::env::var_os("BEEUNI_TEST_TOOLS").context("run this through scripts/bench")?).join(name))
}

/// Prints how long it takes to load the description, or with a further port serves it.
pub fn fastmcp_command(description: &Path, base_url: &str) -> Result<Command> {
    let mut command = Command::new(tool_folder("fastmcp")?.join("bin/python"));
    command.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/peers/fastmcp_server.py")).arg(description).arg(base_url);
    command.env("FASTMCP_CHECK_FOR_UPDATES", "off").env("FASTMCP_LOG_LEVEL", "ERROR");
    Ok(command)
}

pub fn fastmcp(description: &Path, base_url: &str) -> Result<Server> {
    let mut command = fastmcp_command(description, base_url)?;
    Server::start(|port| {
        command.arg(port.to_string());
        command
    })
}

pub fn typescript_sdk() -> Result<Server> {
    let clients = tool_folder("clients")?;
    Server::start(|port| {
        let mut command = Command::new(clients.join("bin/node"));
        command.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/peers/typescript-sdk.cjs")).arg(port.to_string());
        command
            .env("NODE_PATH", clients.join("node_modules"))
            .env("NODE_ENV", "production")
            .env_remove("NODE_EXTRA_CA_CERTS");
        command
    })
}

/// runc's own default bundle, on the host's /usr as a sandbox is.
pub struct Runc(TempDir);

impl Runc {
    pub async fn prepare() -> Result<Self> {
        let bundle = TempDir::new()?;
        let root = bundle.path().join("rootfs");
        fs::create_dir_all(root.join("usr"))?;
        for folder in ["bin", "lib", "lib64"] {
            symlink(format!("usr/{folder}"), root.join(folder))?;
        }
        let is_root = output(Command::new("id").arg("-u")).await? == "0\n";
        output(Command::new("runc").arg("spec").args((!is_root).then_some("--rootless")).current_dir(&bundle)).await?;

        let file = bundle.path().join("config.json");
        let mut config: Value = serde_json::from_slice(&fs::read(&file)?)?;
        config["process"]["terminal"] = json!(false);
        config["process"]["args"] = json!(["bash", "-c", "echo ready"]);
        let usr = json!({ "destination": "/usr", "type": "bind", "source": "/usr", "options": ["rbind", "ro"] });
        config["mounts"].as_array_mut().context("no mounts")?.push(usr);
        fs::write(file, config.to_string())?;
        Ok(Self(bundle))
    }

    pub async fn run(&self) -> Result<()> {
        let name = format!("beeuni-bench-{}", std::process::id());
        ensure!(output(Command::new("runc").args(["run", &name]).current_dir(&self.0)).await? == "ready\n");
        Ok(())
    }
}
