use std::time::Duration;

use anyhow::Context;
use beeuni_api::{
    Narrowing,
    accounts::RemoveMember,
    review::{ListReview, ReviewKind},
    sessions::{DeleteSession, FollowSession, GetSession, RenameSession, Role, SendMessage, SessionEvent, StopSession},
    terminals::{AttachTerminal, OpenTerminal},
};
use futures_util::StreamExt;

use super::{
    ShareLevel::{Read, Write},
    *,
};

const PATIENCE: Duration = Duration::from_secs(90);

fn message(session_id: SessionId) -> SendMessage {
    SendMessage { session_id, text: "Hello".into() }
}

#[tokio::test]
async fn a_reader_finds_and_follows_a_session_until_it_is_unshared_and_reaches_no_sandbox() -> TestResult {
    let team = Team::start().await?;
    let Team { omar, noor, vera, ada, .. } = &team;
    let start = StartSession { run_agent: Some(false), ..new_session(&team.project, "Plan the launch") };
    let (session_id, own) = (omar.call(start).await?.session_id, team.open(noor, "builder").await?);
    let search = || ListSessions { query: Some("launch".into()), ..team.listing() };
    assert_eq!(listed(noor, search()).await?, []);

    share(omar, session_id, " Noor@Example.com ", Read).await?;
    assert_eq!(listed(noor, team.listing()).await?, [own, session_id]);
    assert_eq!(listed(noor, search()).await?, [session_id]);
    assert_eq!(listed(noor, ListSessions { mine: Some(true), ..team.listing() }).await?, [own]);
    assert_eq!(listed(noor, ListSessions { mine: Some(false), ..team.listing() }).await?, [session_id]);
    assert_eq!(listed(ada, team.listing()).await?, []);
    let through_mcp =
        team.server.mcp(&noor.token).call("list_sessions", json!({ "project_id": team.project_id })).await?;
    assert_eq!(through_mcp["sessions"][1]["owner"], "omar@example.com");
    assert_eq!(noor.call(transcript_of(session_id)).await?.messages[0].author.as_deref(), Some("omar@example.com"));
    assert_refused(noor.call(message(session_id)).await, 403, "shared with you to read");
    assert!(noor.run(session_id, "true").await.is_err());
    assert_says(&noor.run(own, &format!("beeuni sessions log {session_id}")).await?.stderr, "reaches only itself");
    assert!(!noor.run(own, "beeuni sessions ls").await?.stdout.contains(session_id.as_str()));

    let mut events = noor.call(FollowSession { session_id, after: None }).await?;
    assert!(matches!(events.0.next().await.context("it ended")??.data, SessionEvent::State(_)));
    assert!(unshare(omar, session_id, &noor.email).await?.is_private());
    while tokio::time::timeout(PATIENCE, events.0.next()).await?.context("it ended with no problem")?.is_ok() {}
    assert_eq!(listed(noor, search()).await?, []);

    // A viewer stays one, whatever the project may do.
    share(omar, session_id, "Project", Write).await?;
    assert_eq!(listed(vera, search()).await?, [session_id]);
    let seen = vera.call(GetSharing { session_id }).await?;
    assert_eq!(
        (seen.project, seen.may_write, seen.may_use_sandbox, seen.may_manage),
        (Some(Write), false, false, false)
    );
    assert!(vera.run(session_id, "true").await.is_err());
    let app = team.server.approve_app(noor, "Reader", Narrowing { project_ids: None, read_only: true }).await?;
    app.call(GetSession { session_id }).await?;
    assert_eq!(status(app.call(message(session_id)).await), 403);
    let stranger = team.server.sign_up("stranger").await?;
    assert_eq!(status(stranger.call(GetSession { session_id }).await), 403);

    omar.call(DeleteSession { session_id }).await?;
    assert_eq!(listed(noor, search()).await?, []);
    assert_eq!(listed(noor, ListSessions { deleted: Some(true), ..team.listing() }).await?, []);
    team.server.finish().await
}

#[tokio::test]
async fn a_writer_is_named_to_readers_and_the_model_answers_questions_and_manages_nothing() -> TestResult {
    let team = Team::start().await?;
    let (Team { omar, noor, ada, .. }, model) = (&team, ScriptedModel::of(&team.ada).await?);
    model.says("Started.").calls("ask", json!({ "question": "Which currency?" })).says("Fine.");
    let session_id = omar.start_session(&team.project, "Begin").await?.session_id;
    omar.settled(session_id).await?;
    share(omar, session_id, "project", Write).await?;

    noor.say(session_id, "Add prices").await?;
    assert_eq!(model.request(1).await?.last(), "[From noor@example.com]\nAdd prices");
    let transcript = noor.settled(session_id).await?;
    let by_people = transcript.messages.iter().filter(|message| message.role == Role::User);
    let authors: Vec<_> = by_people.map(|message| (message.author.as_deref(), &*message.text)).collect();
    assert_eq!(authors, [(Some("omar@example.com"), "Begin"), (Some("noor@example.com"), "Add prices")]);

    let is_asked = async |who: &Person| {
        let inbox = who.call(serde_json::from_value::<ListReview>(json!({}))?).await?;
        TestResult::Ok(inbox.items.iter().any(|item| item.kind == ReviewKind::Question))
    };
    assert_eq!([is_asked(omar).await?, is_asked(noor).await?, is_asked(ada).await?], [true, true, false]);

    assert_refused(noor.call(StopSession { session_id }).await, 403, "Only a session's owner");
    assert_eq!(status(noor.call(RenameSession { session_id, name: "Mine".parse()? }).await), 403);
    assert_eq!(status(share(noor, session_id, &ada.email, Write).await), 403);
    for command in ["rm --yes", "share --with project"] {
        assert_eq!(noor.run(session_id, &format!("beeuni sessions {command}")).await?.exit_code, Some(1));
    }

    share(omar, session_id, "project", Read).await?;
    assert!(!is_asked(noor).await?);
    omar.say(session_id, "Euro").await?;
    assert_eq!(model.request(2).await?.last(), "Euro");
    omar.settled(session_id).await?;
    model.finish()?;
    team.server.finish().await
}

#[tokio::test]
async fn leaving_a_group_closes_the_terminal_that_its_share_opened() -> TestResult {
    let team = Team::start().await?;
    let (Team { omar, noor, .. }, group) = (&team, team.ada.create_group("Support", &[&team.noor]).await?);
    let session_id = team.open(omar, "builder").await?;
    share(omar, session_id, "group:support", Write).await?;
    share(omar, session_id, &noor.email, Read).await?;
    let terminal_id = noor.call(OpenTerminal { session_id, columns: None, rows: None }).await?.terminal_id;
    let mut socket = noor.call(AttachTerminal { session_id, terminal_id, offset: None }).await?;

    team.set_in_group(group, noor, false).await?;
    while let Ok(message) = tokio::time::timeout(PATIENCE, socket.receiver.receive()).await? {
        message.context("it closed with no problem")?;
    }
    noor.call(GetSession { session_id }).await?;

    team.delete_group(group).await?;
    team.ada.call(RemoveMember { account_id: team.project.account_id, user_id: noor.user_id }).await?;
    team.ada.share_project(&team.project, noor, ProjectRole::Member).await?;
    assert!(omar.call(GetSharing { session_id }).await?.is_private());
    assert_eq!(status(noor.call(GetSession { session_id }).await), 403);
    team.server.finish().await
}

#[tokio::test]
async fn a_share_that_would_do_nothing_is_refused_with_the_reason() -> TestResult {
    let team = Team::start().await?;
    let (Team { omar, noor, vera, .. }, stranger) = (&team, team.server.sign_up("stranger").await?);
    let session_id = team.open(omar, "deployer").await?;
    assert_eq!(status(share(omar, session_id, &stranger.email, Read).await), 404);
    assert_eq!(status(share(omar, session_id, stranger.user_id.as_str(), Read).await), 404);
    assert_eq!(status(share(omar, session_id, "everyone", Read).await), 400);
    assert_refused(share(omar, session_id, &omar.email, Read).await, 409, "your own");
    assert_refused(share(omar, session_id, &vera.email, Write).await, 409, "Share it to read");
    assert_refused(unshare(omar, session_id, "project").await, 404, "not shared with the project");

    team.assign(GrantKind::Agent, "deployer", &[&omar.email]).await?;
    assert_refused(share(omar, session_id, &noor.email, Write).await, 409, "a grant");
    share(omar, session_id, "project", Write).await?;
    assert_refused(noor.call(message(session_id)).await, 403, "Deployer is only for those who have a grant");
    assert!(noor.run(session_id, "env").await.is_err());
    noor.call(transcript_of(session_id)).await?;

    team.ada.revoke(team.project_id, vera).await?;
    assert_refused(share(omar, session_id, &vera.email, Read).await, 409, "no role on this project");
    team.server.finish().await
}
