//! Connectors, as an MCP client uses them. The services behind them are on loopback.

mod accounts;
pub mod approvals;
mod calls;
pub mod catalogue;
mod declarations;
mod importing;
mod mishaps;
mod pages;
mod policy;
mod roads;
pub mod search;
mod syncing;
mod upstream;
mod wire;

use beeuni_api::projects::Project;
use serde_json::{Value, json};

use crate::support::*;

/// A small API with an action of each risk: `list_issues`, `get_issue`, `create_issue` and `delete_issue`.
pub const TRACKER: &str = include_str!("tracker.yaml");
pub const ALLOW_ALL: &str = "policy: { default: allow }";

/// A server that may reach loopback, and a project that Ada manages.
pub struct Workspace {
    pub server: TestServer,
    pub ada: Person,
    pub project: Project,
    pub mcp: Mcp,
}

pub fn allow_loopback(serve: &mut tokio::process::Command) {
    serve.args(["--allow-private-host", "127.0.0.1"]);
}

impl Workspace {
    pub async fn open() -> TestResult<Self> {
        Self::on(TestServer::start_with(allow_loopback).await?).await
    }

    pub async fn on(server: TestServer) -> TestResult<Self> {
        let ada = server.sign_up("ada").await?;
        let (project, mcp) = (ada.create_project("Site").await?, server.mcp(&ada.token));
        Ok(Self { server, ada, project, mcp })
    }

    /// With [`TRACKER`] as `tracker`. `more` goes on from its last line: indent by four to add to the connector.
    pub async fn with_tracker(service: &Service, more: &str) -> TestResult<Self> {
        let workspace = Self::open().await?;
        workspace.declare_tracker(service, more).await?;
        Ok(workspace)
    }

    pub async fn declare_tracker(&self, service: &Service, more: &str) -> TestResult {
        let manifest = format!(
            "connectors:\n  tracker:\n    provider: openapi\n    spec: specs/tracker.yaml\n    base_url: {}\n{more}\n",
            service.url
        );
        self.push(&[("beeuni.yaml", &manifest), ("specs/tracker.yaml", TRACKER)]).await
    }

    /// As Ada, with git.
    pub async fn push(&self, files: &[(&str, &str)]) -> TestResult {
        self.ada.push_files(&self.project, files).await.map(drop)
    }

    /// Adds `project_id`.
    pub fn here(&self, mut arguments: Value) -> Value {
        arguments["project_id"] = json!(self.project.project_id);
        arguments
    }

    /// The JSON of an MCP tool that must work.
    pub async fn tool(&self, name: &str, arguments: Value) -> TestResult<Value> {
        self.mcp.call(name, self.here(arguments)).await
    }

    /// The text of an MCP tool that must fail.
    pub async fn tool_error(&self, name: &str, arguments: Value) -> TestResult<String> {
        self.mcp.error(name, self.here(arguments)).await
    }

    /// The result of a call that runs, or waits for approval.
    pub async fn call(&self, tool: &str, args: Value) -> TestResult<Value> {
        self.tool("call_connector", json!({ "tool": tool, "args": args })).await
    }

    /// The text of a call that is refused, is denied or fails. That of the last two is JSON.
    pub async fn failed_call(&self, tool: &str, args: Value) -> TestResult<String> {
        self.tool_error("call_connector", json!({ "tool": tool, "args": args })).await
    }

    /// Its entry in `list_connectors`.
    pub async fn connector(&self, slug: &str) -> TestResult<Value> {
        Ok(self.tool("list_connectors", json!({ "connector": slug })).await?["connectors"][0].take())
    }
}
