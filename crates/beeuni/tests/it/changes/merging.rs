//! Merging: what lands, and what changes nothing.

use beeuni_api::Narrowing;
use futures_util::future::join_all;

use super::*;

impl Team {
    /// A fresh clone, whose every object has been checked.
    async fn files(&self) -> TestResult<String> {
        let checkout = Checkout::of(&self.project, &self.ada.token).await?;
        checkout.git("fsck --strict").await?;
        checkout.git("ls-files").await
    }
}

#[tokio::test]
async fn a_merge_takes_only_the_commit_that_was_reviewed() -> TestResult {
    let team = Team::start().await?;
    let (ada, project_id) = (&team.ada, team.project_id);
    team.push(&[("deep/list.txt", "1\n2\n3\n4\n5\n")]).await?;
    let reviewed = team.propose("work", &[("deep/list.txt", "one\n2\n3\n4\n5\n")]).await?.commit;
    team.push(&[("deep/list.txt", "1\n2\n3\n4\nfive\n")]).await?;
    let (before, preview) = (team.main().await?, team.look_at(1).await?.merge_preview.unwrap());
    assert!(preview.mergeable && preview.can_merge);
    let head = team.push_more(&[("slipped-in.txt", "")]).await?;

    // Neither a peek nor what a model saw with her token is Ada's review.
    ada.call(GetChange { project_id, number: 1, peek: Some(true) }).await?;
    team.tool("beeuni", serde_json::json!({ "args": ["cr", "show", "1"] })).await?;
    assert_refused(team.merge(ada, 1).await, "branch_moved", &head[..7]);
    let naming = |commit: &str| ada.call(MergeChange { project_id, number: 1, commit: Some(commit.into()) });
    assert_refused(naming(&reviewed).await, "branch_moved", &reviewed[..7]);
    assert_refused(naming("").await, "invalid_input", "no commit id");
    assert_eq!(team.main().await?, before);

    assert_eq!(naming(&head[..7].to_uppercase()).await?.merge_commit, Some(team.main().await?));
    assert!(team.files().await?.contains("slipped-in.txt"));
    team.clone.git("fetch origin").await?;
    assert_eq!(team.clone.git("show origin/main:deep/list.txt").await?, "one\n2\n3\n4\nfive");
    assert_eq!(
        team.clone.git("log -1 --format=%P%n%s%n%ae origin/main").await?,
        format!("{before} {head}\nChange (#1)\n{}", ada.email)
    );
    assert_refused(team.merge(ada, 1).await, "not_open", "already merged");
    team.finish().await
}

#[tokio::test]
async fn conflicts_are_named_and_an_invalid_result_is_refused() -> TestResult {
    let team = Team::start().await?;
    let manifest = "default_agent: one\n\n\n\nagents:\n  one: {}\n  two: {}\n";
    team.push(&[("beeuni.yaml", manifest)]).await?;
    team.propose("clash", &[("README.md", "ours"), ("né w\n.txt", "ours"), ("place", "a file"), ("fine.txt", "")])
        .await?;
    team.propose("valid-alone", &[("beeuni.yaml", &manifest.replace("agent: one", "agent: two"))]).await?;
    let without_two = manifest.replace("  two: {}\n", "");
    team.push(&[("README.md", "theirs"), ("né w\n.txt", "theirs"), ("place/a", ""), ("beeuni.yaml", &without_two)])
        .await?;
    let before = team.main().await?;

    let preview = team.look_at(1).await?.merge_preview.unwrap();
    assert_eq!(preview.conflicts, ["README.md", "né w\n.txt", "place"]);
    assert!(!preview.mergeable && !preview.can_merge);
    assert_refused(team.merge(&team.ada, 1).await, "merge_conflict", "in README.md, \"né w\\n.txt\", place.");
    assert!(team.look_at(2).await?.merge_preview.unwrap().fault.unwrap().contains("beeuni.yaml"));
    assert_refused(team.merge(&team.ada, 2).await, "invalid_manifest", "Nothing was merged");
    assert_eq!(
        (team.main().await?, team.history(1).await?, team.history(2).await?),
        (before, String::new(), String::new())
    );
    team.finish().await
}

#[tokio::test]
async fn merges_at_once_all_land_or_are_told_why_not() -> TestResult {
    let team = Team::start().await?;
    for (branch, path) in [("a", "a.txt"), ("b", "b.txt"), ("c", "shared.txt"), ("d", "shared.txt")] {
        team.propose(branch, &[(path, branch)]).await?;
    }
    let pusher = Checkout::of(&team.project, &team.ada.token).await?;
    pusher.commit(&[("pushed.txt", "")]).await?;
    let merging = join_all([1, 2, 3, 4, 1].map(|number| team.merge(&team.ada, number)));
    let (merges, pushed) = tokio::join!(merging, pusher.git("push origin HEAD"));

    let mut refusals: Vec<_> = merges.into_iter().filter_map(Result::err).map(|problem| problem.code).collect();
    refusals.sort();
    assert_eq!(refusals, ["merge_conflict", "not_open"]);
    let files = team.files().await?;
    assert!(["a.txt", "b.txt", "shared.txt"].iter().all(|file| files.contains(file)), "{files}");
    assert_eq!(files.contains("pushed.txt"), pushed.is_ok());
    team.finish().await
}

#[tokio::test]
async fn after_a_crash_each_is_either_merged_and_on_main_or_open_and_not() -> TestResult {
    let mut team = Team::start().await?;
    for number in 1..=4 {
        team.propose(&format!("b{number}"), &[(&format!("file-{number}"), "")]).await?;
    }
    let mut merges = tokio::task::JoinSet::new();
    for number in 1..=4 {
        let (ada, project_id) = (Client::clone(&team.ada), team.project_id);
        merges.spawn(async move { ada.call(MergeChange { project_id, number, commit: None }).await });
    }
    merges.join_next().await.unwrap()??;
    team.here.server.kill().await?;
    merges.join_all().await;
    team.here.server.launch().await?;

    let files = team.files().await?;
    for number in 1..=4 {
        let is_merged = team.look_at(number).await?.change.status == ChangeStatus::Merged;
        assert_eq!(is_merged, files.contains(&format!("file-{number}")));
        assert_eq!(team.merge(&team.ada, number).await.is_ok(), !is_merged);
    }
    assert_eq!(team.files().await?.matches("file-").count(), 4);
    team.finish().await
}

#[tokio::test]
async fn no_model_merges_a_change_of_policy() -> TestResult {
    let team = Team::start().await?;
    let app = team.server.approve_app(&team.ada, "Editor", Narrowing::default()).await?;
    team.propose("free", &[("beeuni.yaml", "policy: { default: allow }\n")]).await?;
    team.propose("harmless", &[("a.txt", "")]).await?;

    let preview =
        app.call(GetChange { project_id: team.project_id, number: 1, peek: None }).await?.merge_preview.unwrap();
    assert!(preview.mergeable && preview.needs_a_person && !preview.can_merge);
    assert_refused(team.merge(&app, 1).await, "needs_a_person", "policy");
    let refusal = team.tool_error("beeuni", serde_json::json!({ "args": ["cr", "merge", "1", "--yes"] })).await?;
    assert!(refusal.contains("policy"), "{refusal}");

    team.merge(&app, 2).await?;
    assert_eq!(team.events(2).await?[0].via.as_deref(), Some("the app Editor"));
    team.merge(&team.ada, 1).await?;
    team.finish().await
}
