use beeuni_api::sessions::{IDEMPOTENCY_KEY, SendMessage};
use futures_util::future::try_join_all;

use super::*;

#[tokio::test]
async fn messages_wait_behind_the_turn_and_run_in_order() -> TestResult {
    let world = World::new().await?;
    let id = world.start("one").await?;
    world.model.request(0).await?;
    world.mira.say(id, "two").await?;
    world.mira.say(id, "three").await?;

    let busy = world.mira.call(transcript_of(id)).await?;
    assert_eq!((busy.turn, texts(&busy)), (TurnState::Running, vec!["one"]));
    assert_eq!(busy.queued.iter().map(|message| &*message.text).collect::<Vec<_>>(), ["two", "three"]);

    world.model.says("1").says("2").says("3");
    assert_eq!(texts(&world.mira.settled(id).await?), ["one", "1", "two", "2", "three", "3"]);
    assert_eq!(world.model.request(1).await?.told, ["one", "two"]);
    world.finish().await
}

#[tokio::test]
async fn messages_sent_at_once_and_retried_each_run_once() -> TestResult {
    let world = World::new().await?;
    let id = world.open().await?;
    let sent: Vec<String> = (10..22).map(|number| format!("m{number}")).collect();
    sent.iter().for_each(|_| _ = world.model.says("ok"));
    let send = async |text: &String| {
        let retrying = (*world.mira).clone().with_header(IDEMPOTENCY_KEY, text.parse().unwrap());
        retrying.call(SendMessage { session_id: id, text: text.clone() }).await
    };
    try_join_all(sent.iter().flat_map(|text| [send(text), send(text), send(text)])).await?;

    let transcript = world.mira.settled(id).await?;
    let mut heard = texts_by(Role::User, &transcript);
    heard.sort_unstable();
    assert_eq!(heard, sent);
    assert!(transcript.messages.chunks(2).all(|turn| turn[0].role == Role::User && turn[1].text == "ok"));
    world.finish().await
}

#[tokio::test]
async fn a_question_waits_for_a_person_through_a_restart_and_a_message_answers_it() -> TestResult {
    let mut world = World::new().await?;
    world.model.calls("ask", json!({ "question": "Which database?", "choices": ["SQLite", "PostgreSQL"] }));
    let id = world.start("Set it up").await?;
    let asked = world.mira.settled(id).await?.waiting_for;
    assert_eq!((&*asked[0].text, asked[0].options.len()), ("Which database?", 2));

    world.server.kill().await?;
    world.server.launch().await?;
    let session = world.get(id).await?;
    assert_eq!((&session.waiting_for, &session.url), (&asked, &asked[0].url));

    world.model.says("SQLite it is.");
    world.mira.say(id, "SQLite").await?;
    assert_eq!(world.mira.settled(id).await?.waiting_for, []);
    assert_eq!(world.model.request(1).await?.last(), "SQLite");
    world.finish().await
}

#[tokio::test]
async fn a_failed_turn_is_noted_and_does_not_hold_up_the_next() -> TestResult {
    let world = World::new().await?;
    let id = world.start("one").await?;
    world.mira.say(id, "two").await?;
    world.model.fails(401, "The key was revoked.").says("2");

    let transcript = world.mira.settled(id).await?;
    assert!(texts_by(Role::System, &transcript)[0].contains("The key was revoked."), "{transcript:?}");
    assert_eq!((texts_by(Role::Assistant, &transcript), &transcript.last_turn_error), (vec!["2"], &None));
    world.finish().await
}
