//! Projects, their clones, files, secrets, agents and skills.

use std::fs;

use super::shell::Shell;
use crate::support::*;

#[tokio::test]
async fn the_only_project_is_used_until_one_has_to_be_chosen() -> TestResult {
    let server = TestServer::start().await?;
    let shell = Shell::of(&server, &server.sign_up("mira").await?)?;
    assert_prints!(
        shell,
        "projects",
        r#"
        beeuni projects ls
        beeuni secrets ls
        beeuni projects create website
        beeuni projects info | grep Name
        beeuni projects create api --json | grep -o '"project_id"\|"git_url"'
        beeuni projects ls
        beeuni projects info
        beeuni projects info --project nope
        beeuni projects use Website
        beeuni projects info | grep Name
        BEEUNI_PROJECT_ID=api beeuni projects info | grep Name
        BEEUNI_PROJECT_ID=api beeuni projects set --project website --name shop | grep Name
        beeuni projects set shop
        beeuni projects rm --yes
        beeuni projects rm shop --yes
        beeuni projects info | grep Name
        beeuni projects ls --deleted
        beeuni projects restore shop
        beeuni projects create imported --from not-a-url
        "#
    );
    server.finish().await
}

#[tokio::test]
async fn the_account_follows_the_project() -> TestResult {
    let server = TestServer::start().await?;
    let (mira, noor) = (server.sign_up("mira").await?, server.sign_up("noor").await?);
    let shell = Shell::of(&server, &mira)?.with("NOOR", &noor.token);
    shell.output("beeuni accounts create Acme; beeuni projects create site --account Acme").await?;
    shell.output("beeuni projects create site").await?;
    assert_prints!(
        shell,
        "access",
        "
        beeuni access ls --project site
        beeuni projects use site --account Acme
        beeuni members add noor@example.com
        beeuni members ls --account mira@example.com
        BEEUNI_TOKEN=$NOOR beeuni secrets ls
        beeuni access grant noor@example.com --role viewer
        beeuni access ls
        BEEUNI_TOKEN=$NOOR beeuni secrets set A=1
        beeuni access revoke noor@example.com
        beeuni accounts use mira@example.com
        beeuni projects info
        "
    );
    server.finish().await
}

#[tokio::test]
async fn secrets_go_in_and_no_message_repeats_a_value() -> TestResult {
    let server = TestServer::start().await?;
    let shell = Shell::of(&server, &server.sign_up("mira").await?)?;
    shell.output("beeuni projects create website").await?;
    assert_prints!(
        shell,
        "secrets",
        "
        beeuni secrets ls
        beeuni secrets set NPM_TOKEN=hunter2 FLAG=--host
        echo hunter2 | beeuni secrets set PIPED
        beeuni secrets set NPM_TOKEN hunter2
        beeuni secrets set bad-name=hunter2
        beeuni secrets set EMPTY
        beeuni secrets ls
        beeuni secrets unset FLAG
        beeuni secrets unset FLAG PIPED MISSING --yes
        beeuni secrets ls --json
        "
    );
    server.finish().await
}

#[tokio::test]
async fn a_clone_can_push_and_holds_no_token() -> TestResult {
    let server = TestServer::start().await?;
    let mira = server.sign_up("mira").await?;
    let shell = Shell::new()?.with("URL", &server.url).with("TOKEN", &mira.token);
    let identity = "[user]\nname = Mira\nemail = mira@example.com\n[credential]\nhelper = store\n";
    fs::write(shell.path(".gitconfig"), identity)?;
    shell.output("echo $TOKEN | beeuni login --host $URL --token-stdin; beeuni projects create website").await?;

    shell.output("GIT_TRACE=$HOME/trace beeuni projects clone website").await?;
    fs::create_dir_all(shell.path("website/skills/release/references"))?;
    for (path, content) in [
        ("skills/release/SKILL.md", &b"---\nname: release\ndescription: Cut a release.\n---\nTag it.\n"[..]),
        ("skills/release/references/list.md", b"1. Test\n"),
        ("data.bin", b"\0\xff\x1b]0;title\x07\r\n"),
    ] {
        fs::write(shell.path("website").join(path), content)?;
    }
    shell.output("cd website && git add . && git commit -m 'Add a skill' && GIT_TRACE=$HOME/trace git push").await?;

    assert_prints!(
        shell,
        "repository",
        "
        grep -rl $TOKEN .
        beeuni projects clone website
        beeuni files ls skills/release
        beeuni files cat data.bin | cmp - website/data.bin
        beeuni files cat skills/release/references/list.md --json
        beeuni files cat missing.txt
        beeuni files ls --ref nope
        beeuni files branches
        beeuni agents ls
        beeuni agents show | sed -n 1,2p
        beeuni agents show nobody
        beeuni skills ls | grep -v platform
        beeuni skills show release
        beeuni skills show release --file references/list.md
        beeuni system-skills $(beeuni system-skills | sed -n 2p | cut -f 1) | sed -n 1p
        "
    );
    server.finish().await
}

#[tokio::test]
async fn a_private_repository_is_imported_with_a_token_from_standard_input() -> TestResult {
    let server = TestServer::start_with(|serve| _ = serve.args(["--allow-private-host", "127.0.0.1"])).await?;
    let mira = server.sign_up("mira").await?;
    let shell = Shell::of(&server, &mira)?.with("URL", mira.create_project("upstream").await?.git_url);

    let without_token = shell.transcript("beeuni projects create copy --from $URL").await?;
    assert!(without_token.contains("--token-stdin") && without_token.contains("[exit status: 1]"), "{without_token}");
    shell.output("beeuni token | beeuni projects create copy --from $URL --token-stdin").await?;

    let commit = async |name| shell.output(&format!("beeuni projects info {name} | grep Commit")).await;
    assert_eq!(commit("copy").await?, commit("upstream").await?);
    server.finish().await
}
