//! Clone and push, with real git.

use beeuni_api::{Narrowing, ProjectRole};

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

#[tokio::test]
async fn an_app_pushes_unless_it_is_read_only() -> TestResult {
    let (server, mira, project) = start().await?;
    let reader = server.approve_app(&mira, "Reader", Narrowing { read_only: true, project_ids: None }).await?;
    let editor = server.approve_app(&mira, "Editor", Narrowing::default()).await?;

    assert_says(&Checkout::of(&project, &reader.token).await?.refused("push origin HEAD:topic").await?, "read-only");
    Checkout::of(&project, &editor.token).await?.git("push origin HEAD:topic").await?;
    server.finish().await
}

#[tokio::test]
async fn shallow_and_partial_clones_and_those_with_many_branches_work() -> TestResult {
    let (server, mira, project) = start().await?;
    let checkout = Checkout::of(&project, &mira.token).await?;
    // Git zips a request for this many.
    for number in 0..30 {
        checkout.git(&format!("commit --allow-empty --message {number}")).await?;
        checkout.git(&format!("branch topic-{number}")).await?;
    }
    checkout.git("push --all").await?;
    assert!(audited(&mira, "git.push").await?[0].0.starts_with("main, topic-0, topic-1, "));

    let partial = Checkout::cloned_with("--filter=blob:none", &project, &mira.token).await?;
    assert_eq!(partial.git("for-each-ref refs/remotes/origin/topic-*").await?.lines().count(), 30);
    assert_says(&fs::read_to_string(partial.path("beeuni.yaml"))?, "version: 1");
    let shallow = Checkout::cloned_with("--depth=1", &project, &mira.token).await?;
    let commit = shallow.commit(&[("a.txt", "one")]).await?;
    shallow.git("push").await?;
    assert_eq!(current(&mira, &project).await?.main_commit, commit);
    server.finish().await
}

#[tokio::test]
async fn a_push_that_is_too_large_is_refused_and_leaves_nothing() -> TestResult {
    let server = TestServer::start_with(|serve| _ = serve.args(["--max-push-mib=2", "--max-repository-mib=3"])).await?;
    let mira = server.sign_up("mira").await?;
    let project = mira.create_project("big").await?;
    let checkout = Checkout::of(&project, &mira.token).await?;

    for (bytes, refusal) in
        [(9_000_000, Some("limit of 2 MiB")), (1_900_000, None), (1_800_000, Some("limit of 3 MiB"))]
    {
        checkout.git("reset --hard origin/main").await?;
        checkout.write("large.bin", noise(bytes))?;
        checkout.commit(&[]).await?;
        match refusal {
            Some(words) => assert_says(&checkout.refused("push").await?, words),
            None => _ = checkout.git("push").await?,
        }
    }

    assert_eq!(fs::read_dir(server.path("data/repositories/drafts"))?.count(), 0);
    assert_eq!(packs(&server, &project), 2);
    server.finish().await
}

#[tokio::test]
async fn objects_that_are_harmful_or_incomplete_are_refused() -> TestResult {
    let (server, mira, project) = start().await?;
    let checkout = Checkout::of(&project, &mira.token).await?;
    checkout
        .write("entry", [&b"40000 .git\0"[..], &hex_bytes(&checkout.git("rev-parse HEAD:agents").await?)].concat())?;
    let tree = checkout.git("hash-object -t tree --literally -w entry").await?;
    let commit = checkout.git(&format!("commit-tree {tree} -m Bad")).await?;
    assert_says(&checkout.refused(&format!("push origin {commit}:refs/heads/bad")).await?, "hasDotgit");

    let other = mira.create_project("other").await?;
    mira.push_files(&other, &[("a.txt", "one")]).await?;
    mira.push_files(&other, &[("a.txt", "two")]).await?;
    let shallow = Checkout::cloned_with("--depth=1", &other, &mira.token).await?;
    let push = format!("push {} HEAD:cut", checkout.git("remote get-url origin").await?);
    assert_says(&shallow.refused(&push).await?, "git fetch --unshallow");
    assert_eq!(packs(&server, &project), 1);
    server.finish().await
}

#[tokio::test]
async fn packs_are_merged_and_no_object_is_ever_lost() -> TestResult {
    let (server, mira, project) = start().await?;
    let checkout = Checkout::of(&project, &mira.token).await?;
    let dropped = checkout.commit(&[("dropped.txt", "A sandbox may still borrow this.")]).await?;
    checkout.git("push origin HEAD:gone").await?;
    checkout.git("push origin :gone").await?;
    checkout.git("reset --hard origin/main").await?;
    for _ in 0..32 {
        checkout.git("commit --allow-empty --message More").await?;
        checkout.git("push").await?;
    }

    eventually("a repack", async || Ok(packs(&server, &project) < 8)).await?;
    let fresh = Checkout::of(&project, &mira.token).await?;
    fresh.git(&format!("fetch origin {dropped}")).await?;
    assert_says(&fresh.git(&format!("show {dropped}:dropped.txt")).await?, "borrow");
    server.finish().await
}

fn packs(server: &TestServer, project: &Project) -> usize {
    let files = fs::read_dir(repository(server, project).join("objects/pack")).unwrap().flatten();
    files.filter(|file| file.path().extension().is_some_and(|extension| extension == "pack")).count()
}

fn hex_bytes(hex: &str) -> Vec<u8> {
    (0..hex.len()).step_by(2).map(|at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap()).collect()
}
