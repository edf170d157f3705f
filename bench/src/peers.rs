//! What Beeuni is timed beside.

use std::{fs, os::unix::fs::symlink, path::Path, process::Command};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::process::{Server, output};

pub fn rmcp(tools_file: &Path) -> Result<Server> {
    let binary = std::env::current_exe()?.with_file_name("rmcp-peer");
    Server::start(|port| {
        let mut command = Command::new(binary);
        command.arg(port.to_string()).arg(tools_file);
        command
    })
}

pub fn typescript_sdk() -> Result<Server> {
    let clients =
        Path::new(&std::env::var_os("BEEUNI_TEST_TOOLS").context("run this through scripts/bench")?).join("clients");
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
