//! An approved call runs exactly once.

use beeuni_api::{audit::ListAudit, review::ReviewStatus};
use futures_util::future::try_join_all;
use tokio::sync::watch;

use super::*;
use crate::audit::events_of;

#[tokio::test]
async fn a_held_call_runs_only_once_it_is_approved_and_repeated() -> TestResult {
    let desk = Desk::open("").await?;
    let held = desk.call(CREATE, issue("Crash")).await?;
    let approval_id: ApprovalId = held["approval_id"].as_str().unwrap().parse()?;
    assert_eq!(held["status"], "pending_approval");
    assert_eq!(held["approval_url"], format!("{}/approvals/{approval_id}", desk.server.url));
    assert_eq!(desk.call(CREATE, issue("Crash")).await?, held);
    assert_eq!(inbox(&desk.ada).await?, [approval_id]);

    desk.ada.call(answer(approval_id, Verdict::Approve)).await?;
    assert_eq!(desk.sent(), 0);
    let ran = desk.call(CREATE, issue("Crash")).await?;
    assert_eq!((&ran["status"], ran.get("replayed")), (&json!("ok"), None));
    let again =
        desk.tool("call_connector", json!({ "tool": CREATE, "args": issue("Crash"), "select": "$.method" })).await?;
    assert_eq!((&again["data"], &again["replayed"], desk.sent()), (&json!(["POST"]), &json!(true), 1));

    let approval = desk.approval(approval_id).await?;
    assert_eq!((approval.status, approval.outcome), (ReviewStatus::Ran, Some(CallStatus::Ok)));
    assert_eq!(approval.via.as_deref(), Some("an MCP client"));
    let prefix = format!("{CREATE} {approval_id} ");
    eventually("each step in the audit log", async || {
        let here = ListAudit { project_id: Some(desk.project.project_id), ..events_of(desk.ada.account_id) };
        let events = desk.ada.call(here).await?.events;
        let mut steps: Vec<_> =
            events.iter().filter_map(|event| event.target.as_ref()?.strip_prefix(&prefix)).collect();
        steps.sort_unstable();
        Ok(steps == ["approve", "approved", "pending", "pending", "replayed"])
    })
    .await?;
    desk.finish().await
}

#[tokio::test(flavor = "multi_thread")]
async fn fifty_calls_at_once_make_one_approval_and_fifty_repeats_reach_the_service_once() -> TestResult {
    let (release, released) = watch::channel(false);
    let service = Service::start_async(move |request| {
        let mut released = released.clone();
        async move { released.wait_for(|it| *it).await.map(|_| echo(&request)).unwrap() }
    });
    let desk = Desk::before(service.await?, "").await?;
    let fifty = || try_join_all((0..50).map(|_| desk.call(CREATE, issue("Crash"))));

    let held = fifty().await?;
    let [approval_id] = inbox(&desk.ada).await?[..] else { panic!("there is not exactly one approval") };
    assert!(held.iter().all(|result| result["approval_id"] == json!(approval_id)));
    desk.ada.call(answer(approval_id, Verdict::Approve)).await?;

    let releasing = async {
        eventually("the call arrive", async || Ok(desk.sent() > 0)).await.map(|()| release.send_replace(true))
    };
    let (results, _) = tokio::try_join!(fifty(), releasing)?;
    assert_eq!(desk.sent(), 1);
    assert!(results.iter().all(|result| result["status"] == "ok" && result["data"] == results[0]["data"]));
    assert_eq!(results.iter().filter(|result| result["replayed"] == true).count(), 49);
    desk.finish().await
}

#[tokio::test]
async fn a_crash_at_any_step_neither_loses_the_approval_nor_repeats_the_call() -> TestResult {
    let service = Service::start_async(async |request| {
        if request.text().contains("Stalls") { std::future::pending().await } else { echo(&request) }
    });
    let mut desk = Desk::before(service.await?, "").await?;
    let [finished, cut_off, unspent] = ["Finished", "Stalls", "Unspent"].map(issue);
    for args in [&finished, &cut_off, &unspent] {
        desk.approved(args).await?;
    }
    let first = desk.create(&desk.ada, &finished).await?;
    let (ada, call) = (Client::clone(&desk.ada), desk.creating(&cut_off));
    let running = tokio::spawn(async move { ada.call(call).await });
    eventually("the call arrive", async || Ok(desk.sent() == 2)).await?;

    desk.workspace.server.kill().await?;
    assert!(running.await?.is_err());
    desk.workspace.server.launch().await?;

    let replayed = desk.create(&desk.ada, &finished).await?;
    assert!(replayed.replayed && replayed.data.unwrap().get() == first.data.unwrap().get());
    let lost = desk.create(&desk.ada, &cut_off).await?;
    assert_eq!((lost.status, lost.may_have_run, desk.sent()), (CallStatus::Error, true, 2));
    assert_eq!((desk.create(&desk.ada, &unspent).await?.status, desk.sent()), (CallStatus::Ok, 3));
    desk.finish().await
}

#[tokio::test]
async fn a_services_error_spends_the_approval_and_a_call_that_was_never_sent_does_not() -> TestResult {
    let mut desk = Desk::before(Service::start(|_| json_reply(500, &json!("broken"))).await?, "").await?;
    let (first, second) = (issue("First"), issue("Second"));
    desk.approved(&first).await?;
    assert_eq!(desk.create(&desk.ada, &first).await?.http_status, Some(500));
    let again = desk.create(&desk.ada, &first).await?;
    assert_eq!((again.http_status, again.replayed, desk.sent()), (Some(500), true, 1));
    assert!(again.detail.unwrap().contains("Its approval is spent"));

    // Without its flag, the server may not reach the service.
    let approval_id = desk.approved(&second).await?;
    desk.workspace.server.restart_with(|_| {}).await?;
    assert_eq!(desk.create(&desk.ada, &second).await?.status, CallStatus::Error);
    assert_eq!((desk.approval(approval_id).await?.status, desk.sent()), (ReviewStatus::Approved, 1));
    desk.workspace.server.restart_with(crate::connectors::allow_loopback).await?;
    assert_eq!((desk.create(&desk.ada, &second).await?.replayed, desk.sent()), (false, 2));
    desk.finish().await
}

#[tokio::test]
async fn an_answer_counts_for_fifteen_minutes_and_a_question_waits_for_a_day() -> TestResult {
    let desk = Desk::open("").await?;
    let [ran, unused, denied, ignored] = ["Ran", "Unused", "Denied", "Ignored"].map(issue);
    let (waiting, refused) = (desk.hold(&desk.ada, &ignored).await?, desk.hold(&desk.ada, &denied).await?);
    let late = desk.hold(&desk.ada, &ran).await?;
    desk.server.advance(60 * MINUTE)?;
    desk.ada.call(answer(late, Verdict::Approve)).await?;
    desk.ada.call(answer(refused, Verdict::Deny)).await?;
    let forgotten = desk.approved(&unused).await?;

    desk.server.advance(10 * MINUTE)?;
    assert_eq!(desk.create(&desk.ada, &ran).await?.status, CallStatus::Ok);
    desk.server.advance(5 * MINUTE)?;
    for (args, old) in [(&ran, late), (&unused, forgotten), (&denied, refused)] {
        assert_ne!(desk.hold(&desk.ada, args).await?, old);
    }
    assert_eq!((desk.approval(forgotten).await?.status, desk.sent()), (ReviewStatus::Expired, 1));
    assert_eq!(desk.hold(&desk.ada, &ignored).await?, waiting);

    desk.server.advance(DAY)?;
    let refusal = desk.ada.call(answer(waiting, Verdict::Approve)).await.unwrap_err();
    assert!(refusal.status == 409 && refusal.detail.contains("expired"), "{refusal}");
    assert_eq!(inbox(&desk.ada).await?, []);
    let settled =
        async || TestResult::Ok(desk.ada.call(ListReview { settled: Some(true), ..INBOX }).await?.items.len());
    assert_eq!(settled().await?, 7);
    desk.server.advance(30 * DAY)?;
    eventually("old approvals go", async || Ok(settled().await? == 0)).await?;
    desk.finish().await
}

#[tokio::test]
async fn a_change_of_policy_neither_runs_a_blocked_call_nor_runs_one_twice() -> TestResult {
    let desk = Desk::open("").await?;
    let (approved, waiting) = (issue("Approved"), issue("Waiting"));
    desk.approved(&approved).await?;
    let overtaken = desk.hold(&desk.ada, &waiting).await?;

    desk.declare_tracker(&desk.service, "policy: { rules: [{ match: 'tracker.*', action: block }] }").await?;
    assert!(desk.failed_call(CREATE, approved.clone()).await?.contains("policy_block"));
    desk.declare_tracker(&desk.service, SECOND_PERSON).await?;
    desk.hold(&desk.ada, &approved).await?;
    assert_eq!(desk.sent(), 0);

    desk.declare_tracker(&desk.service, crate::connectors::ALLOW_ALL).await?;
    desk.create(&desk.ada, &approved).await?;
    assert_eq!((desk.create(&desk.ada, &approved).await?.replayed, desk.sent()), (true, 1));
    assert_eq!((desk.create(&desk.ada, &waiting).await?.status, desk.sent()), (CallStatus::Ok, 2));
    assert_eq!(desk.approval(overtaken).await?.status, ReviewStatus::Expired);
    desk.finish().await
}
