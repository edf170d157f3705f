use beeuni_api::{ProjectRole, projects::ListAgents};
use serde_json::json;

use super::browser::{HOSTILE, walk};
use crate::support::*;

#[tokio::test]
async fn agents_skills_and_a_pasted_env_file_are_managed_in_the_browser() -> TestResult {
    let server = TestServer::start().await?;
    let (mira, omar) = (server.sign_up("mira").await?, server.sign_up("omar").await?);
    let (managed, joined) = (mira.create_project("Storefront").await?, omar.create_project("Billing").await?);
    let viewed = omar.create_project("Payroll").await?;
    omar.share_project(&joined, &mira, ProjectRole::Member).await?;
    omar.share_project(&viewed, &mira, ProjectRole::Viewer).await?;
    let tools = json!({ "tools": {
        "lint": { "run": "scripts/lint", "description": "Lint the changed files." },
        "odd": { "run": HOSTILE, "description": HOSTILE },
    } });
    let skill = format!(
        "---\ndescription: Add a database migration. Use when a table changes.\n---\n# Migrations\n\n\
         1. Copy `references/template.sql`.\n2. Run it **twice**.\n\n{HOSTILE}"
    );
    let files = [
        ("beeuni.yaml", &*tools.to_string()),
        ("skills/migrate é/SKILL.md", &skill),
        ("skills/migrate é/references/template.sql", "ALTER TABLE orders ADD note TEXT;"),
        ("skills/draft/SKILL.md", "No front matter"),
    ];
    omar.push_files(&joined, &files).await?;

    let [managed_id, joined, viewed] = [&managed, &joined, &viewed].map(|project| project.project_id);
    walk("agents", &server, json!({ "managed": managed_id, "joined": joined, "viewed": viewed, "token": mira.token }))
        .await?;
    let agents = mira.call(ListAgents { project_id: managed_id }).await?.agents;
    assert_eq!(agents.len(), 1);
    assert_eq!(agents[0].prompt, Some(format!("Review the diff.\n</textarea>{HOSTILE}\n")));
    server.finish().await
}
