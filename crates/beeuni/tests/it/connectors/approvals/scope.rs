//! What one approval covers.

use beeuni_api::{Narrowing, connections::SetConnectorCredential};

use super::*;
use crate::connectors::TRACKER;

#[tokio::test]
async fn changed_arguments_need_a_new_approval_but_key_order_and_the_reason_do_not() -> TestResult {
    let desk = Desk::open("").await?;
    let with = |more: Value| json!({ "body": { "title": "Crash", "team": "web", "more": more } });
    let approval_id = desk.approved(&with(json!({ "a": [1, 2], "b": 9007199254740993u64 }))).await?;
    for more in [
        json!({ "a": [2, 1], "b": 9007199254740993u64 }),
        json!({ "a": [1, "2"], "b": 9007199254740993u64 }),
        json!({ "a": [1, 2], "b": 9007199254740992u64 }),
        json!({ "a": [1, 2], "B": 9007199254740993u64 }),
        json!({ "a": [1, 2], "b": 9007199254740993u64, "c": null }),
    ] {
        assert_ne!(desk.hold(&desk.ada, &with(more)).await?, approval_id);
    }
    assert_eq!(desk.sent(), 0);

    let reordered =
        json!({ "body": { "more": { "b": 9007199254740993u64, "a": [1, 2] }, "team": "web", "title": "Crash" } });
    let call = CallAction { reason: Some("Again".into()), tool: CREATE.to_uppercase(), ..desk.creating(&reordered) };
    assert_eq!((desk.ada.call(call).await?.status, desk.sent()), (CallStatus::Ok, 1));
    desk.finish().await
}

#[tokio::test]
async fn no_other_person_app_or_session_can_use_it_and_an_app_keeps_it_over_a_refresh() -> TestResult {
    let desk = Desk::open("").await?;
    let (args, omar) = (issue("Crash"), desk.join("omar", ProjectRole::Manager).await?);
    let editor = desk.server.approve_app(&desk.ada, "Editor", Narrowing::default()).await?;
    let other_app = desk.server.approve_app(&desk.ada, "Editor", Narrowing::default()).await?;
    let approval_id = desk.hold(&editor, &args).await?;
    assert_eq!(desk.ada.call(answer(approval_id, Verdict::Approve)).await?.via.unwrap(), "the app Editor");

    let refresh = [("grant_type", "refresh_token"), ("refresh_token", &editor.refresh_token)];
    let refreshed = desk.server.buy_tokens(editor.client_id, &refresh).await?;
    let session_id = desk.ada.open_sandbox(&desk.project).await?.session_id;
    // Neither the approval nor, once it has run, its result.
    for is_replay in [false, true] {
        for caller in [&*desk.ada, &omar, &other_app] {
            assert_ne!(desk.hold(caller, &args).await?, approval_id);
        }
        let inside =
            desk.ada.run(session_id, &format!("beeuni connectors call {CREATE} '{args}' --json")).await?.stdout;
        assert!(inside.contains("pending_approval") && !inside.contains(approval_id.as_str()), "{inside}");
        assert_eq!((desk.create(&refreshed, &args).await?.replayed, desk.sent()), (is_replay, 1));
    }
    desk.finish().await
}

#[tokio::test]
async fn it_covers_one_account_whose_credential_is_neither_shown_nor_replayed() -> TestResult {
    let (desk, args) = (Desk::open("    auth: { type: bearer }").await?, issue("Crash"));
    let connect = async |label: &str, key: &str| {
        let line =
            json!({ "project_id": desk.project.project_id, "connector": "tracker", "value": key, "label": label });
        TestResult::Ok(desk.ada.call(serde_json::from_value::<SetConnectorCredential>(line)?).await.map(drop)?)
    };
    let call = |account: &str| desk.ada.call(CallAction { account: Some(account.into()), ..desk.creating(&args) });
    connect("work", "key-for-work").await?;
    connect("home", "key-for-home").await?;
    let approval = desk.ada.call(answer(call("work").await?.approval_id.unwrap(), Verdict::Approve)).await?;
    assert!(approval.call.account.as_deref() == Some("work") && !json!(approval).to_string().contains("key-for"));

    assert_eq!(call("home").await?.status, CallStatus::PendingApproval);
    for result in [call("work").await?, call("work").await?] {
        assert!(result.account.as_deref() == Some("work") && !json!(result).to_string().contains("key-for"));
    }
    assert_eq!((desk.service.last().header("authorization"), desk.sent()), ("Bearer key-for-work", 1));
    connect("work", "key-of-another-tenant").await?;
    assert_eq!(call("work").await?.status, CallStatus::PendingApproval);
    desk.finish().await
}

#[tokio::test]
async fn it_does_not_outlive_a_change_of_where_or_how_the_call_is_sent() -> TestResult {
    let (desk, elsewhere, args) = (Desk::open("").await?, Service::echoing().await?, issue("Crash"));
    let approval_id = desk.approved(&args).await?;
    let needs_another = async || TestResult::Ok(desk.hold(&desk.ada, &args).await? != approval_id);

    desk.declare_tracker(&elsewhere, "").await?;
    assert!(needs_another().await?);
    desk.declare_tracker(&desk.service, "    headers: { X-Tenant: production }").await?;
    assert!(needs_another().await?);
    desk.declare_tracker(&desk.service, "").await?;
    for (from, to) in [("  /issues:", "  /invoices:"), ("    post:", "    put:")] {
        desk.push(&[("specs/tracker.yaml", &TRACKER.replace(from, to))]).await?;
        assert!(needs_another().await?);
    }
    desk.push(&[("beeuni.yaml", "version: 1")]).await?;
    desk.declare_tracker(&desk.service, "").await?;
    assert!(needs_another().await?);
    assert_eq!((desk.sent(), elsewhere.received().len()), (0, 0));
    desk.finish().await
}

#[tokio::test]
async fn the_access_of_the_caller_and_of_the_approver_is_checked_again() -> TestResult {
    let desk = Desk::open("").await?;
    let (omar, noor) = (desk.join("omar", ProjectRole::Member).await?, desk.join("noor", ProjectRole::Manager).await?);
    let (args, project_id) = (issue("Crash"), desk.project.project_id);
    let set_role = |who: &Person, role: ProjectRole| desk.ada.call(granting(project_id, who.user_id, role, None));
    let approval_id = desk.hold(&omar, &args).await?;
    noor.call(answer(approval_id, Verdict::Approve)).await?;

    set_role(&omar, ProjectRole::Viewer).await?;
    assert_eq!(status(omar.call(desk.creating(&args)).await), 403);
    set_role(&omar, ProjectRole::Member).await?;
    set_role(&noor, ProjectRole::Member).await?;
    assert_ne!(desk.hold(&omar, &args).await?, approval_id);
    assert_eq!(desk.sent(), 0);
    desk.finish().await
}

#[tokio::test]
async fn one_person_cannot_bury_the_inbox() -> TestResult {
    let desk = Desk::open("").await?;
    let mut held = Vec::new();
    for number in 0..100 {
        held.push(desk.hold(&desk.ada, &issue(&number.to_string())).await?);
    }
    let refusal = desk.ada.call(desk.creating(&issue("More"))).await.unwrap_err();
    assert!(refusal.code == "cap_reached" && refusal.detail.contains("/review"), "{refusal}");
    desk.hold(&*desk.join("omar", ProjectRole::Member).await?, &issue("More")).await?;

    let second_page = ListReview { cursor: desk.ada.call(INBOX).await?.next_cursor, limit: Some(200), ..INBOX };
    assert_eq!(desk.ada.call(second_page).await?.items.len(), 51);
    desk.ada.call(answer(held[0], Verdict::Deny)).await?;
    desk.hold(&desk.ada, &issue("More")).await?;
    desk.finish().await
}
