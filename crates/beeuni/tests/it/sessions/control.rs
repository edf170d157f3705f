use beeuni_api::sessions::{InterruptSession, SessionStatus, StopSession, WakeSession};

use super::*;

const SLEEPERS: &str = "cat /proc/[0-9]*/comm | grep -cx sleep";

#[tokio::test]
async fn an_interrupt_ends_the_command_and_the_queue_goes_on() -> TestResult {
    let world = World::new().await?;
    let session_id = world.start_stuck_in_a_command().await?;
    world.mira.say(session_id, "Do this instead").await?;
    world.model.says("Done.");
    world.mira.call(InterruptSession { session_id }).await?;

    let transcript = world.mira.settled(session_id).await?;
    assert_eq!(texts(&transcript), ["Work", "", "The turn was interrupted.", "Do this instead", "Done."]);
    assert!(transcript.messages[1].tool_calls[0].output.is_some());
    assert_eq!(world.mira.run(session_id, SLEEPERS).await?.stdout, "0\n");

    world.mira.call(InterruptSession { session_id }).await?;
    assert_eq!(world.mira.settled(session_id).await?, transcript);
    world.finish().await
}

#[tokio::test]
async fn a_stopped_session_keeps_its_disk_and_its_queue_until_it_is_started() -> TestResult {
    let mut world = World::new().await?;
    let session_id = world.start_stuck_in_a_command().await?;
    world.mira.say(session_id, "Later").await?;
    let stopped = world.mira.call(StopSession { session_id }).await?;
    assert_eq!((stopped.status, stopped.turn), (SessionStatus::Stopped, TurnState::Idle));

    world.server.stop().await?;
    world.server.launch().await?;
    let transcript = world.mira.settled(session_id).await?;
    assert_eq!((transcript.status, transcript.queued.len()), (SessionStatus::Stopped, 1));

    world.model.says("Now.");
    assert_eq!(world.mira.call(WakeSession { session_id }).await?.status, SessionStatus::Running);
    assert!(texts(&world.mira.settled(session_id).await?).ends_with(&["Later", "Now."]));
    assert_eq!(world.mira.run(session_id, "cat runs").await?.stdout, "ran\n");
    world.finish().await
}

#[tokio::test]
async fn a_message_starts_a_stopped_session() -> TestResult {
    let world = World::new().await?;
    let session_id = world.open().await?;
    assert_eq!(world.mira.call(StopSession { session_id }).await?.status, SessionStatus::Stopped);
    world.model.says("Awake.");
    world.mira.say(session_id, "Hello").await?;

    let transcript = world.mira.settled(session_id).await?;
    assert_eq!((transcript.status, texts(&transcript)), (SessionStatus::Running, vec!["Hello", "Awake."]));
    assert_eq!(world.get(session_id).await?.title, "Hello");
    world.finish().await
}

#[tokio::test]
async fn a_turn_that_waits_for_its_model_keeps_its_sandbox_awake() -> TestResult {
    let world = World::with_flags(&["--sandbox-idle-seconds", "1"]).await?;
    let session_id = world.start("Think").await?;
    world.model.then(Step::Stall(Reply::default())).request(0).await?;
    leave_running(&world.mira, session_id, "sleep 600; exit").await?;

    // Two other sandboxes, one after the other, measure out more than the idle time.
    for _ in 0..2 {
        let other = world.open().await?;
        eventually("its stop", async || Ok(world.get(other).await?.status == SessionStatus::Stopped)).await?;
    }
    assert!(is_left_running(session_id));

    world.mira.call(InterruptSession { session_id }).await?;
    eventually("the stop", async || Ok(!is_left_running(session_id))).await?;
    world.finish().await
}
