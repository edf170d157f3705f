//! What is sent to a service for a call, and what is made of its reply.

mod bounds;
mod graphql;
mod prism;
mod replies;
mod undescribed;

use std::{process::Stdio, time::Duration};

use anyhow::Context;
use base64::{Engine, prelude::BASE64_STANDARD};
use beeuni_api::attachments::UploadAttachment;
use serde_json::{Value, json};
use tokio::{
    io::{AsyncBufReadExt, BufReader},
    process::{Child, Command},
};

use super::{ALLOW_ALL, Workspace};
use crate::support::*;

const SHOP: &str = include_str!("shop.yaml");

/// A workspace whose policy allows everything, with these connectors, and `spec` in `spec.yaml`.
async fn workspace_with(connectors: Value, spec: &str) -> TestResult<Workspace> {
    let workspace = Workspace::open().await?;
    let manifest = format!("connectors: {connectors}\n{ALLOW_ALL}\n");
    workspace.push(&[("beeuni.yaml", &manifest), ("spec.yaml", spec)]).await?;
    Ok(workspace)
}

fn described_at(base_url: &str) -> Value {
    json!({ "provider": "openapi", "spec": "spec.yaml", "base_url": base_url })
}

/// The reference to a new attachment.
async fn attach(workspace: &Workspace, connector: &str, filename: &str, content: &[u8]) -> TestResult<Value> {
    let upload = UploadAttachment {
        project_id: workspace.project.project_id,
        connector: connector.into(),
        filename: filename.into(),
        content_base64: BASE64_STANDARD.encode(content),
        content_type: None,
    };
    Ok(json!(workspace.ada.call(upload).await?.reference))
}

/// A program on Node that serves on loopback until it is dropped.
struct NodeServer {
    url: String,
    _process: Child,
}

impl NodeServer {
    /// `script` is given `args`, and must print `listening on <url>`.
    async fn start(script: &std::path::Path, args: &[&str]) -> TestResult<Self> {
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

fn fixture(name: &str) -> std::path::PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "tests/it/connectors/wire", name].iter().collect()
}
