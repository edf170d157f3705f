use beeuni_api::sessions::{InterruptSession, LAST_EVENT_ID};

use super::*;

async fn resume(world: &World, session_id: SessionId, id: &str) -> TestResult<Events<SessionEvent>> {
    let client = (*world.mira).clone().with_header(LAST_EVENT_ID, id.parse()?);
    Ok(client.call(FollowSession { session_id, after: Some("0".into()) }).await?)
}

fn lasting(events: &[Event<SessionEvent>]) -> Vec<&SessionEvent> {
    events.iter().map(|event| &event.data).filter(|event| !matches!(event, SessionEvent::TextDelta { .. })).collect()
}

#[tokio::test]
async fn a_stream_resumed_at_any_event_goes_on_with_nothing_lost_or_repeated() -> TestResult {
    let world = World::new().await?;
    let id = world.start("Count").await?;
    let mut live = world.follow(id, "0").await?;
    (0..17).for_each(|step| _ = world.model.calls("bash", json!({ "command": format!("echo step {step}") })));
    world.model.says("Done.");
    let live = until_idle(&mut live).await?;
    assert_eq!(lasting(&live).len(), 1 + 17 * 2 + 1);

    for (at, event) in live.iter().enumerate() {
        let rest = until_idle(&mut resume(&world, id, event.id.as_ref().unwrap()).await?).await?;
        assert_eq!(lasting(&rest), lasting(&live[at + 1..]));
    }
    world.finish().await
}

#[tokio::test]
async fn text_is_streamed_as_it_is_written_and_a_latecomer_gets_only_what_it_lacks() -> TestResult {
    let world = World::new().await?;
    let id = world.start("Speak").await?;
    let mut early = world.follow(id, "0").await?;
    world.model.then(Step::Stall(Reply::text("Héllo, and then silence")));
    let (streamed, last_id) = streamed_up_to(&mut early, "silence").await?;
    assert_eq!(streamed, "Héllo, and then silence");

    let mut late = world.mira.call(FollowSession { session_id: id, after: None }).await?;
    assert_eq!(streamed_up_to(&mut late, "silence").await?.0, streamed);
    let mut resumed = resume(&world, id, &last_id).await?;
    assert!(matches!(next(&mut resumed).await??.data, SessionEvent::State(_)));

    world.mira.call(InterruptSession { session_id: id }).await?;
    let rest = until_idle(&mut resumed).await?;
    assert!(matches!(&rest[0].data, SessionEvent::Message(message) if message.text == streamed));
    world.finish().await
}

#[tokio::test]
async fn text_from_before_a_crash_is_withdrawn_when_the_stream_resumes() -> TestResult {
    let mut world = World::new().await?;
    world.model.then(Step::Stall(Reply::text("First try"))).then(Step::Stall(Reply::text("Second try")));
    let id = world.start("Speak").await?;
    let (_, last_id) = streamed_up_to(&mut world.follow(id, "0").await?, "First try").await?;
    world.server.kill().await?;
    world.server.launch().await?;

    let mut resumed = resume(&world, id, &last_id).await?;
    assert_eq!(next(&mut resumed).await??.data, SessionEvent::TextReset);
    assert_eq!(streamed_up_to(&mut resumed, "try").await?.0, "Second try");
    world.finish().await
}

#[tokio::test]
async fn an_id_that_is_not_of_this_session_is_refused() -> TestResult {
    let world = World::new().await?;
    let session_id = world.open().await?;
    for id in ["1", "-1", "soon", "0.1", "0.1.x"] {
        assert_eq!(status(world.mira.call(FollowSession { session_id, after: Some(id.into()) }).await), 400, "{id}");
    }
    world.finish().await
}
