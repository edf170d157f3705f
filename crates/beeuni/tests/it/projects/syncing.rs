//! Projects that are linked to an upstream.

use std::{os::unix::fs::PermissionsExt, sync::Arc};

use beeuni_api::{
    Narrowing, ProjectRole,
    upstream::{PushUpstreamBranch, RemoveUpstream, SetUpstream, SyncOutcome, SyncUpstream, Synced},
};

use super::{
    imports::{LOGIN, TOKEN, allowing, import},
    upstream::{Manner, Upstream},
    *,
};

struct Linked {
    server: TestServer,
    mira: Person,
    project: Project,
    upstream: Arc<Upstream>,
}

impl Linked {
    /// Imported from a private upstream whose default branch is `master`.
    async fn start() -> TestResult<Self> {
        let upstream = Upstream::start(Manner::Private(LOGIN)).await?;
        upstream.checkout.git("checkout -b master").await?;
        upstream.checkout.commit(&[("app.py", "print()")]).await?;
        let (server, mira) = allowing(&[&upstream]).await?;
        let project = import(&mira, &upstream.url, Some(TOKEN)).await?;
        Ok(Self { server, mira, project, upstream })
    }

    async fn sync(&self) -> Result<Synced, Problem> {
        self.mira.call(SyncUpstream { project_id: self.project.project_id }).await
    }

    fn push(&self, branch: &str) -> PushUpstreamBranch {
        PushUpstreamBranch { project_id: self.project.project_id, branch: branch.into() }
    }

    async fn tips(&self) -> TestResult<[String; 2]> {
        Ok([current(&self.mira, &self.project).await?.main_commit, self.upstream.checkout.git("rev-parse HEAD").await?])
    }

    fn hook(&self, script: &str) -> TestResult {
        self.upstream.checkout.write(".git/hooks/update", format!("#!/bin/sh\n{script}\n"))?;
        Ok(fs::set_permissions(self.upstream.checkout.path(".git/hooks/update"), fs::Permissions::from_mode(0o755))?)
    }
}

fn summary(synced: &Synced) -> (SyncOutcome, u64, &str) {
    (synced.outcome, synced.commits, &synced.upstream_branch)
}

#[tokio::test]
async fn a_private_master_syncs_both_ways_also_once_it_is_renamed_and_the_token_stays_hidden() -> TestResult {
    let linked = Linked::start().await?;
    let Linked { server, mira, project, upstream } = &linked;
    assert_eq!(summary(&linked.sync().await?), (SyncOutcome::UpToDate, 0, "master"));

    upstream.checkout.commit(&[("a", "1")]).await?;
    let theirs = upstream.checkout.commit(&[("b", "2")]).await?;
    assert_eq!(summary(&linked.sync().await?), (SyncOutcome::Pulled, 2, "master"));
    assert_eq!(linked.tips().await?, [&*theirs; 2]);

    upstream.checkout.git("branch --move master main").await?;
    let ours = mira.push_files(project, &[("c", "3")]).await?;
    assert_eq!(summary(&linked.sync().await?), (SyncOutcome::Pushed, 1, "main"));
    assert_eq!(linked.tips().await?, [&*ours; 2]);
    assert_eq!(upstream.checkout.git("branch").await?, "* main");

    let session = mira.open_sandbox(project).await?;
    let seen = mira.run(session.session_id, "env; git config --list").await?.stdout;
    assert!(!seen.contains("ecret-4711") && !is_on_disk(server, "ecret-4711")?);
    assert_eq!(audited(mira, "upstream.sync").await?.len(), 3);
    linked.server.finish().await
}

#[tokio::test]
async fn a_divergence_changes_neither_side_and_its_way_out_works() -> TestResult {
    let linked = Linked::start().await?;
    let Linked { mira, project, upstream, .. } = &linked;
    mira.call(UpdateProject { protect_main: Some(false), ..no_change(project) }).await?;
    let (ours, theirs) =
        (mira.push_files(project, &[("a", "1")]).await?, upstream.checkout.commit(&[("b", "2")]).await?);
    let aside = format!("upstream-{}", &theirs[..7]);

    for part in ["(1 here, 1 there)", &format!("beeuni cr open --branch {aside}")] {
        assert_refused(linked.sync().await, 409, part);
    }
    assert_eq!(linked.tips().await?, [ours, theirs]);

    let checkout = Checkout::of(project, &mira.token).await?;
    checkout.git(&format!("merge --no-edit origin/{aside}")).await?;
    checkout.git("push").await?;
    assert_eq!(summary(&linked.sync().await?), (SyncOutcome::Pushed, 2, "master"));

    upstream.checkout.git("checkout --orphan other").await?;
    upstream.checkout.commit(&[]).await?;
    assert_says(&linked.sync().await?.warnings[0], "default branch there is other");
    upstream.checkout.git("branch -M master").await?;
    assert_refused(linked.sync().await, 409, "share no history");
    linked.server.finish().await
}

#[tokio::test]
async fn incoming_commits_pass_the_checks_of_main() -> TestResult {
    let linked = Linked::start().await?;
    let Linked { server, mira, project, upstream } = &linked;
    upstream.checkout.commit(&[("beeuni.yaml", "agnts: {}")]).await?;
    assert_refused(linked.sync().await, 400, "line 1, column 1: Unknown key `agnts`");

    upstream.checkout.commit(&[("beeuni.yaml", "policy: { default: allow }")]).await?;
    let app = server.approve_app(mira, "Editor", Narrowing::default()).await?;
    assert_refused(app.call(SyncUpstream { project_id: project.project_id }).await, 403, "policy");
    assert_eq!(linked.tips().await?[0], project.main_commit);
    assert_eq!(linked.sync().await?.outcome, SyncOutcome::Pulled);

    upstream.checkout.write("large.bin", noise(1_200_000))?;
    upstream.checkout.commit(&[]).await?;
    assert_refused(linked.sync().await, 413, "--max-repository-mib");
    linked.server.finish().await
}

#[tokio::test]
async fn branches_go_upstream_for_pull_requests_and_never_by_force() -> TestResult {
    let linked = Linked::start().await?;
    let Linked { server, mira, project, upstream } = &linked;
    let link = format!("{}/pull/new/1", upstream.url);
    linked.hook(&format!("[ $1 = refs/heads/master ] && echo 'error: Protected branch.' && exit 1; echo {link}"))?;
    let ours = mira.push_files(project, &[("a", "1")]).await?;
    for part in ["Protected branch.", "sync --branch master"] {
        assert_refused(linked.sync().await, 409, part);
    }
    let pushed = mira.call(linked.push("master")).await?;
    assert_eq!(
        (summary(&pushed), pushed.pull_request_url.as_ref()),
        ((SyncOutcome::Pushed, 1, "beeuni/master"), Some(&link))
    );
    assert_eq!(upstream.checkout.git("rev-parse beeuni/master").await?, ours);

    let omar = server.sign_up("omar").await?;
    mira.share_project(project, &omar, ProjectRole::Member).await?;
    let session = omar.open_sandbox(project).await?;
    assert_refused(omar.call(linked.push("master")).await, 403, "main.move");
    assert_refused(omar.call(linked.push(&session.branch)).await, 404, "There is no branch");
    omar.run(session.session_id, "git commit --allow-empty -m One && git push origin HEAD").await?;
    assert_eq!(summary(&omar.call(linked.push(&session.branch)).await?), (SyncOutcome::Pushed, 2, &*session.branch));
    assert_eq!(omar.call(linked.push(&session.branch)).await?.outcome, SyncOutcome::UpToDate);

    omar.run(session.session_id, "git commit --allow-empty --amend -m Two && git push -f origin HEAD").await?;
    assert_refused(omar.call(linked.push(&session.branch)).await, 409, "have diverged");
    assert_eq!(upstream.checkout.git(&format!("log -1 --format=%s {}", session.branch)).await?, "One");
    linked.server.finish().await
}

#[tokio::test]
async fn a_project_is_linked_relinked_and_unlinked_and_its_token_follows_no_other_url() -> TestResult {
    let (first, second) = (Upstream::start(Manner::Private(LOGIN)).await?, Upstream::start(Manner::Public).await?);
    let hidden = Upstream::start(Manner::Public).await?;
    let (server, mira) = allowing(&[&first, &second]).await?;
    let project = mira.create_project("shop").await?;
    let project_id = project.project_id;
    let link = |url: Option<&str>, token: Option<&str>| SetUpstream {
        project_id,
        url: url.map(Into::into),
        token: token.map(Into::into),
    };
    let sync = async || mira.call(SyncUpstream { project_id }).await;

    assert_refused(sync().await, 409, "projects upstream set");
    assert_refused(mira.call(link(Some(&hidden.url), None)).await, 400, "--allow-private-host");
    assert_refused(mira.call(link(Some(&first.url), None)).await, 400, "give a token");
    mira.call(link(Some(&first.url), Some(TOKEN))).await?;
    assert!(mira.call(link(Some(&first.url), None)).await?.has_upstream_token);
    assert_eq!(summary(&sync().await?), (SyncOutcome::Pushed, 1, "main"));

    *first.manner.lock() = Manner::Expired;
    assert_refused(sync().await, 400, "It may have expired");
    *first.manner.lock() = Manner::Private("x-access-token:new-token");
    assert_refused(sync().await, 400, "x-access-token:[secret:TOKEN]");
    mira.call(link(None, Some("new-token"))).await?;
    assert_eq!(sync().await?.outcome, SyncOutcome::UpToDate);

    assert!(!mira.call(link(Some(&second.url), None)).await?.has_upstream_token);
    assert_refused(sync().await, 409, "needs a token");
    assert_eq!((second.logins.lock().concat(), hidden.logins.lock().len()), (String::new(), 0));
    assert_eq!(mira.call(RemoveUpstream { project_id }).await?.upstream_url, None);
    server.finish().await
}
