use beeuni_api::{secrets::UnsetSecret, sessions::StartSession};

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

#[tokio::test]
async fn the_sessions_token_and_the_last_200_old_values_are_masked() -> TestResult {
    let world = World::new().await?;
    let project_id = world.project.project_id;
    world.set_secret("KEY", "forgotten").await?;
    world.set_secret("KEY", "replaced").await?;
    // 198 are replaced. Setting the same values again pushes none out.
    for round in ["first", "second", "second"] {
        let secrets = (0..198).map(|at| (format!("N{at}").parse().unwrap(), format!("{round}-{at:03}").into()));
        world.mira.call(SetSecrets { project_id, secrets: secrets.collect() }).await?;
    }
    world.set_secret("KEY", "removed").await?;
    world.mira.call(UnsetSecret { project_id, name: "KEY".parse()? }).await?;
    let command = "echo forgotten replaced removed first-007 $N7 $BEEUNI_TOKEN";
    world.model.calls("bash", json!({ "command": command })).says("Done.");
    let transcript = world.mira.settled(world.start("Go").await?).await?;

    assert_eq!(
        transcript.messages[1].tool_calls[0].output.as_deref().unwrap(),
        "forgotten [secret:KEY:old] [secret:KEY:old] [secret:N7:old] [secret:N7] [secret:BEEUNI_TOKEN]\n[exit code 0]"
    );
    world.finish().await
}
