//! Clone and push, with real git.

use beeuni_api::ProjectRole;

use super::*;

#[tokio::test]
async fn a_new_project_clones_and_takes_pushes() -> TestResult {
    let (server, mira, project) = start().await?;
    assert!(project.git_url.ends_with("/web-site.git"));
    let checkout = Checkout::of(&project, &mira.token).await?;
    assert_eq!(checkout.git("log --format=%H,%ae main").await?, format!("{},mira@example.com", project.main_commit));
    assert_eq!(checkout.git("ls-files").await?, "AGENTS.md\nREADME.md\nagents/builder.md\nbeeuni.yaml");

    let commit = mira.push_files(&project, &[("a.txt", "one")]).await?;
    checkout.git("-c protocol.version=0 pull").await?;
    checkout.git("tag --annotate --message First v1").await?;
    checkout.git("push origin v1 main:topic main:gone").await?;
    checkout.git("push origin :gone").await?;

    assert_eq!(current(&mira, &project).await?.main_commit, commit);
    let refs = checkout.git("ls-remote --refs origin").await?;
    let names: Vec<_> = refs.lines().map(|line| &line[41..]).collect();
    assert_eq!(names, ["refs/heads/main", "refs/heads/topic", "refs/tags/v1"]);
    server.finish().await
}

#[tokio::test]
async fn each_role_pushes_only_where_it_may() -> TestResult {
    let (server, mira, project) = start().await?;
    let noor = server.sign_up("noor").await?;
    let failed = |cloned: TestResult<Checkout>| cloned.err().expect("it was cloned").to_string();
    assert_says(&failed(Checkout::of(&project, "beeuni_pat_wrong").await), "Authentication failed");
    assert_says(&failed(Checkout::of(&project, &noor.token).await), "`project.read`");

    mira.share_project(&project, &noor, ProjectRole::Viewer).await?;
    let checkout = Checkout::of(&project, &noor.token).await?;
    checkout.commit(&[("a.txt", "one")]).await?;
    assert_says(&checkout.refused("push origin HEAD:topic").await?, "`branches.push`");

    mira.share_project(&project, &noor, ProjectRole::Member).await?;
    let printed = checkout.refused("push origin HEAD:main HEAD:topic").await?;
    assert_says(&printed, "HEAD -> main (This needs the permission `main.move`. Ask a manager");
    assert_says(&printed, "[new branch]      HEAD -> topic");
    for (target, why) in [
        ("refs/heads/sessions/ses_00000000000000000000000000", "belongs to whoever started"),
        ("refs/heads/sessions", "belongs to whoever started"),
        ("refs/tags/main", "confused"),
        ("refs/heads/main/x", "confused"),
        ("refs/heads/refs/heads/main", "confused"),
        ("refs/replace/a", "Only branches and tags"),
        ("refs/heads/topic/inner", "'refs/heads/topic' exists"),
    ] {
        assert_says(&checkout.refused(&format!("push origin HEAD:{target}")).await?, why);
    }
    assert_eq!(current(&mira, &project).await?.main_commit, project.main_commit);
    server.finish().await
}
