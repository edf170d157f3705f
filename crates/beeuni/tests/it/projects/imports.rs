//! Projects made from a git URL.

use beeuni_api::projects::{CreateProject, ListAgents, ListProjects};

use super::{
    upstream::{Manner, Upstream},
    *,
};

pub const TOKEN: &str = "ghp_it's-a-$ecret-4711";
pub const LOGIN: &str = "x-access-token:ghp_it's-a-$ecret-4711";

pub async fn allowing(upstreams: &[&Upstream]) -> TestResult<(TestServer, Person)> {
    let flags: Vec<_> = upstreams.iter().map(|upstream| format!("--allow-private-host={}", upstream.address)).collect();
    let server = TestServer::start_with(move |serve| _ = serve.args(&flags).arg("--max-repository-mib=1")).await?;
    let mira = server.sign_up("mira").await?;
    Ok((server, mira))
}

pub async fn import(person: &Person, url: &str, token: Option<&str>) -> Result<Project, Problem> {
    let name = beeuni_api::RequestId::generate().as_str().parse()?;
    let (from, token) = (Some(url.into()), token.map(Into::into));
    person.call(CreateProject { account_id: person.account_id, name, from, token }).await
}

#[tokio::test]
async fn an_import_keeps_branches_tags_and_the_name_of_the_default_branch() -> TestResult {
    let upstream = Upstream::start(Manner::Public).await?;
    let commit = upstream.checkout.commit(&[("app.py", "print()"), ("skills/half/SKILL.md", "# Half")]).await?;
    upstream.checkout.git("branch main").await?;
    upstream.checkout.git("tag v1").await?;
    let (server, mira) = allowing(&[&upstream]).await?;

    let project = import(&mira, &upstream.url, None).await?;

    assert_eq!((&*project.default_branch, &project.main_commit), ("trunk", &commit));
    assert_eq!(project.upstream_url.as_ref(), Some(&upstream.url));
    assert_says(&project.warnings[0], "skills/half/SKILL.md, line 1");
    assert_eq!(mira.call(ListAgents { project_id: project.project_id }).await?.agents[0].name, "builder");
    let checkout = Checkout::of(&project, &mira.token).await?;
    assert_eq!(checkout.git("branch --show-current").await?, "trunk");
    checkout.git("show v1 origin/main").await?;
    let next = mira.push_files(&project, &[("app.py", "print(1)")]).await?;
    assert_eq!(current(&mira, &project).await?.main_commit, next);

    upstream.checkout.git("symbolic-ref HEAD refs/heads/unborn").await?;
    assert_eq!(import(&mira, &upstream.url, None).await?.default_branch, "main");
    server.finish().await
}

#[tokio::test]
async fn an_import_reaches_only_addresses_that_the_guard_allows_also_after_a_redirect() -> TestResult {
    let (allowed, hidden) = (Upstream::start(Manner::Public).await?, Upstream::start(Manner::Public).await?);
    let to_allowed = Upstream::start(Manner::Redirecting(allowed.address.clone())).await?;
    let to_hidden = Upstream::start(Manner::Redirecting(hidden.address.clone())).await?;
    let commit = allowed.checkout.commit(&[]).await?;
    hidden.checkout.commit(&[]).await?;
    let (server, mira) = allowing(&[&allowed, &to_allowed, &to_hidden]).await?;

    assert_eq!(import(&mira, &to_allowed.url, None).await?.main_commit, commit);
    for url in [&hidden.url, &hidden.url.replace("http:", "https:"), &to_hidden.url] {
        assert_refused(import(&mira, url, None).await, 400, "--allow-private-host");
    }
    let folder = hidden.checkout.path("").display().to_string();
    let others =
        ["ext::true", "--upload-pack=true", "git@example.com:a/b.git", "ssh://example.com/a", "git://example.com/a"];
    for url in others.into_iter().chain([&*folder, &*format!("file://{folder}")]) {
        assert_refused(import(&mira, url, None).await, 400, "Only an http or https URL");
    }
    assert_eq!(hidden.logins.lock().len(), 0);
    server.finish().await
}

#[tokio::test]
async fn a_token_goes_to_its_own_host_and_is_written_nowhere() -> TestResult {
    let private = Upstream::start(Manner::Private(LOGIN)).await?;
    let elsewhere = Upstream::start(Manner::Private(LOGIN)).await?;
    let moved = Upstream::start(Manner::Redirecting(elsewhere.address.clone())).await?;
    private.checkout.commit(&[]).await?;
    let (server, mira) = allowing(&[&private, &elsewhere, &moved]).await?;

    assert_refused(import(&mira, &private.url, None).await, 400, "give a token");
    assert_refused(import(&mira, &private.url, Some("wrong-4711")).await, 400, "x-access-token:[secret:TOKEN]");
    import(&mira, &private.url, Some(&format!("{TOKEN}\r\n"))).await?;
    let in_the_url = import(&mira, &private.url.replace("://", &format!("://{LOGIN}@")), None).await?;
    assert_eq!(in_the_url.upstream_url.as_ref(), Some(&private.url));
    assert_eq!(status(import(&mira, &moved.url, Some(TOKEN)).await), 400);

    assert!(!elsewhere.logins.lock().is_empty() && elsewhere.logins.lock().concat().is_empty());
    assert!(!format!("{:?}", audited(&mira, "project.create").await?).contains("4711"));
    assert!(!is_on_disk(&server, "ecret-4711")? && !is_on_disk(&server, "wrong-4711")?);
    server.finish().await
}

#[tokio::test]
async fn an_import_that_cannot_work_says_why_and_leaves_nothing() -> TestResult {
    let (upstream, website) = (Upstream::start(Manner::Public).await?, Upstream::start(Manner::NotGit).await?);
    let (server, mira) = allowing(&[&upstream, &website]).await?;

    assert_refused(import(&mira, &website.url, None).await, 400, "is this a git repository?");
    assert_refused(import(&mira, &upstream.url, None).await, 400, "has no commits");
    upstream.checkout.commit(&[("beeuni.yaml", "version: 1\nagent: {}\n")]).await?;
    assert_refused(import(&mira, &upstream.url, None).await, 400, "line 2, column 1: Unknown key `agent`");
    upstream.checkout.git("branch sessions").await?;
    assert_refused(import(&mira, &upstream.url, None).await, 400, "A branch named `sessions`");
    upstream.checkout.write("large.bin", noise(1_200_000))?;
    upstream.checkout.commit(&[]).await?;
    assert_refused(import(&mira, &upstream.url, None).await, 413, "--max-repository-mib");

    assert_eq!(mira.call(ListProjects {}).await?.projects, []);
    assert_eq!(fs::read_dir(server.path("data/repositories"))?.count(), 1);
    let outcomes: Vec<_> = audited(&mira, "project.create").await?.into_iter().map(|(_, outcome)| outcome).collect();
    assert_eq!(outcomes, [Outcome::Failed; 5]);
    server.finish().await
}
