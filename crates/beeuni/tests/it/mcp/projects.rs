//! The tools that read a project, with no sandbox.

use beeuni_api::Narrowing;
use serde_json::json;

use super::*;

#[tokio::test]
async fn list_projects_spans_accounts_and_heeds_an_apps_narrowing() -> TestResult {
    let (server, mira, mcp) = connected().await?;
    let noor = server.sign_up("noor").await?;
    let (own, shared) = (mira.create_project("atlas").await?, noor.create_project("blog").await?);
    noor.create_project("private").await?;
    noor.share_project(&shared, &mira, beeuni_api::ProjectRole::Member).await?;

    let atlas =
        json!({ "project_id": own.project_id, "name": "atlas", "account_id": mira.account_id, "role": "manager" });
    let blog =
        json!({ "project_id": shared.project_id, "name": "blog", "account_id": noor.account_id, "role": "member" });
    assert_eq!(mcp.call("list_projects", json!({})).await?, json!({ "projects": [atlas, blog] }));

    let narrowing = Narrowing { project_ids: Some(vec![own.project_id]), read_only: true };
    let app = server.mcp(&server.approve_app(&mira, "Reader", narrowing).await?.token);
    assert_eq!(app.call("list_projects", json!({})).await?["projects"].as_array().map(Vec::len), Some(1));
    assert_mentions(&app.text("list_files", json!({ "project_id": own.project_id })).await?, &["beeuni.yaml"]);
    assert_mentions(&app.error("list_files", json!({ "project_id": shared.project_id })).await?, &["chosen projects"]);
    let start = json!({ "project_id": own.project_id, "prompt": "Go" });
    assert_mentions(&app.error("start_session", start).await?, &["read-only"]);
    server.finish().await
}

#[tokio::test]
async fn more_projects_than_a_result_holds_come_in_pages() -> TestResult {
    let (server, mira, mcp) = connected().await?;
    // A quote doubles in JSON, so fewer projects fill a result.
    for number in 0..200 {
        mira.create_project(&format!("{number:03}{}", "\"".repeat(97))).await?;
    }
    let first = mcp.call("list_projects", json!({})).await?;
    let shown = first["projects"].as_array().unwrap().len();
    assert_eq!(first["more"], format!("Call again with offset={shown}"));

    let rest = mcp.call("list_projects", json!({ "offset": shown })).await?;
    assert_eq!((rest["projects"].as_array().unwrap().len(), rest.get("more")), (200 - shown, None));
    assert!(rest["projects"][0]["name"].as_str().unwrap().starts_with(&shown.to_string()));
    server.finish().await
}

#[tokio::test]
async fn the_repository_is_read_at_any_ref_and_in_pages() -> TestResult {
    let (server, mira, mcp) = connected().await?;
    let project = mira.create_project("shop").await?;
    let (project_id, long) = (project.project_id, long_text());
    let first = mira.push_files(&project, &[("docs/a.txt", "one\n"), ("docs/deep/long.txt", &long)]).await?;
    mira.push_files(&project, &[("docs/a.txt", "two\n")]).await?;

    let read = |at: &str| {
        mcp.text("read_file", json!({ "project_id": project_id, "path": "docs/a.txt", "ref": at, "session_id": "" }))
    };
    assert_eq!((read("").await?, read(&first).await?), ("two\n".into(), "one\n".into()));
    assert!(
        read_in_pages(&mcp, "read_file", json!({ "project_id": project_id, "path": "docs/deep/long.txt" })).await?
            == long
    );
    let listing = mcp.text("list_files", json!({ "project_id": project_id, "path": "docs" })).await?;
    assert_eq!(listing, "docs/a.txt\ndocs/deep/long.txt\n");
    assert_mentions(
        &mcp.error("read_file", json!({ "project_id": project_id, "path": "absent" })).await?,
        &["absent", "list_files"],
    );
    assert_eq!(mcp.call("list_sessions", json!({ "project_id": project_id })).await?["sessions"], json!([]));

    // A download cannot be paged, so it meets the last resort.
    let download = json!({
        "method": "GET", "path": "/v1/projects/{projectId}/files/download", "project_id": project_id,
        "query": { "path": "docs/deep/long.txt" },
    });
    let cut = mcp.text("call_api", download).await?;
    assert_eq!(cut.strip_suffix("…[truncated at 60000 chars]").map(|kept| kept.chars().count()), Some(60_000));
    server.finish().await
}

#[tokio::test]
async fn read_skill_gives_the_projects_skills_before_the_guides() -> TestResult {
    let (server, mira, mcp) = connected().await?;
    let project = mira.create_project("shop").await?;
    let (project_id, long) = (project.project_id, long_text());
    let skill = "---\nname: release\ndescription: How to ship.\n---\nTag it.\n";
    mira.push_files(&project, &[("skills/release/SKILL.md", skill), ("skills/release/steps.md", &long)]).await?;

    let guides = mcp.text("read_skill", json!({})).await?;
    let all = mcp.text("read_skill", json!({ "project_id": project_id, "name": "" })).await?;
    assert!(all.strip_suffix(&guides).is_some_and(|own| own.contains("release: How to ship.")), "{all}");
    let guide = guides.split_once("\n- ").and_then(|(_, rest)| rest.split(':').next());
    assert_mentions(&mcp.text("read_skill", json!({ "name": guide })).await?, &["Beeuni"]);

    assert_mentions(
        &mcp.text("read_skill", json!({ "project_id": project_id, "name": "release" })).await?,
        &["Tag it.", "steps.md"],
    );
    let reference = json!({ "project_id": project_id, "name": "release", "file": "steps.md" });
    assert!(read_in_pages(&mcp, "read_skill", reference).await? == long);
    assert_mentions(&mcp.error("read_skill", json!({ "file": "steps.md" })).await?, &["`name`"]);
    assert_mentions(&mcp.error("read_skill", json!({ "name": "release" })).await?, &["release"]);
    server.finish().await
}
