//! Vendors' published API descriptions, in `openapi/`, where `expected.json` counts the operations of each.

use std::{
    collections::{BTreeMap, HashSet},
    fs,
    path::PathBuf,
};

use beeuni_api::connectors::SearchActions;
use serde_json::{Value, json};

use crate::{connectors::Workspace, support::*};

/// What one tool result may hold.
const MAX_RESULT_CHARS: usize = 60_000;

#[tokio::test]
#[ignore = "scripts/test-data runs it, on a folder of data"]
async fn each_published_operation_is_an_action_with_a_valid_schema_that_fits() -> TestResult {
    let folder = PathBuf::from(std::env::var("BEEUNI_TEST_DATA")?).join("openapi");
    let expected: BTreeMap<String, usize> = serde_json::from_slice(&fs::read(folder.join("expected.json"))?)?;
    assert!(!expected.is_empty(), "expected.json names no description");
    let host =
        Service::start(move |request| reply(200, &[], fs::read(folder.join(&request.path()[1..])).unwrap())).await?;
    let workspace = Workspace::open().await?;

    for (file, count) in expected {
        let declared = json!({ "provider": "openapi", "spec": format!("{}/{file}", host.url), "base_url": host.url });
        workspace.push(&[("beeuni.yaml", &json!({ "connectors": { "api": declared } }).to_string())]).await?;
        let connector = workspace.connector("api").await?;
        assert_eq!([&connector["action_count"], &connector["skipped_count"]], [count, 0], "{file}: {connector}");

        let mut operations = HashSet::new();
        for tool in tools(&workspace).await? {
            let text = workspace.mcp.text("describe_connector_action", workspace.here(json!({ "tool": tool }))).await?;
            assert!(text.chars().count() < MAX_RESULT_CHARS, "{file}: {tool}");
            let action: Value = serde_json::from_str(&text)?;
            // To compile, it must be valid and hold all that it refers to.
            let compiled = jsonschema::draft202012::new(&action["input_schema"]);
            assert!(
                compiled.is_ok() && action["input_schema"]["type"] == "object",
                "{file}: {tool}: {:?}",
                compiled.err()
            );
            operations.insert(format!("{} {}", action["method"], action["path"]));
        }
        assert_eq!(operations.len(), count, "{file}");
    }
    workspace.server.finish().await
}

async fn tools(workspace: &Workspace) -> TestResult<Vec<String>> {
    let (project_id, mut tools, mut cursor) = (workspace.project.project_id, Vec::new(), None);
    loop {
        let listing = SearchActions { project_id, query: None, connector: None, limit: Some(100), cursor };
        let page = workspace.ada.call(listing).await?;
        tools.extend(page.actions.into_iter().map(|action| action.tool));
        cursor = page.next_cursor;
        if cursor.is_none() {
            return Ok(tools);
        }
    }
}
