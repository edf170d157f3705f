//! The programs that scripts/test-tools installs.

use std::{path::PathBuf, process::Stdio, time::Duration};

use anyhow::Context;
use tokio::{
    io::{AsyncBufReadExt, BufReader},
    process::{Child, Command},
};

use super::TestResult;

pub fn test_tool(name: &str) -> PathBuf {
    let folder = std::env::var_os("BEEUNI_TEST_TOOLS").map(PathBuf::from);
    let tool = folder.unwrap_or_else(|| dirs::cache_dir().unwrap().join("beeuni-tests")).join(name);
    assert!(tool.exists(), "{} is missing. scripts/test installs it.", tool.display());
    tool
}

/// A program on Node that serves on loopback until it is dropped.
pub struct NodeServer {
    pub url: String,
    _process: Child,
}

impl NodeServer {
    /// `script` is given `args`, and must print `listening on <url>`.
    pub async fn start(script: &std::path::Path, args: &[&str]) -> TestResult<Self> {
        let mut node = Command::new(test_tool("clients/bin/node"));
        let mut process = node.arg(script).args(args).stdout(Stdio::piped()).kill_on_drop(true).spawn()?;
        let mut lines = BufReader::new(process.stdout.take().unwrap()).lines();
        loop {
            let line = tokio::time::timeout(Duration::from_secs(300), lines.next_line()).await??;
            if let Some((_, url)) = line.context("it ended without listening")?.split_once("listening on ") {
                tokio::spawn(async move { while let Ok(Some(_)) = lines.next_line().await {} });
                return Ok(Self { url: url.trim().to_owned(), _process: process });
            }
        }
    }
}
