use beeuni_api::sessions::{InterruptSession, SendMessage};

use super::*;

fn costly_step(tokens: u64) -> Reply {
    Reply { input_tokens: Some(tokens), ..Reply::call("bash", json!({ "command": "true" })) }
}

#[tokio::test]
async fn a_turn_ends_at_its_limit_of_steps() -> TestResult {
    let world = World::with_flags(&["--max-turn-steps", "2"]).await?;
    world.model.answers(costly_step(1)).answers(costly_step(1));
    let id = world.start("Loop").await?;
    assert!(turn_error(&world.mira.settled(id).await?).contains("2 steps"));
    world.finish().await
}

#[tokio::test]
async fn a_family_shares_one_allowance_of_tokens_which_only_a_person_renews() -> TestResult {
    let world = World::with_flags(&["--max-unattended-tokens", "1000"]).await?;
    world.model.answers(costly_step(600)).says("Delegating.").answers(costly_step(600));
    let parent = world.start("Work").await?;
    assert_eq!(world.mira.settled(parent).await?.last_turn_error, None);
    let child = world.start_child(parent, json!({ "prompt": "Help" })).await??.session_id;
    let capped = world.mira.settled(child).await?;
    assert!(turn_error(&capped).contains("--max-unattended-tokens"), "{capped:?}");
    assert!(capped.messages[1].tool_calls[0].output.is_some());

    world.call_as(parent, &format!("/v1/sessions/{parent}/messages"), json!({ "text": "Go on" })).await?;
    assert!(turn_error(&world.mira.settled(parent).await?).contains("--max-unattended-tokens"));

    world.model.says("Going on.");
    world.mira.say(child, "Go on").await?;
    assert_eq!(world.mira.settled(child).await?.last_turn_error, None);
    world.finish().await
}

#[tokio::test]
async fn children_are_limited_in_number_and_depth() -> TestResult {
    let world = World::with_flags(&["--max-child-sessions", "3", "--max-session-depth", "2"]).await?;
    let root = world.open().await?;
    let child = world.start_child(root, json!({})).await??.session_id;
    let grandchild = world.start_child(child, json!({})).await??.session_id;
    assert!(world.start_child(grandchild, json!({})).await?.unwrap_err().detail.contains("--max-session-depth"));

    let racing = [root, child, root, child].map(|parent| world.start_child(parent, json!({})));
    let refusals: Vec<_> =
        futures_util::future::try_join_all(racing).await?.into_iter().filter_map(Result::err).collect();
    assert!(refusals.len() == 3 && refusals[0].detail.contains("--max-child-sessions"), "{refusals:?}");

    world.model.says("Thanks.");
    world.mira.say(root, "Carry on").await?;
    world.start_child(root, json!({})).await??;
    world.mira.settled(root).await?;
    world.finish().await
}

#[tokio::test]
async fn a_full_queue_and_an_oversized_message_are_refused() -> TestResult {
    let world = World::with_flags(&["--max-queued-messages", "1", "--max-message-bytes", "5"]).await?;
    let session_id = world.start("one").await?;
    let send = |text: &str| world.mira.call(SendMessage { session_id, text: text.into() });
    assert_eq!(status(send("sixsix").await), 413);
    send("two").await?;
    assert_eq!(send("three").await.unwrap_err().code, "cap_reached");

    world.model.says("1").says("2");
    assert_eq!(texts(&world.mira.settled(session_id).await?), ["one", "1", "two", "2"]);
    world.finish().await
}

#[tokio::test]
async fn turns_beyond_the_servers_limit_wait_and_can_be_called_off() -> TestResult {
    let world = World::with_flags(&["--max-running-turns", "1"]).await?;
    world.start("first").await?;
    world.model.request(0).await?;
    let (second, third) = (world.start("second").await?, world.start("third").await?);
    assert_eq!(world.get(third).await?.turn, TurnState::Queued);
    assert_eq!(world.mira.call(InterruptSession { session_id: second }).await?.turn, TurnState::Idle);

    world.model.says("1").says("3");
    assert_eq!(texts(&world.mira.settled(third).await?), ["third", "3"]);
    world.finish().await
}
