use super::*;

#[tokio::test]
async fn after_kill_9_in_mid_turn_nothing_is_lost_nothing_runs_twice_and_the_session_goes_on() -> TestResult {
    let mut world = World::new().await?;
    let id = world.start_stuck_in_a_command().await?;
    let token = world.mira.run(id, "echo $BEEUNI_TOKEN").await?.stdout;
    world.mira.say(id, "And then this").await?;
    world.server.kill().await?;

    world.model.says("It was cut off.").says("That too.");
    world.server.launch().await?;
    let transcript = world.mira.settled(id).await?;
    assert_eq!(texts(&transcript), ["Work", "", "It was cut off.", "And then this", "That too."]);
    assert!(world.model.request(1).await?.last().contains("cut off"));
    assert!(transcript.messages[1].tool_calls[0].is_error);
    assert_eq!(world.mira.run(id, "cat runs; echo $BEEUNI_TOKEN").await?.stdout, format!("ran\n{token}"));
    world.finish().await
}

#[tokio::test]
async fn a_turn_that_the_server_keeps_dying_in_is_given_up_and_the_session_still_works() -> TestResult {
    let mut world = World::new().await?;
    let id = world.start("Poison").await?;
    for attempt in 0..3 {
        world.model.then(Step::Stall(Reply::text("Hm"))).request(attempt).await?;
        world.server.kill().await?;
        world.server.launch().await?;
    }
    assert!(turn_error(&world.mira.settled(id).await?).contains("3 times"));

    world.model.says("Fine.");
    world.mira.say(id, "Something else").await?;
    assert_eq!(texts(&world.mira.settled(id).await?).last(), Some(&"Fine."));
    world.finish().await
}

#[tokio::test]
async fn a_turn_outlasts_any_number_of_orderly_restarts() -> TestResult {
    let mut world = World::new().await?;
    let id = world.start("Persist").await?;
    for attempt in 0..4 {
        world.model.then(Step::Stall(Reply::text("Hm"))).request(attempt).await?;
        world.server.stop().await?;
        world.server.launch().await?;
    }
    world.model.says("Done.");
    assert_eq!(texts(&world.mira.settled(id).await?), ["Persist", "Done."]);
    world.finish().await
}

#[tokio::test]
async fn a_dead_servers_turn_is_taken_over_once_its_lease_runs_out() -> TestResult {
    let mut world = World::new().await?;
    let id = world.start("Carry on").await?;
    world.model.then(Step::Stall(Reply::text("Hm"))).says("Done.").request(0).await?;
    world.server.kill().await?;
    std::fs::remove_file(world.server.path("data/server-id"))?;
    world.server.launch().await?;

    world.server.advance(Duration::from_secs(61))?;
    assert_eq!(texts(&world.mira.settled(id).await?), ["Carry on", "Done."]);
    world.finish().await
}

#[tokio::test]
async fn a_jump_of_the_clock_does_not_run_a_live_turn_twice() -> TestResult {
    let world = World::new().await?;
    let slow = world.start("Slow").await?;
    world.model.request(0).await?;
    world.server.advance(Duration::from_secs(3600))?;
    let quick = world.start("Quick").await?;
    assert_eq!(world.model.request(1).await?.told, ["Quick"]);

    world.model.says("One.").says("Two.");
    assert_eq!(texts(&world.mira.settled(slow).await?), ["Slow", "One."]);
    world.mira.settled(quick).await?;
    world.finish().await
}
