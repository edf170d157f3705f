//! Sessions that use connectors, and wait for approvals.

use beeuni_api::{
    SessionId,
    sessions::{DeleteSession, Role, StartSession, StopSession, TurnState, WaitKind},
};

use super::*;
use crate::connectors::ALLOW_ALL;

async fn with_model(more: &str) -> TestResult<(Desk, ScriptedModel)> {
    let desk = Desk::open(more).await?;
    let model = ScriptedModel::of(&desk.ada).await?;
    Ok((desk, model))
}

fn creating(title: &str) -> Reply {
    Reply::call("call_connector", json!({ "tool": CREATE, "args": issue(title).to_string(), "reason": "They asked." }))
}

fn in_bash(title: &str) -> String {
    format!("beeuni connectors call {CREATE} '{}' --json", issue(title))
}

impl Desk {
    /// The approvals that a session waits for, once its turn has ended.
    async fn awaited(&self, session_id: SessionId) -> TestResult<Vec<ApprovalId>> {
        let waiting = self.ada.settled(session_id).await?.waiting_for;
        Ok(waiting.iter().filter(|it| it.kind == WaitKind::Approval).filter_map(|it| it.approval_id).collect())
    }

    async fn start(&self) -> TestResult<SessionId> {
        Ok(self.ada.start_session(&self.project, "File the crash").await?.session_id)
    }
}

#[tokio::test]
async fn the_agent_finds_describes_attaches_and_calls() -> TestResult {
    let (desk, model) = with_model(ALLOW_ALL).await?;
    model.calls("search_connector_actions", json!({ "query": "create an issue", "connector": "" }));
    model.calls("describe_connector_action", json!({ "tool": CREATE }));
    model.calls("bash", json!({ "command": "mkdir out && printf hello > out/log.txt" }));
    model.calls("upload_connector_attachment", json!({ "connector": "tracker", "path": "out/log.txt" }));
    let session_id = desk.start().await?;

    assert!(model.request(0).await?.system.contains("You may use: tracker."));
    assert!(model.request(1).await?.last().starts_with(&format!(r#"[{{"tool":"{CREATE}""#)));
    assert!(model.request(2).await?.last().contains("input_schema"));
    let uploaded: Value = serde_json::from_str(model.request(4).await?.last())?;
    model.calls("call_connector", json!({ "tool": CREATE, "args": "{title:" }));
    model.calls(
        "call_connector",
        json!({ "tool": CREATE, "args": { "body": { "title": "Crash", "file": uploaded["ref"] } } }),
    );
    model.says("Filed.");

    assert_eq!(desk.ada.settled(session_id).await?.last_turn_error, None);
    assert!(model.request(5).await?.last().contains("not a JSON object"));
    assert_eq!(uploaded["filename"], "log.txt");
    assert_eq!(desk.service.last().text(), r#"{"title":"Crash","file":"aGVsbG8="}"#);
    model.finish()?;
    desk.finish().await
}

#[tokio::test]
async fn a_waiting_session_goes_on_by_itself_after_either_answer_and_across_a_crash() -> TestResult {
    let (mut desk, model) = with_model("").await?;
    model.answers(Reply { calls: [creating("One").calls, creating("Two").calls].concat(), ..Reply::default() });
    let session_id = desk.start().await?;
    let [one, two] = desk.awaited(session_id).await?[..] else { panic!("it does not wait for two approvals") };
    let read = desk.mcp.call("read_session", json!({ "session_id": session_id })).await?;
    assert_eq!(read["waiting_for"][0]["url"], desk.approval(one).await?.url);

    desk.workspace.server.kill().await?;
    desk.workspace.server.launch().await?;
    model.answers(creating("One")).says("One is filed.");
    desk.ada.call(answer(one, Verdict::Approve)).await?;
    // One read, which must not slip in between the answer and the turn that it starts.
    let read =
        desk.mcp.call("read_session", json!({ "session_id": session_id, "wait_seconds": 45, "limit": 1 })).await?;
    assert!(read["turn"] != "idle" || read["messages"][0]["text"] == "One is filed.", "{read}");
    assert_eq!((desk.awaited(session_id).await?, desk.sent()), (vec![two], 1));
    assert!(
        model.request(1).await?.last().contains(&format!("ada@example.com approved the call of `{CREATE}` ({one})"))
    );

    model.says("Two was denied.");
    desk.ada.call(StopSession { session_id }).await?;
    desk.ada.call(AnswerApproval { note: Some("A duplicate.".into()), ..answer(two, Verdict::Deny) }).await?;
    let transcript = desk.ada.settled(session_id).await?;
    let [.., notice, last] = &transcript.messages[..] else { unreachable!() };
    assert!(notice.role == Role::System && notice.text.contains("denied") && notice.text.ends_with("A duplicate."));
    assert_eq!((&*last.text, transcript.waiting_for.len(), desk.sent()), ("Two was denied.", 0, 1));
    model.finish()?;
    desk.finish().await
}

#[tokio::test]
async fn an_answer_in_mid_turn_is_told_after_it_unless_the_session_has_seen_it_for_itself() -> TestResult {
    let (desk, model) = with_model("").await?;
    model.calls("bash", json!({ "command": format!("{}; {}", in_bash("Seen"), in_bash("Unseen")) }));
    let session_id = desk.start().await?;
    model.request(1).await?;
    let [unseen, seen] = inbox(&desk.ada).await?[..] else { panic!("there are not two approvals") };
    assert_eq!(desk.ada.call(transcript_of(session_id)).await?.waiting_for.len(), 2);
    for approval_id in [seen, unseen] {
        desk.ada.call(answer(approval_id, Verdict::Approve)).await?;
    }

    model.calls("bash", json!({ "command": in_bash("Seen") })).says("One is left.");
    model.calls("bash", json!({ "command": in_bash("Unseen") })).says("Both are filed.");
    assert_eq!((desk.awaited(session_id).await?, desk.sent()), (vec![], 2));
    let told = model.request(3).await?;
    assert!(told.last().contains(unseen.as_str()) && !told.last().contains(seen.as_str()), "{}", told.last());
    model.finish()?;
    desk.finish().await
}

#[tokio::test]
async fn no_turn_starts_for_a_driven_sandbox_a_deleted_session_or_an_approval_that_expired() -> TestResult {
    let (desk, model) = with_model("").await?;
    let driven = desk.ada.open_sandbox(&desk.project).await?.session_id;
    desk.ada.run(driven, &in_bash("Driven")).await?;
    desk.ada.call(answer(desk.awaited(driven).await?[0], Verdict::Approve)).await?;
    assert_eq!(desk.ada.settled(driven).await?.messages, []);
    assert_eq!((desk.ada.run(driven, &in_bash("Driven")).await?.exit_code, desk.sent()), (Some(0), 1));

    model.answers(creating("Deleted")).answers(creating("Ignored"));
    let deleted = desk.start().await?;
    let orphan = desk.awaited(deleted).await?[0];
    desk.ada.call(DeleteSession { session_id: deleted }).await?;
    desk.ada.call(answer(orphan, Verdict::Approve)).await?;

    let ignored = desk.start().await?;
    assert_eq!(desk.awaited(ignored).await?.len(), 1);
    desk.server.advance(DAY)?;
    eventually("the wait end", async || Ok(desk.awaited(ignored).await?.is_empty())).await?;
    assert_eq!(desk.ada.call(transcript_of(ignored)).await?.turn, TurnState::Idle);
    model.finish()?;
    desk.finish().await
}

#[tokio::test]
async fn an_agent_without_connectors_pays_nothing_for_them_and_no_child_of_it_gets_them() -> TestResult {
    let agents = "default_agent: open\nagents: { open: {}, closed: { connectors: none } }";
    let (desk, model) = with_model(&format!("{agents}\n{ALLOW_ALL}")).await?;
    let spawn = "beeuni sessions exec $(beeuni sessions new --agent open) --";
    model.calls("call_connector", json!({ "tool": CREATE, "args": issue("Own") }));
    model.calls("bash", json!({ "command": format!("{spawn} {}", in_bash("Child")) })).says("I may not.");
    let start = StartSession { agent: Some("closed".into()), ..new_session(&desk.project, "File the crash") };
    desk.ada.settled(desk.ada.call(start).await?.session_id).await?;

    let first = model.request(0).await?;
    assert!(!first.system.contains("# Connectors") && first.tools.iter().all(|tool| !tool.contains("connector")));
    for number in [1, 2] {
        let told = model.request(number).await?;
        assert!(told.last().contains("agent_not_allowed"), "{}", told.last());
    }
    assert_eq!(desk.sent(), 0);
    model.finish()?;
    desk.finish().await
}
