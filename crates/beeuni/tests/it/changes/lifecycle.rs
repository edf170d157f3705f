//! Opening, commenting, closing, and following a branch.

use beeuni_api::{diff::Side, review::ReviewStatus, secrets::SetSecrets};
use futures_util::future::try_join_all;

use super::*;

#[tokio::test]
async fn each_branch_gets_one_number_and_what_cannot_be_merged_gets_none() -> TestResult {
    let team = Team::start().await?;
    let Team { omar, clone, project_id, .. } = &team;
    clone.git("push origin HEAD:refs/heads/same").await?;
    clone.commit(&[("a.txt", "a")]).await?;
    clone.git("push origin HEAD:refs/heads/a HEAD:refs/heads/b HEAD:refs/heads/c").await?;
    let opened = try_join_all(["a", "b", "c", "a", "refs/heads/b"].map(|name| omar.call(team.opening(name)))).await?;
    let mut numbers: Vec<_> = opened.iter().map(|it| (it.change.number, it.is_new)).collect();
    numbers.sort();
    numbers.retain(|(_, is_new)| *is_new);
    assert_eq!(numbers, [(1, true), (2, true), (3, true)]);
    assert_eq!((opened[0].change.number, &*opened[0].change.title), (opened[3].change.number, "Change"));

    clone.git("switch --orphan alone").await?;
    team.push_more(&[("b.txt", "b")]).await?;
    for (branch, code, words) in [
        ("same", "nothing_to_merge", "nothing that main lacks"),
        ("main", "invalid_input", "merged into"),
        ("alone", "conflict", "no history in common"),
        ("../../HEAD", "not_found", "Push it first"),
    ] {
        assert_refused(omar.call(team.opening(branch)).await, code, words);
    }
    let long = OpenChange { title: Some("x".repeat(201)), ..team.opening("a") };
    assert_refused(omar.call(long).await, "invalid_input", "1 to 200");

    let list = |cursor| ListChanges { project_id: *project_id, status: None, branch: None, limit: Some(2), cursor };
    let first = omar.call(list(None)).await?;
    assert_eq!((first.changes[0].number, first.counts.open), (3, 3));
    assert_eq!(omar.call(list(first.next_cursor)).await?.changes[0].number, 1);
    team.finish().await
}

#[tokio::test]
async fn it_follows_its_branch_through_pushes_deletion_and_a_merge_by_push() -> TestResult {
    let team = Team::start().await?;
    let Team { omar, clone, project_id, .. } = &team;
    let (project_id, base) = (*project_id, team.main().await?);
    let reopen = |number| omar.call(ReopenChange { project_id, number });
    team.propose("work", &[("a.txt", "one")]).await?;
    team.push_more(&[("a.txt", "two")]).await?;
    clone.git("reset --hard HEAD~").await?;
    team.push_more(&[("a.txt", "three")]).await?;
    clone.git("push origin :work").await?;
    assert_refused(reopen(1).await, "not_found", "Push it first");
    let head = team.push_more(&[("a.txt", "four")]).await?;
    assert_eq!(team.look_at(1).await?.change.status, ChangeStatus::Closed);

    omar.call(team.opening("work")).await?;
    assert_refused(reopen(1).await, "conflict", "#2 is open for the same branch");
    omar.call(CloseChange { project_id, number: 2, note: Some("Back to #1".into()) }).await?;
    assert_eq!(reopen(1).await?.commit, head);

    let managers = Checkout::of(&team.project, &team.ada.token).await?;
    managers.git("merge --no-ff --no-edit origin/work").await?;
    managers.git("push origin main :work").await?;
    assert_eq!(team.history(1).await?, "pushed force_pushed branch_deleted reopened merged");
    let ChangeDetails { change, base_commit, commit_count, merge_preview, .. } = team.look_at(1).await?;
    assert_eq!((change.merge_commit, change.settled_by), (Some(team.main().await?), Some(team.ada.email.to_string())));
    assert_eq!((base_commit, commit_count, merge_preview), (base.clone(), 3, None));
    assert_eq!(team.look_at(2).await?.base_commit, base);
    assert_refused(reopen(1).await, "not_open", "already merged");

    // Work after the merge is a new change request, of that work alone.
    team.push_more(&[("b.txt", "later")]).await?;
    assert_eq!(omar.call(team.opening("work")).await?.change.number, 3);
    assert_eq!((team.look_at(3).await?.base_commit, team.look_at(1).await?.change.commit), (head.clone(), head));
    clone.git("push --force origin HEAD~:work").await?;
    assert_eq!(team.history(3).await?, "force_pushed closed");
    let settled: Vec<_> = inbox(omar, true).await?.iter().map(|item| item.status).collect();
    assert_eq!(settled, [ReviewStatus::Closed, ReviewStatus::Closed, ReviewStatus::Merged]);
    team.finish().await
}

#[tokio::test]
async fn a_comment_stays_with_its_line_and_holds_no_secret() -> TestResult {
    let team = Team::start().await?;
    let (ada, project_id) = (&team.ada, team.project_id);
    team.push(&[("list.txt", "gone\nkept\n")]).await?;
    let secrets = serde_json::from_value(serde_json::json!({ "KEY": "hunter2-hunter2" }))?;
    ada.call(SetSecrets { project_id, secrets }).await?;
    let first = team.propose("work", &[("list.txt", "kept\r\napple\r\npear")]).await?.commit;

    ada.call(team.comment(1, "Why hunter2-hunter2?\r\n", Some(("list.txt", 2)))).await?;
    ada.call(CommentOnChange { side: Some(Side::Old), ..team.comment(1, "Keep", Some(("./list.txt", 1))) }).await?;
    for place in [("list.txt", 4), ("list.txt", 0), ("nothing.txt", 1), ("agents", 1), ("", 1)] {
        assert_refused(ada.call(team.comment(1, "Hm", Some(place))).await, "invalid_input", "has no line");
    }
    assert_refused(ada.call(team.comment(1, " \n", None)).await, "invalid_input", "empty");
    team.push_more(&[("list.txt", "new\nkept\napple\nplum\n")]).await?;
    ada.call(CommentOnChange { commit: Some(first[..8].into()), ..team.comment(1, "Late", Some(("list.txt", 3))) })
        .await?;

    let events = team.events(1).await?;
    let anchors: Vec<_> = events.iter().filter_map(|event| event.anchor.as_ref()).collect();
    let lines: Vec<_> = anchors.iter().map(|anchor| (&*anchor.line_text, anchor.current_line)).collect();
    assert_eq!(lines, [("apple", Some(3)), ("gone", Some(1)), ("pear", None)]);
    assert_eq!((&*events[0].text, team.look_at(1).await?.change.comment_count), ("Why [secret:KEY]?", 3));
    team.finish().await
}

#[tokio::test]
async fn only_its_author_and_managers_change_it_or_find_it_in_their_inbox() -> TestResult {
    let team = Team::start().await?;
    let (project_id, number) = (team.project_id, team.propose("work", &[("a.txt", "a")]).await?.number);
    let lena = team.server.sign_up("lena").await?;
    team.ada.share_project(&team.project, &lena, ProjectRole::Member).await?;
    let rename = UpdateChange { project_id, number, title: Some(" A\n\u{1b}title ".into()), description: None };

    assert_refused(lena.call(rename.clone()).await, "forbidden", "its author");
    assert_refused(lena.call(CloseChange { project_id, number, note: None }).await, "forbidden", "its author");
    assert_eq!(team.omar.call(rename).await?.title, "A title");
    let ask = |note: &str| lena.call(RequestChanges { project_id, number, note: Some(note.into()) });
    assert_refused(ask("").await, "invalid_input", "Say what to change");
    assert!(!ask("Test it").await?.wakes_session);

    assert_eq!(inbox(&lena, false).await?, []);
    assert_eq!(inbox(&team.omar, false).await?[0].status, ReviewStatus::ChangesRequested);
    team.push_more(&[("test.txt", "a")]).await?;
    assert_eq!(inbox(&team.ada, false).await?[0].status, ReviewStatus::Pending);
    team.ada.call(CloseChange { project_id, number, note: None }).await?;
    assert_refused(team.merge(&team.ada, number).await, "not_open", "beeuni cr reopen 1");
    assert_refused(ask("More").await, "not_open", "already closed");
    team.finish().await
}
