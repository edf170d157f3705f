//! What is sent to a service for a call, and what is made of its reply.

mod bounds;
mod graphql;
mod prism;
mod replies;
mod undescribed;

use base64::{Engine, prelude::BASE64_STANDARD};
use beeuni_api::attachments::UploadAttachment;
use serde_json::{Value, json};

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

fn fixture(name: &str) -> std::path::PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "tests/it/connectors/wire", name].iter().collect()
}
