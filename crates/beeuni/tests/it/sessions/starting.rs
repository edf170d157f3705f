use beeuni_api::sessions::{IDEMPOTENCY_KEY, RenameSession, SessionStatus, StartSession};
use beeuni_db::{Sql, params};
use futures_util::future::try_join_all;

use super::*;

#[tokio::test]
async fn a_session_without_its_agent_records_the_prompt_and_has_a_branch_cut_from_main() -> TestResult {
    let world = World::new().await?;
    let main = world.mira.push_files(&world.project, &[("hello.txt", "hi")]).await?;
    let prompt = "\n Fix the\tlogin page\nIt is broken.";
    let session =
        world.mira.call(StartSession { run_agent: Some(false), ..new_session(&world.project, prompt) }).await?;
    let id = session.session_id;

    assert_eq!(
        (&*session.title, &*session.agent, &*session.owner),
        ("Fix the login page", "builder", "mira@example.com")
    );
    assert_eq!((session.status, session.turn), (SessionStatus::Running, TurnState::Idle));
    assert_eq!(session.url, format!("{}/projects/{}/sessions/{id}", world.server.url, world.project.project_id));
    let checkout = world.mira.run(id, "git branch --show-current; git rev-parse HEAD").await?;
    assert_eq!(checkout.stdout, format!("sessions/{id}\n{main}\n"));
    assert_eq!(texts(&world.mira.settled(id).await?), [prompt]);

    world.model.says("On it.");
    world.mira.say(id, "Go").await?;
    assert_eq!(texts(&world.mira.settled(id).await?), [prompt, "Go", "On it."]);
    world.finish().await
}

#[tokio::test]
async fn with_no_model_the_turn_says_how_to_add_one_and_the_sandbox_works() -> TestResult {
    let server = TestServer::start().await?;
    let mira = server.sign_up("mira").await?;
    let id = mira.start_session(&mira.create_project("Atlas").await?, "Hello").await?.session_id;

    let transcript = mira.settled(id).await?;
    assert!(turn_error(&transcript).contains("`beeuni providers add "), "{transcript:?}");
    assert_eq!(transcript.status, SessionStatus::Running);
    assert_eq!(mira.run(id, "echo works").await?.stdout, "works\n");

    let model = ScriptedModel::of(&mira).await?;
    model.says("Here now.");
    mira.say(id, "Again").await?;
    assert_eq!(mira.settled(id).await?.last_turn_error, None);
    assert_eq!(model.request(0).await?.told, ["Hello", "Again"]);
    server.finish().await
}

#[tokio::test]
async fn a_start_that_cannot_work_is_refused_with_the_choices_and_leaves_nothing() -> TestResult {
    let world = World::new().await?;
    let good = || new_session(&world.project, "Hello");
    for (start, cause) in [
        (StartSession { agent: Some("nobody".into()), ..good() }, "builder"),
        (StartSession { model: Some("nothing".into()), ..good() }, "scripted/"),
        (new_session(&world.project, " \r\n"), "empty"),
        (new_session(&world.project, "a\0b"), "NUL"),
        (new_session(&world.project, &"x".repeat(256_001)), "256000"),
    ] {
        let problem = world.mira.call(start).await.unwrap_err();
        assert!(problem.status < 500 && problem.detail.contains(cause), "{problem:?}");
    }
    assert_eq!(world.list(world.listing()).await?, []);
    world.finish().await
}

#[tokio::test]
async fn a_start_sent_many_times_with_one_key_makes_one_session() -> TestResult {
    let world = World::new().await?;
    world.model.says("Once.");
    let retrying = (*world.mira).clone().with_header(IDEMPOTENCY_KEY, "start-1".parse()?);
    let started = try_join_all((0..8).map(|_| retrying.call(new_session(&world.project, "Hello")))).await?;

    let id = started[0].session_id;
    assert!(started.iter().all(|session| session.session_id == id));
    assert_eq!(world.list(world.listing()).await?, [id]);
    assert_eq!(texts(&world.mira.settled(id).await?), ["Hello", "Once."]);
    let reused = retrying.call(new_session(&world.project, "Something else")).await.unwrap_err();
    assert_eq!(reused.code, "idempotency_key_reused");
    world.finish().await
}

#[tokio::test]
async fn sessions_are_listed_newest_first_in_pages_under_their_latest_names() -> TestResult {
    let world = World::new().await?;
    let [first, second, third] = [world.open().await?, world.open().await?, world.open().await?];
    world.mira.call(RenameSession { session_id: third, name: "Release notes".parse()? }).await?;

    let page = world.mira.call(ListSessions { limit: Some(2), ..world.listing() }).await?;
    let listed: Vec<_> = page.sessions.iter().map(|session| (session.session_id, &*session.title)).collect();
    assert_eq!(listed, [(third, "Release notes"), (second, "New session")]);
    assert_eq!(world.list(ListSessions { cursor: page.next_cursor, ..world.listing() }).await?, [first]);
    world.finish().await
}

#[tokio::test]
async fn a_search_finds_each_word_as_it_is_written_in_a_title_or_a_message_in_any_letter_case() -> TestResult {
    let world = World::new().await?;
    let mut ids = Vec::new();
    for prompt in ["Über uns\nTranslate 100% of it", "Rename max_size in C:\\app", "Check maxisize, 1000 times"] {
        let start = StartSession { run_agent: Some(false), ..new_session(&world.project, prompt) };
        ids.push(world.mira.call(start).await?.session_id);
    }
    let [about, rename, check] = ids[..] else { unreachable!() };
    for name in ["Passing name", "ÉTÉ 日本語"] {
        world.mira.call(RenameSession { session_id: check, name: name.parse()? }).await?;
    }

    let search = |query: &str| ListSessions { query: Some(query.into()), ..world.listing() };
    for (query, found) in [
        (" ", &[check, rename, about][..]),
        ("üBER transl", &[about]),
        ("100%", &[about]),
        ("max_size", &[rename]),
        (":\\app", &[rename]),
        ("MAX", &[check, rename]),
        ("été 本 times", &[check]),
        ("passing", &[]),
        ("über rename", &[]),
        ("'\0--", &[]),
    ] {
        assert_eq!(world.list(search(query)).await?, found, "{query}");
    }
    assert!(world.mira.call(search(&"a ".repeat(101))).await.unwrap_err().detail.contains("200 characters"));
    world.finish().await
}

#[tokio::test]
async fn sessions_that_were_stored_before_there_was_a_search_are_found() -> TestResult {
    let mut world = World::new().await?;
    let start = StartSession { run_agent: Some(false), ..new_session(&world.project, "Checkout\nRound the Total") };
    let session_id = world.mira.call(start).await?.session_id;
    world.server.kill().await?;
    let tx = world.server.database()?.begin().await?;
    for undo in ["DROP TABLE session_texts", "DELETE FROM migrations WHERE name = '0011_session_search'"] {
        tx.execute(Sql(undo), params![]).await?;
    }
    tx.commit().await?;
    world.server.launch().await?;

    for (query, found) in [("checkout total", &[session_id][..]), ("kind", &[])] {
        assert_eq!(world.list(ListSessions { query: Some(query.into()), ..world.listing() }).await?, found, "{query}");
    }
    world.finish().await
}

#[tokio::test]
async fn the_model_gets_the_chosen_agents_prompt_and_only_its_skills() -> TestResult {
    let world = World::new().await?;
    let skill = |name: &str| format!("---\nname: {name}\ndescription: About {name}.\n---\nSteps.");
    let manifest = "version: 1\ndefault_agent: builder\nagents:\n  builder: {}\n  scribe: { skills: [haiku] }\n";
    let files = [
        ("beeuni.yaml", manifest),
        ("AGENTS.md", "Tabs, never spaces."),
        ("agents/scribe.md", "You write release notes."),
        ("skills/haiku/SKILL.md", &skill("haiku")),
        ("skills/limerick/SKILL.md", &skill("limerick")),
    ];
    world.mira.push_files(&world.project, &files).await?;
    world.model.says("Done.");
    world.mira.call(StartSession { agent: Some("scribe".into()), ..new_session(&world.project, "Write") }).await?;

    let system = world.model.request(0).await?.system;
    assert!(
        ["Tabs, never spaces.", "You write release notes.", "About haiku."].iter().all(|text| system.contains(text))
    );
    assert!(!system.contains("limerick"));
    world.finish().await
}
