//! Calling, adding and searching connectors.

use std::{
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{
    beeuni::Install,
    calls::{self, ROUND},
    connection::{Connection, rpc, text},
    descriptions, peers,
    process::{Server, output},
    table::{
        Table,
        Target::{AtLeastTimes, AtMostTimes},
        median, medians, time,
    },
};

const QUERIES: [&str; 5] = [
    "send a message",
    "give a customer their money back",
    "which shipments of the warehouse are late",
    "remove someone from the team",
    "Find last month's unpaid invoices of the vendor, then book a meeting with their contact about them.",
];

/// A server with one project, and the API behind its connectors.
struct Bench {
    server: Server,
    connection: Connection,
    project_id: String,
    api: Server,
    files: TempDir,
    _install: Install,
}

impl Bench {
    async fn start() -> Result<Self> {
        let (install, files) = (Install::new().await?, TempDir::new()?);
        let (server, mut connection, project) = install.open().await?;
        let policy = json!({ "default": "allow" }).to_string().into();
        connection.send("PUT", &format!("/v1/projects/{}/policy", project.id), policy).await?;
        let api = peers::noop_api(files.path())?;
        Ok(Self { server, connection, project_id: project.id, api, files, _install: install })
    }

    fn api_url(&self) -> String {
        format!("http://127.0.0.1:{}", self.api.port)
    }

    fn publish(&self, name: &str, description: impl AsRef<[u8]>) -> Result<PathBuf> {
        fs::write(self.files.path().join(name), description)?;
        Ok(self.files.path().join(name))
    }

    async fn tool(&mut self, name: &str, mut arguments: Value) -> Result<Value> {
        arguments["project_id"] = self.project_id.clone().into();
        self.connection.tool(name, arguments).await
    }

    async fn add(&mut self, slug: &str, file: &str) -> Result<()> {
        let (url, auth) = (self.api_url(), json!({ "type": "none" }));
        let spec = format!("{url}/files/{file}");
        let connector = json!({ "provider": "openapi", "slug": slug, "spec": spec, "base_url": url, "auth": auth });
        let added = self.tool("add_connector", connector).await?;
        ensure!(added["action_count"].as_u64() > Some(0), "{added}");
        Ok(())
    }

    async fn await_indexing(&mut self) -> Result<()> {
        while self.tool("list_connectors", json!({})).await?.to_string().contains(r#""indexing":true"#) {
            tokio::time::sleep(Duration::from_millis(500)).await;
        }
        Ok(())
    }

    /// The first action of `api` that needs no argument.
    async fn simplest_action(&mut self) -> Result<String> {
        let listed = self.tool("search_connector_actions", json!({ "limit": 100 })).await?;
        for action in listed["actions"].as_array().context("no actions")? {
            let described = self.tool("describe_connector_action", json!({ "tool": action["tool"] })).await?;
            if described["input_schema"]["required"].as_array().is_none_or(Vec::is_empty) {
                return text(&action["tool"]);
            }
        }
        anyhow::bail!("every action needs an argument")
    }
}

pub async fn calling(table: &mut Table) -> Result<()> {
    let mut bench = Bench::start().await?;
    let file = bench.publish("noop.json", descriptions::smallest().to_string())?;
    bench.add("api", "noop.json").await?;
    bench.await_indexing().await?;
    let fastmcp = peers::fastmcp(&file, &bench.api_url())?;
    let tokens = calls::tokens(&mut bench.connection).await?;

    for action in ["read", "change"] {
        let args = json!({ "id": "7" });
        let arguments = json!({ "project_id": bench.project_id, "tool": format!("api.{action}"), "args": args });
        let ours = rpc("tools/call", json!({ "name": "call_connector", "arguments": arguments }));
        let theirs = rpc("tools/call", json!({ "name": action, "arguments": args }));
        let rate = async |server, message| -> Result<f64> {
            Ok(calls::count(server, &tokens, message, r#"\"done\":true"#).await? / ROUND.as_secs_f64())
        };
        let [ours, theirs] =
            medians(5, async || Ok([rate(&bench.server, &ours).await?, rate(&fastmcp, &theirs).await?])).await?;
        let work = format!("`call_connector`, a {action}");
        table.beside(&work, "a second", ours, ("FastMCP", theirs), AtLeastTimes(20.0));
    }
    Ok(())
}

/// Adds the OpenAPI 3 descriptions of about 4 MB in the folder of `scripts/test-data`, where one is named.
fn large_descriptions() -> Result<Vec<(String, Vec<u8>)>> {
    let mut all = vec![("made-up.json".to_owned(), descriptions::with_operations(1000).to_string().into_bytes())];
    if let Some(folder) = std::env::var_os("BEEUNI_TEST_DATA") {
        for entry in fs::read_dir(Path::new(&folder).join("openapi"))? {
            let (name, bytes) =
                entry.and_then(|it| Ok((it.file_name().display().to_string(), fs::read(it.path())?)))?;
            all.extend((name.contains(".oas3") && bytes.len() > 3_500_000).then_some((name, bytes)));
        }
    }
    Ok(all)
}

pub async fn adding(table: &mut Table) -> Result<()> {
    for (name, description) in large_descriptions()? {
        let mut trial = Bench::start().await?;
        let file = trial.publish(&name, &description)?;
        trial.add("api", &name).await?;
        let call = json!({ "tool": trial.simplest_action().await? });
        drop(trial.server);

        let [ours, theirs] = medians(3, async || {
            // A new server each time, so that it has read nothing before, and indexes nothing while the peer is timed.
            let mut bench = Bench::start().await?;
            bench.publish(&name, &description)?;
            let ours = time(async {
                bench.add("api", &name).await?;
                ensure!(bench.tool("call_connector", call.clone()).await?["data"]["done"] == true);
                Ok(())
            });
            let (ours, url) = (ours.await?, bench.api_url());
            drop(bench);
            Ok([ours, output(&mut peers::fastmcp_command(&file, &url)?).await?.trim().parse()?])
        })
        .await?;
        let work = format!("`add_connector` and a first call: {name}, {:.1} MB", description.len() as f64 / 1e6);
        table.beside(&work, "ms", ours, ("FastMCP loading it", theirs), AtMostTimes(0.2));
    }
    Ok(())
}

pub async fn searching(table: &mut Table) -> Result<()> {
    let mut bench = Bench::start().await?;
    for slug in ["north", "south", "east", "west"] {
        // Other words for each, since an embedding is shared by all actions with one text.
        let description = descriptions::with_operations(2500).to_string().replace("'s ", &format!("'s {slug}ern "));
        bench.publish("large.json", description)?;
        bench.add(slug, "large.json").await?;
    }
    bench.await_indexing().await?;
    let mut slowest: f64 = 0.0;
    for query in QUERIES {
        let mut samples = Vec::new();
        for round in 0..9 {
            let arguments = json!({ "query": format!("{query} {round}") });
            samples.push(
                time(async {
                    let found = bench.tool("search_connector_actions", arguments).await?;
                    ensure!(found["actions"].as_array().is_some_and(|actions| actions.len() == 10), "{found}");
                    Ok(())
                })
                .await?,
            );
        }
        slowest = slowest.max(median(samples));
    }
    table.alone("`search_connector_actions` over 10,000 actions, the slowest of 5 queries", "ms", slowest, 25.0);
    Ok(())
}
