use beeuni_api::{
    Narrowing, ProjectRole,
    accounts::{GrantAccess, RevokeAccess},
    sessions::{DeleteSession, IDEMPOTENCY_KEY, SendMessage, SessionStatus, StartSession},
    tokens::{CreateToken, DeleteToken},
    users::GetMe,
};

use super::*;

async fn member(world: &World) -> TestResult<Person> {
    let noah = world.server.sign_up("noah").await?;
    world.mira.share_project(&world.project, &noah, ProjectRole::Member).await?;
    Ok(noah)
}

#[tokio::test]
async fn a_session_is_private_even_from_the_projects_manager() -> TestResult {
    let world = World::new().await?;
    let noah = member(&world).await?;
    let start = async |person: &Person| {
        let client = (**person).clone().with_header(IDEMPOTENCY_KEY, "same".parse().unwrap());
        client.call(StartSession { run_agent: Some(false), ..new_session(&world.project, "Mine") }).await
    };
    let (session_id, own) = (start(&noah).await?.session_id, start(&world.mira).await?.session_id);

    assert_ne!(session_id, own);
    assert_eq!(world.list(world.listing()).await?, [own]);
    assert_eq!(status(world.mira.call(transcript_of(session_id)).await), 403);
    assert_eq!(status(world.mira.call(FollowSession { session_id, after: None }).await), 403);
    assert_eq!(status(world.mira.call(SendMessage { session_id, text: "Hi".into() }).await), 403);
    assert_eq!(status(world.mira.call(DeleteSession { session_id }).await), 403);
    world.finish().await
}

#[tokio::test]
async fn a_read_only_app_reads_a_transcript_and_cannot_write_to_it() -> TestResult {
    let world = World::new().await?;
    let session_id = world.open().await?;
    let app = world.server.approve_app(&world.mira, "Viewer", Narrowing { project_ids: None, read_only: true }).await?;
    assert_eq!(app.call(transcript_of(session_id)).await?.messages, []);
    assert_eq!(status(app.call(SendMessage { session_id, text: "Hi".into() }).await), 403);
    assert_eq!(status(app.call(new_session(&world.project, "Hi")).await), 403);
    world.finish().await
}

#[tokio::test]
async fn a_sessions_token_works_only_in_its_own_sandbox() -> TestResult {
    let world = World::new().await?;
    let (own, other) = (world.open().await?, world.open().await?);
    let token = world.mira.run(own, "printf %s $BEEUNI_TOKEN").await?.stdout;
    assert!(token.starts_with("beeuni_ses_"));

    assert_eq!(world.call_as(own, &format!("/v1/sessions/{own}"), Value::Null).await?["session_id"], own.as_str());
    assert_eq!(status(world.server.client(&token).call(GetMe {}).await), 401);
    let borrowed = format!(r#"curl -sS -H "Authorization: Bearer {token}" "$BEEUNI_API_URL/v1/sessions/{own}""#);
    assert!(world.mira.run(other, &borrowed).await?.stdout.contains("invalid_token"));
    world.finish().await
}

#[tokio::test]
async fn losing_access_ends_the_turn_the_stream_and_the_sandbox_and_holds_the_queue() -> TestResult {
    let world = World::new().await?;
    let (noah, project_id) = (member(&world).await?, world.project.project_id);
    let session_id = noah.start_session(&world.project, "Work").await?.session_id;
    world.model.then(Step::Stall(Reply::default())).request(0).await?;
    noah.say(session_id, "More").await?;
    let mut events = noah.call(FollowSession { session_id, after: None }).await?;

    world.mira.call(RevokeAccess { project_id, user_id: noah.user_id }).await?;
    assert_eq!(closing_problem(&mut events).await?.status, 403);

    world.mira.call(GrantAccess { project_id, email: noah.email.clone(), role: ProjectRole::Viewer }).await?;
    let transcript = noah.settled(session_id).await?;
    assert!(turn_error(&transcript).contains("lost access"), "{transcript:?}");
    assert_eq!(transcript.queued.len(), 1);
    eventually("the stop", async || Ok(noah.call(GetSession { session_id }).await?.status == SessionStatus::Stopped))
        .await?;
    world.finish().await
}

#[tokio::test]
async fn a_command_that_outlasts_its_owners_access_loses_the_network() -> TestResult {
    let world = World::new().await?;
    let noah = member(&world).await?;
    let session_id = noah.open_sandbox(&world.project).await?.session_id;
    let is_cut_off = format!(r#"curl -s --noproxy "" {} | grep -q "The .network. of this""#, world.model.base_url);
    assert_eq!(noah.run(session_id, &is_cut_off).await?.exit_code, Some(1));
    leave_running(&noah, session_id, &format!("until {is_cut_off}; do sleep 0.1; done")).await?;

    world.mira.call(RevokeAccess { project_id: world.project.project_id, user_id: noah.user_id }).await?;
    eventually("the refusal", async || Ok(!is_left_running(session_id))).await?;
    world.finish().await
}

#[tokio::test]
async fn a_revoked_token_is_streamed_nothing_more() -> TestResult {
    let world = World::new().await?;
    let session_id = world.open().await?;
    let token = world.mira.call(CreateToken { name: "laptop".parse()?, expires_at: None }).await?;
    let mut events = world.server.client(token.token.expose()).call(FollowSession { session_id, after: None }).await?;
    until_idle(&mut events).await?;

    world.mira.call(DeleteToken { token_id: token.token_id }).await?;
    world.model.says("Private.");
    world.mira.say(session_id, "Private").await?;
    assert_eq!(status(next(&mut events).await?), 401);
    world.mira.settled(session_id).await?;
    world.finish().await
}
