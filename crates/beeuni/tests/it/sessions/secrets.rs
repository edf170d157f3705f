use beeuni_api::sessions::StartSession;

use super::*;

const VALUE: &str = "npm_9fK2xQ7vLw0ZpR4tY8uB1cD6eG3hJ5mN";
const LABEL: &str = "[secret:NPM_TOKEN]";

#[tokio::test]
async fn a_secret_is_masked_in_titles_messages_tool_calls_and_errors_and_from_the_model() -> TestResult {
    let world = World::new().await?;
    world.set_secret("NPM_TOKEN", VALUE).await?;
    world.model.calls("bash", json!({ "command": format!("echo $NPM_TOKEN # {VALUE}") }));
    world.model.fails(401, &format!("Bad key {VALUE}"));
    // The title's cut falls inside the value.
    let id = world.start(&format!("{} {VALUE}", "x".repeat(60))).await?;
    let transcript = world.mira.settled(id).await?;
    let named = StartSession { name: Some(VALUE.parse()?), prompt: None, ..new_session(&world.project, "") };
    assert_eq!(world.mira.call(named).await?.title, LABEL);

    assert!(turn_error(&transcript).contains(LABEL));
    assert!(transcript.messages[1].tool_calls[0].output.as_ref().unwrap().contains(LABEL));
    let all = json!([transcript, world.get(id).await?, world.model.request(1).await?.body]).to_string();
    assert!(!all.contains(&VALUE[..8]), "{all}");
    world.finish().await
}

#[tokio::test]
async fn a_secret_split_across_deltas_is_masked_in_the_live_stream() -> TestResult {
    let world = World::new().await?;
    world.set_secret("NPM_TOKEN", VALUE).await?;
    let id = world.start("Speak").await?;
    let mut events = world.follow(id, "0").await?;
    world.model.then(Step::Stall(Reply::text(&format!("Not npm_9f but {VALUE}, you see."))));
    assert_eq!(streamed_up_to(&mut events, "see.").await?.0, format!("Not npm_9f but {LABEL}, you see."));
    world.finish().await
}
