use beeuni_api::sessions::ReadTranscript;

use super::*;

#[tokio::test]
async fn tool_calls_come_with_their_outputs_shortened_on_request() -> TestResult {
    let world = World::new().await?;
    let two_calls = Reply::call("bash", json!({ "command": "printf 'é%.0s' {1..500}; echo end" }))
        .and_call("read", json!({ "path": "absent.txt" }));
    world.model.answers(two_calls).says("Done.");
    let id = world.start("Look").await?;

    let calls = world.mira.settled(id).await?.messages.remove(1).tool_calls;
    assert!(calls[0].output.as_ref().unwrap().contains(&format!("{}end", "é".repeat(500))));
    assert_eq!((&*calls[1].name, &calls[1].input, calls[1].is_error), ("read", &json!({ "path": "absent.txt" }), true));

    let short = world.mira.call(ReadTranscript { max_tool_bytes: Some(101), ..transcript_of(id) }).await?;
    let output = short.messages[1].tool_calls[0].output.as_ref().unwrap();
    assert!(output.len() < 140 && output.contains("bytes left out") && output.contains("éend"), "{output}");
    world.finish().await
}

#[tokio::test]
async fn paging_back_gives_every_message_once_and_counts_the_rest() -> TestResult {
    let world = World::new().await?;
    (0..20).for_each(|step| _ = world.model.calls("bash", json!({ "command": format!("echo step {step}") })));
    world.model.says("Done.");
    let id = world.start("Count").await?;
    let whole = world.mira.settled(id).await?;
    assert_eq!((whole.messages.len(), whole.omitted_older), (22, 0));

    let mut before = None;
    for (omitted, end) in [(12, 22), (2, 12), (0, 2)] {
        let page = world.mira.call(ReadTranscript { limit: None, before, ..transcript_of(id) }).await?;
        assert_eq!((page.omitted_older as usize, &page.messages[..]), (omitted, &whole.messages[omitted..end]));
        before = Some(page.messages[0].message_id);
    }
    world.finish().await
}

#[tokio::test]
async fn a_page_of_huge_messages_holds_fewer_of_them() -> TestResult {
    let server = TestServer::start().await?;
    let mira = server.sign_up("mira").await?;
    let id = mira.open_sandbox(&mira.create_project("Atlas").await?).await?.session_id;
    for _ in 0..10 {
        mira.say(id, &"x".repeat(250_000)).await?;
    }
    // With no model, each is followed by a note.
    let page = mira.settled(id).await?;
    assert_eq!((page.messages.len(), page.omitted_older), (15, 5));
    server.finish().await
}

#[tokio::test]
async fn a_wait_that_runs_out_returns_the_turn_as_it_stands() -> TestResult {
    let world = World::new().await?;
    let id = world.start_stuck_in_a_command().await?;
    let waited = world.mira.call(ReadTranscript { wait_seconds: Some(1), ..transcript_of(id) }).await?;
    assert_eq!((waited.turn, &waited.messages[1].tool_calls[0].output), (TurnState::Running, &None));
    world.finish().await
}

#[tokio::test]
async fn after_a_compaction_the_model_is_sent_nothing_older_and_people_still_read_it_all() -> TestResult {
    let world = World::new().await?;
    world.model.answers(Reply { input_tokens: Some(990_000), ..Reply::text("Noted.") });
    world.model.says("They like teal.").says("Go on.").says("Teal.");
    let id = world.start("An early remark").await?;
    world.mira.say(id, "More").await?;
    world.mira.say(id, "Which colour?").await?;

    let transcript = world.mira.settled(id).await?;
    assert_eq!(texts_by(Role::User, &transcript), ["An early remark", "More", "Which colour?"]);
    assert!(texts_by(Role::System, &transcript)[0].contains("They like teal."));
    let told = world.model.request(3).await?.told;
    assert!(told.len() == 2 && told[0].contains("They like teal."), "{told:?}");
    world.finish().await
}
