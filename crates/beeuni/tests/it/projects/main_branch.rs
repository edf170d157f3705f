//! The rules of the default branch.

use beeuni_api::projects::{Choice, GetManifestSchema, ListAgents};
use futures_util::future::try_join_all;

use super::*;

#[tokio::test]
async fn main_only_moves_forward_until_a_manager_lifts_that() -> TestResult {
    let (server, mira, project) = start().await?;
    let local = Checkout::init().await?;
    let commit = local.commit(&[("app.py", "print()")]).await?;
    let remote = project.git_url.replace("://", &format!("://git:{}@", mira.token));
    let force = format!("push --force {remote} trunk:main");
    assert_says(&local.refused(&force).await?, "main only moves forward");

    mira.call(UpdateProject { protect_main: Some(false), ..no_change(&project) }).await?;
    local.git(&force).await?;

    assert_eq!(current(&mira, &project).await?.main_commit, commit);
    assert_says(&local.refused(&format!("push {remote} :main")).await?, "cannot be deleted");
    server.finish().await
}

#[tokio::test]
async fn a_manifest_takes_effect_on_main_and_a_broken_one_never_gets_there() -> TestResult {
    let (server, mira, project) = start().await?;
    let checkout = Checkout::of(&project, &mira.token).await?;
    let broken = checkout.commit(&[("beeuni.yaml", "agents:\n  writer:\n    netwrok: none\n")]).await?;

    let printed = checkout.refused("push").await?;
    assert_says(&printed, "(beeuni.yaml, line 3, column 5: Unknown key `netwrok`. Did you mean `network`?");
    Checkout::of(&project, &mira.token).await?.refused(&format!("fetch origin {broken}")).await?;
    checkout.git("push origin HEAD:draft").await?;
    let agents = || mira.call(ListAgents { project_id: project.project_id });
    assert_eq!(agents().await?.agents[0].secrets, Choice::Word("all".into()));

    fs::remove_file(checkout.path("beeuni.yaml"))?;
    let saved_on_windows = "\u{feff}\r\nagents:\r\n  writer:\r\n    network: [example.com]\r\n";
    let fixed = checkout.commit(&[("Beeuni.yml", saved_on_windows), ("agents/Writer.md", "Write.\r\n")]).await?;
    checkout.git("push").await?;

    let [writer] = &agents().await?.agents[..] else { panic!("not one agent") };
    assert_eq!((&*writer.name, writer.is_default, writer.prompt.as_deref()), ("writer", true, Some("Write.\n")));
    assert_eq!((writer.network.to_string(), writer.secrets.to_string()), ("example.com".into(), "none".into()));
    let moved = format!("main {}..{fixed}", project.main_commit);
    let expected = [("main".into(), Outcome::Failed), ("draft".into(), Outcome::Ok), (moved, Outcome::Ok)];
    assert_eq!(audited(&mira, "git.push").await?, expected);
    let schema = server.anonymous().call(GetManifestSchema {}).await?;
    assert_eq!(
        schema["properties"]["agents"]["additionalProperties"]["properties"]["network"]["anyOf"][0]["enum"][0],
        "public"
    );
    server.finish().await
}

#[tokio::test]
async fn of_pushes_that_race_one_wins_and_none_is_lost() -> TestResult {
    let (server, mira, project) = start().await?;
    let mut waiting = Vec::new();
    for number in 0..5 {
        let checkout = Checkout::of(&project, &mira.token).await?;
        checkout.commit(&[(&format!("{number}.txt"), "")]).await?;
        waiting.push(checkout);
    }

    while !waiting.is_empty() {
        let pushes = try_join_all(waiting.iter().map(|checkout| checkout.command("push").output())).await?;
        assert_eq!(pushes.iter().filter(|push| push.status.success()).count(), 1, "{pushes:?}");
        let winner = waiting.remove(pushes.iter().position(|push| push.status.success()).unwrap());
        assert_eq!(current(&mira, &project).await?.main_commit, winner.git("rev-parse HEAD").await?);
        try_join_all(waiting.iter().map(|checkout| checkout.git("pull --rebase"))).await?;
    }

    assert_eq!(Checkout::of(&project, &mira.token).await?.git("ls-files *.txt").await?.lines().count(), 5);
    server.finish().await
}

#[tokio::test]
async fn a_crash_between_the_row_and_the_ref_heals() -> TestResult {
    let (mut server, mira, project) = start().await?;
    let branch_file = repository(&server, &project).join("refs/heads/main");
    // As a crash leaves it, and as a power cut may.
    for left_behind in [&*project.main_commit, ""] {
        let commit = mira.push_files(&project, &[]).await?;
        server.kill().await?;
        fs::write(&branch_file, left_behind)?;
        fs::write(branch_file.with_extension("lock"), "")?;
        server.launch().await?;

        assert_eq!(current(&mira, &project).await?.main_commit, commit);
        assert_eq!(Checkout::of(&project, &mira.token).await?.git("rev-parse HEAD").await?, commit);
    }
    server.finish().await
}
