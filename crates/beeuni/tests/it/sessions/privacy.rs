use beeuni_api::{
    AccountRole, Narrowing, ProjectRole,
    accounts::{RemoveMember, SetMember},
    sandbox::WriteSandboxFile,
    sessions::{DeleteSession, IDEMPOTENCY_KEY, SendMessage, SessionStatus, StartSession},
    tokens::{CreateToken, DeleteToken},
    users::GetMe,
};
use futures_util::{FutureExt, TryFutureExt, future::BoxFuture};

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

    world.mira.revoke(project_id, &noah).await?;
    assert_eq!(closing_problem(&mut events).await?.status, 403);

    world.mira.grant(project_id, &noah, ProjectRole::Viewer).await?;
    let transcript = noah.settled(session_id).await?;
    assert!(turn_error(&transcript).contains("lost access"), "{transcript:?}");
    assert_eq!(transcript.queued.len(), 1);
    eventually("the stop", async || Ok(noah.call(GetSession { session_id }).await?.status == SessionStatus::Stopped))
        .await?;
    world.finish().await
}

#[tokio::test]
async fn each_way_of_losing_the_role_stops_that_persons_sandboxes_though_no_turn_runs() -> TestResult {
    let world = World::new().await?;
    let (mira, noah) = (&world.mira, member(&world).await?);
    let (account_id, project_id, user_id) = (mira.account_id, world.project.project_id, noah.user_id);
    let busy = async |person: &Person, project: &Project| {
        let session_id = person.open_sandbox(project).await?.session_id;
        leave_running(person, session_id, "sleep 600; exit").await.map(|()| session_id)
    };
    let kept = [busy(mira, &world.project).await?, busy(&noah, &noah.create_project("Own").await?).await?];
    let stops = async |loss: BoxFuture<'_, Result<(), Problem>>| {
        let session_id = busy(&noah, &world.project).await?;
        loss.await?;
        eventually("the stop", async || Ok(!is_left_running(session_id))).await
    };
    let in_project = |role| mira.grant(project_id, &noah, role);
    let in_account = |role| mira.call(SetMember { account_id, email: noah.email.clone(), role }).map_ok(drop);

    stops(in_project(ProjectRole::Viewer).boxed()).await?;
    in_project(ProjectRole::Member).await?;
    stops(mira.revoke(project_id, &noah).boxed()).await?;
    in_account(AccountRole::Admin).await?;
    stops(in_account(AccountRole::Member).boxed()).await?;
    assert_eq!(kept.map(is_left_running), [true, true]);
    in_project(ProjectRole::Member).await?;
    stops(mira.call(RemoveMember { account_id, user_id }).map_ok(drop).boxed()).await?;
    world.finish().await
}

#[tokio::test]
async fn the_audit_log_shows_no_path_of_a_sandbox_and_no_secret_that_a_caller_typed() -> TestResult {
    let world = World::new().await?;
    world.set_secret("KEY", "hush-ABCdef123456").await?;
    let (session_id, project_id) = (world.open().await?, world.project.project_id);
    let (sandbox, project) = (format!("/v1/sessions/{session_id}"), format!("/v1/projects/{project_id}"));
    world
        .mira
        .call(WriteSandboxFile { session_id, path: "hush/plan".into(), content: "a".into(), encoding: None })
        .await?;
    let script = format!(
        r#"get() {{ curl -s -H "Authorization: Bearer $BEEUNI_TOKEN" "$BEEUNI_API_URL$1"; }}
           for read in {sandbox}/files{{,/content,/download}}?path=hush/plan {sandbox}/files/{{glob,grep}}?pattern=hush\&path=hush \
               {project}/files{{,/content,/download}}?path=hush-ABCdef123456 {project}/skills/hush {project}/files/content?path=README.md
           do get $read; done
           git push origin HEAD:refs/heads/hush-ABCdef123456"#
    );
    world.mira.run(session_id, &script).await?;

    let events = world.mira.call(crate::audit::events_of(world.mira.account_id)).await?.events;
    let count = |action: &str| events.iter().filter(|event| event.action.starts_with(action)).count();
    assert_eq!(["sandbox.", "repository.", "skill."].map(count), [7, 4, 1], "{events:#?}");
    let targets: Vec<_> = events.iter().filter_map(|event| event.target.as_deref()).collect();
    assert!(targets.contains(&"README.md") && targets.contains(&"[secret:KEY]"), "{targets:?}");
    assert!(!targets.concat().contains("hush"), "{targets:?}");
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
