use beeuni_api::sessions::{DeleteSession, ForkSession, InterruptSession, StartSession, StopSession};

use super::*;
use crate::cli::shell::Shell;

#[tokio::test]
async fn a_fork_in_mid_turn_has_the_conversation_and_none_of_the_queue_and_goes_its_own_way() -> TestResult {
    let world = World::new().await?;
    let original = world.start_stuck_in_a_command().await?;
    world.mira.say(original, "Queued").await?;
    let shell = Shell::of(&world.server, &world.mira)?;
    let fork: Session = serde_json::from_str(&shell.output(&format!("beeuni sessions fork {original} --json")).await?)?;
    assert_eq!((&*fork.title, fork.turn, fork.parent_id), ("Work (fork)", TurnState::Idle, None));

    let transcript = world.mira.settled(fork.session_id).await?;
    assert_eq!((texts(&transcript), transcript.queued.len()), (vec!["Work", ""], 0));
    assert!(transcript.messages[1].tool_calls[0].output.as_ref().unwrap().contains("cut off"));
    assert_eq!(world.get(original).await?.turn, TurnState::Running);
    let token =
        async |session_id| world.mira.run(session_id, "cat runs; echo $BEEUNI_TOKEN").await.map(|job| job.stdout);
    let (its_own, the_originals) = (token(fork.session_id).await?, token(original).await?);
    assert!(its_own.starts_with("ran\nbeeuni_ses_") && its_own != the_originals);

    world.model.says("The queue goes on.");
    world.mira.call(InterruptSession { session_id: original }).await?;
    world.mira.settled(original).await?;
    world.mira.call(DeleteSession { session_id: original }).await?;
    world.model.says("Forked.");
    world.mira.say(fork.session_id, "Go on").await?;
    assert_eq!(texts(&world.mira.settled(fork.session_id).await?), ["Work", "", "Go on", "Forked."]);
    world.finish().await
}

#[tokio::test]
async fn a_fork_keeps_its_originals_limits_and_a_sessions_own_counts_as_its_child() -> TestResult {
    let world = World::with_flags(&["--max-child-sessions", "2"]).await?;
    let agents = "version: 1\ndefault_agent: open\nagents:\n  open: { secrets: all }\n  shut: { secrets: none }\n";
    world.mira.push_files(&world.project, &[("beeuni.yaml", agents)]).await?;
    world.set_secret("DEPLOY_KEY", "2").await?;
    let shut = StartSession { agent: Some("shut".into()), prompt: None, ..new_session(&world.project, "") };
    let parent = world.mira.call(shut).await?.session_id;
    let child = world.start_child(parent, json!({ "agent": "open" })).await??.session_id;

    let by_person = world.mira.call(ForkSession { session_id: child, name: Some("Second try".parse()?) }).await?;
    let path = format!("/v1/sessions/{child}/fork");
    let by_parent: Session = serde_json::from_value(world.call_as(parent, &path, json!({})).await?)?;
    assert_eq!((&*by_person.title, by_person.parent_id, by_parent.parent_id), ("Second try", None, Some(parent)));
    for fork in [by_person, by_parent] {
        assert_eq!(
            (&*fork.agent, &*world.mira.run(fork.session_id, "echo [$DEPLOY_KEY]").await?.stdout),
            ("open", "[]\n")
        );
    }
    assert_eq!(world.call_as(parent, &path, json!({})).await?["code"], "cap_reached");
    world.finish().await
}

#[tokio::test]
async fn a_fork_of_a_session_that_never_started_checks_out_the_same_commit() -> TestResult {
    let world = World::with_flags(&["--max-sandboxes", "1"]).await?;
    let running = world.open().await?;
    world.mira.run(running, "true").await?;
    let never_started = world.mira.open_sandbox(&world.project).await?;
    assert!(world.mira.run(never_started.session_id, "true").await.is_err());
    world.mira.call(StopSession { session_id: running }).await?;
    world.mira.push_files(&world.project, &[("later", "")]).await?;

    let fork = world.mira.call(ForkSession { session_id: never_started.session_id, name: None }).await?;
    let printed = world.mira.run(fork.session_id, "git branch --show-current; git rev-parse HEAD").await?.stdout;
    assert_eq!(printed, format!("{}\n{}\n", fork.branch, never_started.base_commit));
    world.finish().await
}
