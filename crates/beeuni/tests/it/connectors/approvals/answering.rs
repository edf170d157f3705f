//! Who answers an approval, and how.

use beeuni_api::{Narrowing, review::ReviewStatus};
use futures_util::future::join_all;

use super::*;

#[tokio::test]
async fn no_call_through_mcp_no_app_and_no_session_can_answer() -> TestResult {
    let desk = Desk::open("").await?;
    let app = desk.server.approve_app(&desk.ada, "Editor", Narrowing::default()).await?;
    let session_id = desk.ada.open_sandbox(&desk.project).await?.session_id;
    desk.ada.run(session_id, &format!("beeuni connectors call {CREATE} '{}'", issue("Crash"))).await?;
    let approval_id = inbox(&desk.ada).await?[0];
    let (path, body) = (format!("/v1/approvals/{approval_id}/answer"), json!({ "verdict": "approve" }));

    for mcp in [&desk.mcp, &desk.server.mcp(&app.token)] {
        for (tool, arguments) in [
            ("call_api", json!({ "method": "POST", "path": path, "body": body })),
            ("beeuni", json!({ "args": ["review", "act", approval_id, "approve"] })),
            ("beeuni", json!({ "args": ["review", "act", approval_id, "deny"] })),
        ] {
            let refusal = mcp.error(tool, arguments).await?;
            assert!(refusal.contains("403") && refusal.contains("No call through MCP"), "{refusal}");
        }
        let page =
            json!({ "method": "POST", "path": format!("/approvals/{approval_id}"), "body": { "action": "approve" } });
        mcp.error("call_api", page).await?;
        assert!(mcp.text("beeuni", json!({ "args": ["review", "ls"] })).await?.contains(approval_id.as_str()));
        let shown = mcp.text("beeuni", json!({ "args": ["review", "show", approval_id] })).await?;
        assert!(shown.contains("You cannot approve it here"), "{shown}");
    }
    assert_eq!(status(app.call(answer(approval_id, Verdict::Approve)).await), 403);
    for (token, refusal) in [("$BEEUNI_TOKEN", "403"), (&desk.ada.token, "401")] {
        let job =
            desk.ada.run(session_id, &format!("BEEUNI_TOKEN={token} beeuni review act {approval_id} approve")).await?;
        assert!(job.exit_code == Some(1) && job.stderr.contains(refusal), "{job:?}");
    }
    assert_eq!(desk.approval(approval_id).await?.status, ReviewStatus::Pending);
    desk.finish().await
}

#[tokio::test]
async fn the_inbox_shows_each_reader_only_what_is_theirs_to_answer() -> TestResult {
    let desk = Desk::open("").await?;
    let (omar, noor) = (desk.join("omar", ProjectRole::Member).await?, desk.join("noor", ProjectRole::Member).await?);
    let (omars, adas) = (desk.hold(&omar, &issue("His")).await?, desk.hold(&desk.ada, &issue("Hers")).await?);
    assert_eq!(inbox(&desk.ada).await?, [adas, omars]);
    assert_eq!((inbox(&omar).await?, inbox(&noor).await?), (vec![omars], vec![]));

    let other = desk.ada.create_project("Other").await?.project_id;
    assert_eq!(desk.ada.call(ListReview { project_id: Some(other), ..INBOX }).await?.items, []);
    assert_eq!(status(omar.call(ListReview { project_id: Some(other), ..INBOX }).await), 403);
    for (project_id, seen) in [(other, 0), (desk.project.project_id, 2)] {
        let narrowing = Narrowing { project_ids: Some(vec![project_id]), read_only: true };
        assert_eq!(inbox(&*desk.server.approve_app(&desk.ada, "Editor", narrowing).await?).await?.len(), seen);
    }
    let session_id = omar.open_sandbox(&desk.project).await?.session_id;
    assert_eq!(omar.run(session_id, "beeuni review ls").await?.stderr, "Nothing waits for you.\n");
    desk.finish().await
}

#[tokio::test]
async fn a_denial_reaches_the_caller_with_its_note_and_the_first_answer_stands() -> TestResult {
    let desk = Desk::open("").await?;
    let approval_id = desk.hold(&desk.ada, &issue("Crash")).await?;
    let noted = |note: &str| AnswerApproval { note: Some(note.into()), ..answer(approval_id, Verdict::Deny) };
    assert_eq!(status(desk.ada.call(noted(&"x".repeat(2001))).await), 400);
    desk.ada.call(noted("Use the staging team.")).await?;
    assert_eq!(desk.ada.call(answer(approval_id, Verdict::Approve)).await.unwrap_err().code, "not_pending");

    let denied: Value = serde_json::from_str(&desk.failed_call(CREATE, issue("Crash")).await?)?;
    assert_eq!((&denied["status"], &denied["reason"]), (&json!("denied"), &json!("approval_denied")));
    assert!(denied["detail"].as_str().unwrap().ends_with("Their note: Use the staging team."));

    let contested = desk.hold(&desk.ada, &issue("Other")).await?;
    let answers = join_all(
        [Verdict::Approve, Verdict::Deny].repeat(5).into_iter().map(|it| desk.ada.call(answer(contested, it))),
    );
    let statuses: Vec<_> = answers.await.into_iter().flatten().map(|approval| approval.status).collect();
    assert_eq!((statuses, desk.sent()), (vec![desk.approval(contested).await?.status], 0));
    desk.finish().await
}

#[tokio::test]
async fn where_a_rule_demands_a_second_person_not_even_a_manager_approves_their_own_call() -> TestResult {
    let desk = Desk::open(SECOND_PERSON).await?;
    let (omar, noor) = (desk.join("omar", ProjectRole::Member).await?, desk.join("noor", ProjectRole::Manager).await?);
    let approval_id = desk.hold(&desk.ada, &issue("Crash")).await?;
    let approve = answer(approval_id, Verdict::Approve);
    assert_eq!(desk.ada.call(approve.clone()).await.unwrap_err().code, "second_person_needed");
    assert_eq!(status(omar.call(approve.clone()).await), 403);
    assert_eq!(status(noor.call(AnswerApproval { always: Some(true), ..approve.clone() }).await), 409);
    noor.call(approve).await?;
    assert_eq!(desk.create(&desk.ada, &issue("Crash")).await?.status, CallStatus::Ok);

    desk.ada.call(answer(desk.hold(&desk.ada, &issue("Withdrawn")).await?, Verdict::Deny)).await?;
    desk.finish().await
}

#[tokio::test]
async fn always_allow_is_a_managers_commit_that_frees_that_action_alone() -> TestResult {
    let desk = Desk::open("# Keep me.").await?;
    let omar = desk.join("omar", ProjectRole::Member).await?;
    let approval_id = desk.hold(&omar, &issue("Crash")).await?;
    let always = AnswerApproval { always: Some(true), ..answer(approval_id, Verdict::Approve) };
    assert_eq!(status(omar.call(always.clone()).await), 403);
    assert_eq!(status(desk.ada.call(AnswerApproval { verdict: Verdict::Deny, ..always.clone() }).await), 400);
    assert_eq!(desk.ada.call(always).await?.status, ReviewStatus::Approved);

    let manifest = desk.mcp.text("read_file", desk.here(json!({ "path": "beeuni.yaml" }))).await?;
    assert!(manifest.contains("# Keep me.") && manifest.contains(CREATE), "{manifest}");
    for title in ["Crash", "Another"] {
        assert_eq!(desk.create(&omar, &issue(title)).await?.status, CallStatus::Ok);
    }
    assert_eq!(desk.approval(approval_id).await?.status, ReviewStatus::Ran);
    assert_eq!(desk.call("tracker.delete_issue", json!({ "id": "1" })).await?["status"], "pending_approval");
    desk.finish().await
}
