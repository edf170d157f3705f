use std::time::{Duration, Instant};

use beeuni_api::{
    providers::{AddProvider, TestProvider},
    sessions::{FollowSession, InterruptSession, Role, SessionEvent},
};
use futures_util::StreamExt;
use serde_json::json;

use super::Rig;
use crate::support::*;

const UNTIL_STARTED: &str = "until test -s pid; do sleep 0.05; done";

#[tokio::test]
async fn a_busy_provider_or_a_broken_stream_is_tried_again() -> TestResult {
    let (rig, model) = Rig::start(Wire::Anthropic, &[]).await?;
    model.then(Step::Fail { status: 429, message: "Slow down".into(), retry_after: Some(2) }).fails(529, "Overloaded");
    model.then(Step::BreakOff(Reply::text("Half").and_call("bash", json!({ "command": "touch ran" })))).says("Whole.");
    let started = Instant::now();
    rig.send("Go").await?;
    model.request(1).await?;
    assert!(started.elapsed() >= Duration::from_secs(2), "Retry-After was not honoured");

    let texts: Vec<_> = rig.settled().await?.messages.into_iter().map(|message| message.text).collect();
    let [_, busy, overloaded, _broken, answer] = &texts[..] else { panic!("{texts:?}") };
    assert!(busy.contains("HTTP 429: Slow down") && overloaded.ends_with("The agent is trying again."), "{texts:?}");
    assert_eq!((&**answer, model.request(3).await?.told), ("Whole.", vec!["Go".to_owned()]));
    rig.run("test ! -e ran").await?;
    rig.finish(model).await
}

#[tokio::test]
async fn a_provider_that_keeps_failing_ends_the_turn_and_not_the_session() -> TestResult {
    let (rig, model) = Rig::start(Wire::Responses, &[]).await?;
    (0..8).for_each(|_| _ = model.fails(503, "Down for now"));
    assert!(rig.failed_turn("Go").await?.contains("HTTP 503: Down for now. If this lasts"));
    model.fails(429, "insufficient_quota");
    assert!(rig.failed_turn("Pay").await?.contains("Add credit"));
    model.fails(401, "Bad key");
    assert!(rig.failed_turn("Again").await?.contains("`beeuni providers set scripted --key-stdin`"));
    model.says("Back.");
    assert_eq!(rig.turn("Once more").await?, "Back.");
    rig.finish(model).await
}

#[tokio::test]
async fn a_provider_that_is_not_running_is_named_at_once_and_soon_fails_the_turn() -> TestResult {
    let (rig, model) = (Rig::without_model(&[]).await?, ScriptedModel::start(Wire::Compatible).await?);
    // It holds a port, and does not listen.
    let closed = tokio::net::TcpSocket::new_v4()?;
    closed.bind("127.0.0.1:0".parse()?)?;
    let address = closed.local_addr()?;
    rig.mira.call(AddProvider { base_url: Some(format!("http://{address}/v1")), ..model.provider(&rig.mira) }).await?;
    let cause = format!("Cannot reach {address}: Connection refused");

    let test = TestProvider { account_id: rig.mira.account_id, name: "scripted".parse()?, model: None };
    let tested = rig.mira.call(test).await.unwrap_err().detail;
    assert!(tested.contains(&cause) && tested.contains("is running") && !tested.contains("providers test"), "{tested}");
    assert!(rig.failed_turn("Go").await?.contains(&cause));
    let messages = rig.settled().await?.messages;
    let [_, note, _failure] = &messages[..] else { panic!("{messages:?}") };
    assert!(note.text.contains(&cause) && note.text.ends_with("The agent is trying again."), "{note:?}");
    rig.finish(model).await
}

#[tokio::test]
async fn a_model_is_told_what_was_wrong_with_its_reply() -> TestResult {
    for wire in [Wire::Anthropic, Wire::Responses, Wire::Compatible] {
        let (rig, model) = Rig::start(wire, &[]).await?;
        let mut garbled = Reply::call("web search", json!({})).and_call("bash", json!({ "cmd": "ls" }));
        garbled.calls.push(("bash".into(), "{\"command\": ls}".into()));
        model.answers(garbled);
        model.answers(Reply { is_truncated: true, ..Reply::call("write", json!({ "path": "cut", "content": "ha" })) });
        model.answers(Reply { is_truncated: true, ..Reply::text("So the") }).says("").says("Done.");
        assert_eq!(rig.turn("Go").await?, "Done.");

        let told = model.request(4).await?.told.join("\n");
        for cause in [
            "There is no tool \"web search\". The tools are: bash, ",
            "unknown field `cmd`, expected one of `command`",
            "the arguments are not a JSON object",
            "Not run: your reply reached the limit on output",
            "Go on from where it stopped",
            "That reply was empty",
        ] {
            assert!(told.contains(cause), "{wire:?} lacks {cause}: {told}");
        }
        rig.run("test ! -e cut").await?;
        model.says("").says(" ").says("").says("");
        assert!(rig.failed_turn("More").await?.contains("4 answers in a row that were empty or cut off"));
        rig.finish(model).await?;
    }
    Ok(())
}

#[tokio::test]
async fn an_interrupt_ends_the_command_and_answers_every_call() -> TestResult {
    let (rig, model) = Rig::start(Wire::Anthropic, &[]).await?;
    let endless = Reply::call("bash", json!({ "command": "echo begun; echo $$ > pid; exec sleep 1000" }));
    model.answers(endless.and_call("bash", json!({ "command": "touch later" }))).says("Stopped.");
    rig.send("Go").await?;
    rig.run(UNTIL_STARTED).await?;
    rig.mira.call(InterruptSession { session_id: rig.session_id }).await?;
    rig.settled().await?;
    rig.run("! kill -0 $(cat pid) && test ! -e later").await?;

    assert_eq!(rig.turn("Never mind").await?, "Stopped.");
    let told = model.request(1).await?.told;
    assert!(told[1].starts_with("begun\n") && told[1].contains("The person interrupted"), "{told:?}");
    assert_eq!(told[2..], ["Not run: the person interrupted the turn.", "Never mind"]);
    rig.finish(model).await
}

#[tokio::test]
async fn words_stream_as_they_come_and_an_interrupt_keeps_them() -> TestResult {
    let (rig, model) = Rig::start(Wire::Google, &[]).await?;
    let mut events = rig.mira.call(FollowSession { session_id: rig.session_id, after: Some("0".into()) }).await?.0;
    model.then(Step::Stall(Reply::text("First I will rewrite"))).says("As you wish.");
    rig.send("Go").await?;
    let mut streamed = String::new();
    while streamed != "First I will rewrite" {
        if let SessionEvent::TextDelta { text } = events.next().await.unwrap()?.data {
            streamed += &text;
        }
    }
    rig.mira.call(InterruptSession { session_id: rig.session_id }).await?;
    let messages = rig.settled().await?.messages;
    assert!(messages.iter().any(|message| message.role == Role::Assistant && message.text == streamed));

    rig.turn("Do not").await?;
    assert_eq!(model.request(1).await?.last(), "[The person interrupted that reply.]\n\nDo not");
    drop(events);
    rig.finish(model).await
}

#[tokio::test]
async fn a_call_that_a_crash_cut_off_is_reported_and_not_run_again() -> TestResult {
    let (mut rig, model) = Rig::start(Wire::Anthropic, &[]).await?;
    let charging = Reply::call("bash", json!({ "command": "echo charged >> ledger; echo $$ > pid; sleep 1000" }));
    model.answers(charging.and_call("bash", json!({ "command": "echo again >> ledger" }))).says("I will check.");
    rig.send("Charge the card").await?;
    rig.run(UNTIL_STARTED).await?;
    rig.server.kill().await?;
    rig.server.launch().await?;

    let told = model.request(1).await?.told;
    assert!(told[1].starts_with("This call was cut off") && told[2].starts_with("Not run"), "{told:?}");
    assert_eq!(rig.settled().await?.last_turn_error, None);
    assert_eq!(rig.run("cat ledger").await?, "charged\n");
    rig.finish(model).await
}
