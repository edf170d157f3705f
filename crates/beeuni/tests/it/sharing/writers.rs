//! A session can do no more than everyone who has written to it.

use std::time::Duration;

use beeuni_api::{
    Body,
    changes::{PushSession, RequestChanges},
    server::GetOpenApi,
    sessions::{DeleteSession, ForkSession, GetSession, SendMessage, SessionStatus},
    shares::DismissWriter,
};

use super::{ShareLevel::Write, *};

impl Team {
    async fn child_of(&self, parent: SessionId) -> TestResult<SessionId> {
        Ok(self.omar.run(parent, "beeuni sessions new").await?.stdout.trim().parse()?)
    }
}

#[tokio::test]
async fn a_second_writer_takes_personal_accounts_from_the_family_and_its_forks_for_good() -> TestResult {
    let team = Team::start().await?;
    let Team { ada, omar, noor, .. } = &team;
    team.give_key(omar, "me", "own", "omars-key").await?;
    team.give_key(noor, "me", "own", "noors-key").await?;
    team.give_key(ada, "project", "shared", "projects-key").await?;
    let session_id = team.open(omar, "builder").await?;
    let child = team.child_of(session_id).await?;
    share(omar, session_id, &noor.email, Write).await?;

    let taken_over = noor.call(ForkSession { session_id, name: None }).await?.session_id;
    assert_eq!(writers_of(noor, taken_over).await?, ["omar@example.com"]);
    assert_eq!(team.key_used_in(noor, taken_over).await?, "projects-key");
    assert_eq!(status(omar.call(GetSession { session_id: taken_over }).await), 403);
    assert_eq!(team.key_used_in(omar, session_id).await?, "omars-key");

    assert_eq!(team.key_used_in(noor, session_id).await?, "projects-key");
    unshare(omar, session_id, &noor.email).await?;
    let (later_child, fork) =
        (team.child_of(session_id).await?, omar.call(ForkSession { session_id, name: None }).await?);
    for kin in [session_id, child, later_child, fork.session_id] {
        assert_eq!(team.key_used_in(omar, kin).await?, "projects-key");
    }

    omar.call(DeleteSession { session_id }).await?;
    team.server.advance(Duration::from_secs(31 * 24 * 3600))?;
    eventually("the purge", async || Ok(omar.call(GetSession { session_id }).await.unwrap_err().code == "not_found"))
        .await?;
    for kin in [child, later_child] {
        assert_eq!(team.key_used_in(omar, kin).await?, "projects-key");
        assert_eq!(writers_of(omar, kin).await?, ["noor@example.com"]);
    }
    assert_eq!(team.key_used_in(omar, team.open(omar, "builder").await?).await?, "omars-key");
    team.server.finish().await
}

#[tokio::test]
async fn every_operation_that_can_change_a_sandbox_makes_its_caller_a_writer() -> TestResult {
    const ONLY_LOOK: &str = "DiffSession DownloadSandboxArchive DownloadSandboxFile DownloadSessionPatch FollowJob \
                             ForkSession GetPreview GetPreviewTicket GlobSandboxFiles GrepSandboxFiles ListPorts ListSandboxFiles \
                             ListSandboxNames ListTerminals OpenSandboxText ReadSandboxFile";
    let team = Team::start().await?;
    let (browser, document) =
        (team.server.browser(&team.noor).await?, team.server.anonymous().call(GetOpenApi {}).await?);
    let mut only_look = Vec::new();
    for (template, methods) in document["paths"].as_object().unwrap() {
        for (method, operation) in
            methods.as_object().unwrap().iter().filter(|(_, it)| it["x-permission"] == "sandbox.use")
        {
            let session_id = team.open(&team.omar, "builder").await?;
            share(&team.omar, session_id, "project", Write).await?;
            let path = template.replace("{sessionId}", session_id.as_str()).replace(['{', '}'], "");
            let request = http::Request::builder().method(&*method.to_uppercase()).uri(format!("{path}?not_a_field=1"));
            assert_ne!(browser.send(request.body(Body::from(r#"{"not_a_field":1}"#))?).await?.status(), 403, "{path}");
            if writers_of(&team.omar, session_id).await?.is_empty() {
                only_look.push(operation["operationId"].as_str().unwrap());
            }
            team.omar.call(DeleteSession { session_id }).await?;
        }
    }
    only_look.sort_unstable();
    assert_eq!(only_look, ONLY_LOOK.split_whitespace().collect::<Vec<_>>());
    team.server.finish().await
}

#[tokio::test]
async fn a_session_has_only_the_grants_and_permissions_that_all_of_its_writers_have() -> TestResult {
    let team = Team::start().await?;
    let Team { ada, omar, noor, .. } = &team;
    team.give_key(ada, "project", "live", "live-key").await?;
    for (kind, name) in
        [(GrantKind::Agent, "deployer"), (GrantKind::Skill, "payroll"), (GrantKind::Account, "tracker/live")]
    {
        team.assign(kind, name, &[&omar.email]).await?;
    }
    let session_id = team.open(omar, "builder").await?;
    share(omar, session_id, &noor.email, Write).await?;
    assert_eq!(team.key_used_in(omar, session_id).await?, "live-key");
    assert_says(&omar.run(session_id, "beeuni skills ls").await?.stdout, "payroll");

    assert_says(&team.key_used_in(noor, session_id).await?, "takes a grant");
    for kin in [session_id, team.child_of(session_id).await?] {
        assert_says(&team.key_used_in(omar, kin).await?, "takes a grant");
        assert!(!omar.run(kin, "beeuni skills ls; beeuni agents ls").await?.stdout.to_lowercase().contains("deployer"));
        assert_says(&omar.run(kin, "beeuni skills show payroll").await?.stderr, "no skill");
        assert_says(&omar.run(kin, "beeuni sessions new --agent deployer").await?.stderr, "have a grant");
    }
    team.assign(GrantKind::Account, "tracker/live", &[&noor.email]).await?;
    assert_eq!(team.key_used_in(omar, session_id).await?, "live-key");

    team.give_custom_role(noor, &[Permission::StartSessions]).await?;
    assert_says(&team.key_used_in(omar, session_id).await?, "noor@example.com lacks it");
    assert_ne!(omar.run(session_id, "git push origin HEAD").await?.exit_code, Some(0));
    assert_eq!(omar.run(session_id, "git fetch").await?.exit_code, Some(0));
    team.server.finish().await
}

#[tokio::test]
async fn a_writer_who_loses_access_stops_the_session_until_its_owner_goes_on_without_them() -> TestResult {
    let team = Team::start().await?;
    let (Team { ada, omar, noor, .. }, model) = (&team, ScriptedModel::of(&team.ada).await?);
    team.give_key(omar, "me", "own", "omars-key").await?;
    let session_id = team.open(omar, "builder").await?;
    share(omar, session_id, &noor.email, Write).await?;
    let stalled = model.then(Step::Stall(Reply::default()));
    noor.say(session_id, "Work").await?;
    stalled.request(0).await?;
    noor.say(session_id, "And then this").await?;
    let dismiss = || DismissWriter { session_id, writer: noor.email.to_string() };
    assert_refused(omar.call(dismiss()).await, 409, "their limits stay");

    ada.revoke(team.project_id, noor).await?;
    let transcript = omar.settled(session_id).await?;
    assert_says(transcript.last_turn_error.as_deref().unwrap_or_default(), "noor@example.com may not start sessions");
    assert_eq!(transcript.queued[0].author.as_deref(), Some("noor@example.com"));
    eventually("the stop", async || Ok(omar.call(GetSession { session_id }).await?.status == SessionStatus::Stopped))
        .await?;
    assert_refused(omar.call(SendMessage { session_id, text: "Go on".into() }).await, 403, "beeuni sessions dismiss");
    assert!(omar.run(session_id, "true").await.is_err());

    let through_mcp = json!({ "args": ["sessions", "dismiss", session_id, "--writer", noor.email, "--yes"] });
    assert_says(&team.server.mcp(&omar.token).outcome("beeuni", through_mcp).await?.0, "No call through MCP");
    let sharing = omar.call(dismiss()).await?;
    assert!(sharing.writers.is_empty() && !sharing.uses_personal_accounts);
    model.says("Going on.");
    omar.say(session_id, "Go on").await?;
    assert_eq!(model.request(1).await?.last(), "Go on");
    assert!(!omar.settled(session_id).await?.messages.iter().any(|message| message.text == "And then this"));
    assert_says(&team.key_used_in(omar, session_id).await?, "no account that you can use");
    model.finish()?;
    team.server.finish().await
}

#[tokio::test]
async fn a_reviewer_writes_only_to_a_session_whose_agent_they_may_use() -> TestResult {
    let team = Team::start().await?;
    let Team { omar, noor, .. } = &team;
    team.assign(GrantKind::Agent, "deployer", &[&omar.email]).await?;
    let session_id = team.open(omar, "deployer").await?;
    omar.run(session_id, "touch a").await?;
    omar.call(PushSession { session_id, message: None }).await?;
    assert_eq!(omar.run(session_id, "beeuni cr open --title A").await?.exit_code, Some(0));
    let ask = json!({ "project_id": team.project_id, "number": 1, "note": "Deploy it" });
    let wakes =
        async || TestResult::Ok(noor.call(serde_json::from_value::<RequestChanges>(ask.clone())?).await?.wakes_session);

    assert!(!wakes().await?);
    team.assign(GrantKind::Agent, "deployer", &[&noor.email]).await?;
    assert!(wakes().await?);
    eventually("the note", async || Ok(writers_of(omar, session_id).await? == ["noor@example.com"])).await?;
    omar.settled(session_id).await?;
    team.server.finish().await
}
