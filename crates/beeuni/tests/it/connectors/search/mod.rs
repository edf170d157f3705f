//! Finding actions, with a real model.

mod models;
mod ranking;
mod storage;

use std::path::{Path, PathBuf};

use beeuni_api::connectors::{ListConnectors, SearchActions};
use tokio::process::Command;

use super::*;

const SHOP: &str = include_str!("shop.yaml");
/// It shares no word with any action, and means `create_refund`.
const PARAPHRASE: &str = "reimburse somebody";

pub fn with_model(serve: &mut Command) {
    using(&test_tool("embedding"))(serve);
}

impl Workspace {
    /// Makes these the project's connectors, by slug and description. Nothing listens at their address.
    pub async fn declare_specs(&self, specs: &[(&str, &str)]) -> TestResult {
        let entry =
            |slug| format!("  {slug}: {{ provider: openapi, spec: {slug}.spec, base_url: 'http://127.0.0.1:9' }}\n");
        let manifest: String = specs.iter().map(|(slug, _)| entry(slug)).collect();
        let mut files: Vec<_> = specs.iter().map(|(slug, spec)| (format!("{slug}.spec"), *spec)).collect();
        let manifest = format!("connectors:\n{manifest}");
        files.push(("beeuni.yaml".into(), &manifest));
        self.push(&Vec::from_iter(files.iter().map(|(path, text)| (&**path, *text)))).await
    }

    pub async fn is_indexing(&self) -> TestResult<bool> {
        let listed = self.ada.call(ListConnectors { project_id: self.project.project_id, connector: None }).await?;
        Ok(listed.connectors.iter().any(|connector| connector.indexing))
    }

    async fn until_indexed(&self) -> TestResult {
        eventually("the end of indexing", async || Ok(!self.is_indexing().await?)).await
    }

    /// The first ten tools.
    pub async fn search(&self, query: &str) -> TestResult<Vec<String>> {
        let (project_id, query) = (self.project.project_id, Some(query.into()));
        let found =
            self.ada.call(SearchActions { project_id, query, connector: None, limit: None, cursor: None }).await?;
        Ok(found.actions.into_iter().map(|action| action.tool).collect())
    }

    /// Empty where nothing is found.
    async fn best(&self, query: &str) -> TestResult<String> {
        Ok(self.search(query).await?.into_iter().next().unwrap_or_default())
    }
}

/// With [`SHOP`] as `shop`.
async fn shop(configure: impl Fn(&mut Command) + Send + Sync + 'static) -> TestResult<Workspace> {
    let workspace = Workspace::on(TestServer::start_with(configure).await?).await?;
    workspace.declare_specs(&[("shop", SHOP)]).await?;
    Ok(workspace)
}

/// A folder of links to the files that a model cannot do without.
fn linked_model(server: &TestServer) -> TestResult<PathBuf> {
    let folder = tempfile::tempdir_in(server.folder.path())?.keep();
    for file in ["config.json", "tokenizer.json", "model.safetensors"] {
        std::os::unix::fs::symlink(test_tool("embedding").join(file), folder.join(file))?;
    }
    Ok(folder)
}

fn using(folder: &Path) -> impl Fn(&mut Command) + use<> {
    let folder = folder.to_owned();
    move |serve| _ = serve.arg("--embedding-model").arg(&folder)
}
