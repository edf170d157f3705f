//! Change requests, from a clone and through the `beeuni` tool.

use beeuni_api::ProjectRole;
use serde_json::json;

use super::shell::Shell;
use crate::{connectors::Workspace, support::*};

#[tokio::test]
async fn a_branch_goes_from_a_clone_through_review_to_main() -> TestResult {
    let here = Workspace::open().await?;
    let omar = here.server.sign_up("omar").await?;
    here.ada.share_project(&here.project, &omar, ProjectRole::Member).await?;
    let shell = Shell::of(&here.server, &here.ada)?.with("OMAR", &omar.token);
    shell.output("git config --global user.name Ada && git config --global user.email ada@example.com").await?;
    shell.output("beeuni projects clone Site site").await?;
    assert_prints!(
        shell,
        "changes",
        r#"
        beeuni cr ls
        beeuni cr open --title 'Too early'
        cd site; beeuni cr open --title 'Too early'
        cd site; echo 'price = 1' > shop.py; git add .; git commit -qm 'Add prices'; touch draft; beeuni cr open --title 'Add the prices' --body $'Cheap.\n\e[2J'
        beeuni cr ls
        beeuni cr comment 1 'Use cents' --path shop.py --line 1
        beeuni cr comment '#1'
        beeuni cr request-changes 1 --note 'Nearly there'
        beeuni cr show 1
        beeuni cr diff 1 | tail -n 2
        cd site; echo 'price = 100' > shop.py; git commit -qam 'Use cents'; beeuni cr open --title 'Add the prices'
        beeuni cr merge 1
        beeuni cr merge 1 --yes
        beeuni cr close 1 'Not now' && beeuni cr reopen 1 && beeuni cr edit 1 --title 'Price in cents'
        beeuni review show 1 | tail -n +14
        beeuni review act 1 maybe
        beeuni review act $(beeuni review ls | tail -n 1 | cut -f 1) merge --yes
        beeuni files cat shop.py
        beeuni cr show 9
        BEEUNI_TOKEN=$OMAR beeuni connectors policy set allow
        BEEUNI_TOKEN=$OMAR beeuni cr merge 2 --yes
        beeuni cr ls --status all | cut -f 1-4
        "#
    );
    here.server.finish().await
}

#[tokio::test]
async fn work_that_is_committed_on_main_gets_a_branch_of_its_own_and_keeps_it() -> TestResult {
    let here = Workspace::open().await?;
    let shell = Shell::of(&here.server, &here.ada)?;
    shell.output("git config --global user.name Ada && git config --global user.email ada@example.com").await?;
    let commit = |clone: &str, subject: &str| {
        format!(
            "[ -d {clone} ] || beeuni projects clone Site {clone}; cd {clone}; echo 1 >> {clone}; git add .; git commit -qm '{subject}'"
        )
    };
    shell.output("beeuni projects clone Site a; cd a; ! beeuni cr open").await?;
    for (clone, subject) in [("a", "Add prices"), ("b", "Добавить цены"), ("a", "Use cents")] {
        shell.output(&format!("{}; beeuni cr open", commit(clone, subject))).await?;
    }
    let branches = shell.output("beeuni files branches | tail -n +2 | cut -f 1,3").await?;
    assert_eq!(branches, "main\t0\ncr-add-prices\t2\ncr-добавить-цены\t1");
    assert_eq!(shell.output("beeuni cr ls | tail -n +2 | cut -f 2").await?, "Добавить цены\nAdd prices");

    let again = shell.output("cd a; beeuni cr open --description 'In cents.' 2>&1").await?;
    assert!(again.contains("It keeps its title and description. `beeuni cr edit 1`"), "{again}");
    let amended = shell.output("cd b; git commit -q --amend -m 'Добавить цены!'; ! beeuni cr open 2>&1").await?;
    let advised = amended.rsplit('`').nth(1).unwrap();
    assert!(shell.output(&format!("cd b; {advised}; beeuni cr show 2")).await?.contains("цены!"), "{amended}");
    here.server.finish().await
}

#[tokio::test]
async fn an_mcp_client_opens_reviews_and_merges_a_sessions_work() -> TestResult {
    let here = Workspace::open().await?;
    let session_id = here.ada.open_sandbox(&here.project).await?.session_id;
    here.ada.run(session_id, "echo hello > page.html").await?;
    let refusal = here.tool_error("beeuni", json!({ "args": ["cr", "open", "--title", "Page"] })).await?;
    assert!(refusal.contains("Pass `session_id`"), "{refusal}");

    let beeuni = async |args| here.mcp.call("beeuni", json!({ "args": args, "session_id": session_id })).await;
    assert_eq!(beeuni(json!(["cr", "open", "--title", "Page", "--json"])).await?["json"]["number"], 1);
    assert!(beeuni(json!(["cr", "diff", "1"])).await?["stdout"].as_str().unwrap().contains("hello"));
    assert_eq!(beeuni(json!(["cr", "merge", "1", "--yes", "--json"])).await?["json"]["status"], "merged");
    let path = "/v1/projects/{projectId}/changes/1";
    assert!(here.tool("call_api", json!({ "method": "GET", "path": path })).await?.to_string().contains("merged"));
    here.server.finish().await
}
