//! The `mcp` provider.

mod scripted;
mod sdks;
mod stdio;

use beeuni_api::connections::{RemoveConnectorAccount, SetConnectorCredential};
use serde_json::{Value, json};

use super::{ALLOW_ALL, Workspace};
use crate::support::*;

impl Workspace {
    /// Declares the connector `notes`, under a policy that allows everything.
    async fn declare_notes(&self, mut declaration: Value, files: &[(&str, &str)]) -> TestResult {
        declaration["provider"] = "mcp".into();
        let manifest = format!("connectors:\n  notes: {declaration}\n{ALLOW_ALL}\n");
        self.push(&[&[("beeuni.yaml", &*manifest)], files].concat()).await
    }

    async fn connect_notes(&self, person: &Person, key: &str) -> TestResult {
        let input = self.here(json!({ "connector": "notes", "value": key, "label": "own" }));
        Ok(person.call(serde_json::from_value::<SetConnectorCredential>(input)?).await.map(drop)?)
    }

    async fn disconnect_notes(&self, person: &Person) -> TestResult {
        let (project_id, connector, account) = (self.project.project_id, "notes".into(), "own".into());
        Ok(person.call(RemoveConnectorAccount { project_id, connector, account }).await.map(drop)?)
    }

    async fn notes_data(&self, action: &str, args: Value) -> TestResult<Value> {
        Ok(self.call(&format!("notes.{action}"), args).await?["data"].take())
    }

    /// The result of a call that was tried, and failed.
    async fn notes_failure(&self, action: &str, args: Value) -> TestResult<Value> {
        let text = self.failed_call(&format!("notes.{action}"), args).await?;
        serde_json::from_str(&text).map_err(|_| anyhow::anyhow!("it was not tried: {text}"))
    }

    async fn notes_risk(&self, action: &str) -> TestResult<Value> {
        Ok(self.tool("describe_connector_action", json!({ "tool": format!("notes.{action}") })).await?["risk"].take())
    }

    async fn notes_sync_error(&self) -> TestResult<Value> {
        // A list does not wait as long as a busy machine may take.
        eventually("the sync", async || Ok(!self.connector("notes").await?["synced_at"].is_null())).await?;
        Ok(self.connector("notes").await?["sync_error"].take())
    }
}

#[track_caller]
fn assert_has(text: &Value, part: &str) {
    assert!(text.as_str().is_some_and(|text| text.contains(part)), "{text} does not say {part:?}");
}
