//! How well search does on labelled requests. `--nocapture` shows the figures.

use std::{collections::HashMap, env, fs, path::PathBuf, time::Duration};

use beeuni_api::connectors::DescribeAction;
use serde::Deserialize;

use crate::{
    connectors::{Workspace, search::with_model},
    support::*,
};

/// Lines of a request and the operations that would serve it, with ` | ` between. Model-labelled.
const EVERYDAY_REQUESTS: &str = include_str!("requests.txt");

#[derive(Deserialize)]
struct Labelled {
    query: String,
    /// Each as `METHOD /path`.
    relevant: Vec<String>,
}

struct Searcher {
    workspace: Workspace,
    /// `slug METHOD /path`, by tool.
    operations: HashMap<String, String>,
}

impl Searcher {
    async fn over(specs: &[(&str, &str)]) -> TestResult<Self> {
        let workspace = Workspace::on(TestServer::start_with(with_model).await?).await?;
        workspace.declare_specs(specs).await?;
        let indexing = async {
            while workspace.is_indexing().await? {
                tokio::time::sleep(Duration::from_millis(250)).await;
            }
            anyhow::Ok(())
        };
        tokio::time::timeout(Duration::from_secs(1800), indexing).await??;
        Ok(Self { workspace, operations: HashMap::new() })
    }

    async fn first_five(&mut self, query: &str) -> TestResult<Vec<String>> {
        let (Workspace { ada, project, .. }, mut operations) = (&self.workspace, Vec::new());
        for tool in self.workspace.search(query).await?.into_iter().take(5) {
            if !self.operations.contains_key(&tool) {
                let action = ada.call(DescribeAction { project_id: project.project_id, tool: tool.clone() }).await?;
                let (slug, _) = tool.split_once('.').unwrap();
                self.operations
                    .insert(tool.clone(), format!("{slug} {} {}", action.method.unwrap(), action.path.unwrap()));
            }
            operations.push(self.operations[&tool].clone());
        }
        Ok(operations)
    }
}

fn data(path: &str) -> TestResult<PathBuf> {
    Ok(PathBuf::from(env::var("BEEUNI_TEST_DATA")?).join(path))
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

#[tokio::test]
#[ignore = "scripts/test-data runs it, on a folder of data"]
async fn the_first_five_results_hold_three_quarters_of_what_published_requests_need() -> TestResult {
    let mut sets = Vec::new();
    for folder in fs::read_dir(data("intents")?)? {
        let (folder, mut recalls) = (folder?.path(), Vec::new());
        let mut searcher = Searcher::over(&[("api", &fs::read_to_string(folder.join("openapi.json"))?)]).await?;
        for line in fs::read_to_string(folder.join("queries.jsonl"))?.lines() {
            let Labelled { query, relevant } = serde_json::from_str(line)?;
            let found = searcher.first_five(&query).await?;
            let recalled = relevant.iter().filter(|operation| found.contains(&format!("api {operation}")));
            recalls.push(recalled.count() as f64 / relevant.len() as f64);
        }
        println!("{}: recall@5 {:.3} over {} requests", folder.display(), mean(&recalls), recalls.len());
        sets.push(mean(&recalls));
        searcher.workspace.server.finish().await?;
    }
    println!("mean recall@5 {:.3}", mean(&sets));
    assert!(mean(&sets) >= 0.75, "{sets:?}");
    Ok(())
}

#[tokio::test]
#[ignore = "scripts/test-data runs it, on a folder of data"]
async fn an_everyday_request_finds_its_action_among_thousands() -> TestResult {
    let read = |file| Ok::<_, anyhow::Error>(fs::read_to_string(data("openapi")?.join(file))?);
    let mut searcher = Searcher::over(&[
        ("github", &read("github.oas30.json")?),
        ("kubernetes", &read("kubernetes.swagger2.json")?),
        ("petstore", &read("swagger-petstore.oas30.yaml")?),
        ("resend", &read("resend.oas31.yaml")?),
        ("slack", &read("slack.swagger2.json")?),
        ("stripe", &read("stripe.oas30.yaml")?),
    ])
    .await?;
    let mut places = Vec::new();
    for line in EVERYDAY_REQUESTS.lines() {
        let (query, relevant) = line.split_once(" | ").unwrap();
        let found = searcher.first_five(query).await?;
        places.push(found.iter().position(|operation| relevant.split(" | ").any(|it| it == operation)));
    }
    let share_within =
        |count| mean(&Vec::from_iter(places.iter().map(|place| f64::from(place.is_some_and(|it| it < count)))));
    println!("of {} requests, first: {:.3}, in the first five: {:.3}", places.len(), share_within(1), share_within(5));
    assert_eq!(searcher.first_five("send an email").await?[0], "resend POST /emails");
    assert!(share_within(1) >= 0.7 && share_within(5) >= 0.8);
    searcher.workspace.server.finish().await
}
