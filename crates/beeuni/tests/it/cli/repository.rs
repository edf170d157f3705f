//! Searching, downloading, editing and syncing a repository.

use super::shell::Shell;
use crate::{
    projects::upstream::{Manner, Upstream},
    support::*,
};

#[tokio::test]
async fn files_are_searched_saved_and_edited_without_a_clone() -> TestResult {
    let server = TestServer::start().await?;
    let mira = server.sign_up("mira").await?;
    let project = mira.create_project("Web Site").await?;
    mira.push_files(&project, &[("src/zebra.txt", "a\r\nZebra\r\n"), ("src/a\nb", "zebras")]).await?;
    assert_prints!(
        Shell::of(&server, &mira)?,
        "files",
        r"
        beeuni files search zebra
        beeuni files search --regex '^z' src --limit 1 2>&1 | cut -c 1-30
        beeuni files search nowhere
        beeuni files download src/zebra.txt && wc -c zebra.txt
        beeuni files download src/zebra.txt
        beeuni files download --yes src -o all.TGZ && tar -tzf all.TGZ
        beeuni files download && head -c 2 web-site.zip && echo
        beeuni files download src -o missing/a.zip 2>&1 | cut -c 1-32
        printf 'one\r\n' | beeuni files write docs/a.md -m 'Start the docs' --json
        beeuni files download docs/a.md -o - | od -c
        beeuni files write docs/a.md --content two
        beeuni files write docs/a.md --content two --if-version 1a2b
        beeuni files write beeuni.yaml --content 'agnts: {}' --yes
        beeuni files write docs/a.md --content two --yes --propose
        beeuni files rm docs/a.md --yes 2>&1 | cut -c 1-9
        beeuni files history docs
        beeuni files commit HEAD~1
        "
    );
    server.finish().await
}

#[tokio::test]
async fn a_sessions_work_gets_upstream_and_a_divergence_ends_in_a_change_request() -> TestResult {
    let upstream = Upstream::start(Manner::Private("x-access-token:upstream-token")).await?;
    let allowed = format!("--allow-private-host={}", upstream.address);
    let server = TestServer::start_with(move |serve| _ = serve.arg(&allowed)).await?;
    let mira = server.sign_up("mira").await?;
    let project = mira.create_project("shop").await?;
    let session = mira.open_sandbox(&project).await?;
    mira.run(session.session_id, "echo 1 > work.txt; echo KEY=1 > .env").await?;
    let shell = Shell::of(&server, &mira)?.with("URL", &upstream.url).with("SESSION", session.session_id);
    assert_prints!(
        shell,
        "sync",
        "
        beeuni projects sync
        echo upstream-token | beeuni projects upstream set $URL --token-stdin | grep Upstream
        beeuni projects sync
        beeuni projects sync --session $SESSION
        "
    );
    let pushed = upstream.checkout.git(&format!("diff --name-only main {}", session.branch)).await?;
    assert_eq!(pushed, "work.txt");

    upstream.checkout.git("checkout main").await?;
    upstream.checkout.commit(&[("theirs.txt", "1")]).await?;
    mira.push_files(&project, &[("ours.txt", "1")]).await?;
    let refusal = shell.transcript("beeuni projects sync").await?;
    let way_out = refusal.split('`').nth(1).unwrap();
    shell.output(&format!("{way_out} && beeuni cr merge 1 --yes && beeuni projects sync")).await?;
    upstream.checkout.git("show main:ours.txt main:theirs.txt").await?;
    server.finish().await
}
