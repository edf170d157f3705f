//! `ship`, from plain folders, repositories and clones.

use super::shell::Shell;
use crate::support::*;

/// `remote` runs git in a fresh clone of the project, and `put` writes a file.
const HELPERS: &str = r#"
    remote() { rm -rf ~/copy; (cd; beeuni projects clone site copy 2>/dev/null) && git -C ~/copy "$@"; }
    put() { mkdir -p "$(dirname "$1")"; printf "${2-$1}\n" > "$1"; }
    land() { remote status >/dev/null; (cd ~/copy; put "$@"; git add -f "$1"; git commit -qm "Change $1"; git push -q); }
    mkdir -p site; cd site
"#;

async fn start() -> TestResult<(TestServer, Person, Shell)> {
    let server = TestServer::start().await?;
    let mira = server.sign_up("mira").await?;
    let shell = shell_of(&server, &mira).await?;
    Ok((server, mira, shell))
}

async fn shell_of(server: &TestServer, person: &Person) -> TestResult<Shell> {
    let shell = Shell::of(server, person)?;
    shell.output("git config --global user.name Tester; git config --global user.email t@example.com").await?;
    shell.output("git config --global init.defaultBranch trunk").await?;
    std::fs::write(shell.path("helpers"), format!("unset BASH_ENV\n{HELPERS}"))?;
    Ok(shell.with("BASH_ENV", "helpers"))
}

#[tokio::test]
async fn a_plain_folder_is_shipped_again_and_again_and_drops_nothing_that_landed_meanwhile() -> TestResult {
    let (server, _, shell) = start().await?;
    assert_prints!(
        shell,
        "ship",
        r#"
        beeuni ship
        put page '1\n2\n3\n4\n5'; put old; put .env; put api/.ENV.local; put .env.example; put .gitignore '*.log\n!.env'; put a.log
        beeuni ship --dry-run
        beeuni ship; remote ls-files; ls -A
        beeuni deploy
        land theirs; land page '1\n2\n3\n4\nfive'
        rm old; put page 'one\n2\n3\n4\n5'; beeuni ship -m 'Spell one'; remote ls-files; cat ~/copy/page
        land page 'uno\n2\n3\n4\nfive'; put page 'eins\n2\n3\n4\n5'; put new; beeuni ship; remote ls-files new
        beeuni ship --keep-mine page; remote ls-files new; cat ~/copy/page
        put .gitignore 'new\n*.log'; mv ../site ../moved; cd ../moved/api; beeuni ship; remote ls-files; mv ~/moved ~/site
        put beeuni.yaml 'agnts: {}'; beeuni ship
        mkdir -p ~/other/site; cd ~/other/site; put page; beeuni ship
        cd; beeuni ship
        "#
    );
    server.finish().await
}

#[tokio::test]
async fn a_dry_run_lists_each_file_on_one_line_and_no_copy_of_a_env_file() -> TestResult {
    let (server, _, shell) = start().await?;
    let files = r"touch $'a\nb' $'c\e[2J' '#.env#' prod.env.bak prod.env~; beeuni ship --dry-run";
    assert_eq!(shell.output(files).await?, "\"a\\nb\"\n\"c\\u{1b}[2J\"");
    server.finish().await
}

#[tokio::test]
async fn a_repository_brings_its_history_unless_that_holds_what_must_stay_and_is_itself_left_alone() -> TestResult {
    let (server, _, shell) = start().await?;
    let state = "git status --porcelain --branch; git for-each-ref; git count-objects; git ls-files --stage";
    let work = "git init -q; put a; put config; git add .; git commit -qm First; put b; git add b; put 'é \"c\"'
                put private; put .git/info/exclude private; git update-index --skip-worktree config; put config hunter2
                ln -s a link; chmod +x b; git init -q nested; put nested/file";
    let before = shell.output(&format!("{work}; {state}")).await?;
    assert_eq!(shell.output(&format!("beeuni ship >/dev/null; {state}")).await?, before);
    let files = shell.output("remote -c core.quotePath=false ls-files --format='%(objectmode) %(path)'").await?;
    assert_eq!(files, "100644 a\n100755 b\n100644 config\n120000 link\n100644 \"é \\\"c\\\"\"");
    assert!(shell.output("remote log --format=%s").await?.contains("First"));

    assert_prints!(
        shell,
        "ship_history",
        r#"
        rm -rf nested; put deep/.Env hunter2; git add .; git commit -qm Second; git rm -q deep/.Env; put d; git add d; git commit -qm Third
        beeuni ship; remote ls-files d
        git reset -q --mixed HEAD~2; put private hunter2; git add -f private; put d again; git commit -qm Fourth
        beeuni ship; remote show HEAD:d
        put sub/e; put sub/private hunter2; beeuni ship sub --name part >/dev/null; beeuni files ls --project part
        git clone -q --depth 1 file://$PWD ~/shallow; cd ~/shallow; git rm -q private; beeuni ship; beeuni files ls
        "#
    );
    let everything = shell.output("remote cat-file --batch-all-objects --batch | strings").await?;
    assert!(everything.contains("again") && !everything.contains("hunter2"), "{everything}");
    server.finish().await
}

#[tokio::test]
async fn a_clone_undoes_nothing_that_it_merely_lacks_or_withholds() -> TestResult {
    let (server, mira, shell) = start().await?;
    mira.create_project("site").await?;
    shell.output("land .env public; beeuni projects clone site .; git branch old; land theirs; git pull -q").await?;
    shell.output("put .env hunter2; put a; beeuni ship; rm a; git checkout -q old; put b; beeuni ship").await?;
    assert_eq!(shell.output("remote ls-files a b theirs; cat ~/copy/.env").await?, "a\nb\ntheirs\npublic");

    let rewind = "beeuni projects set --protect-main false; remote push -f origin $(git rev-parse old):main";
    shell.output(&format!("{rewind}; rm b; put c; beeuni ship")).await?;
    assert_eq!(shell.output("remote log --format= --name-only -- a b c").await?, "c");
    server.finish().await
}

#[tokio::test]
async fn an_amended_commit_replaces_what_was_shipped_but_a_reset_undoes_nobody_elses() -> TestResult {
    let (server, _, shell) = start().await?;
    shell.output("git init -q; put a; put b; git add .; git commit -qm First; beeuni ship").await?;
    shell.output("put a again; git rm -q b; git commit -qa --amend --no-edit; beeuni ship; land theirs").await?;
    shell.output("git branch mine; git pull -q --ff-only ~/copy; put c; beeuni ship").await?;
    shell.output("git reset -q --hard mine; put d; beeuni ship").await?;
    assert_eq!(shell.output("remote ls-files; cat ~/copy/a").await?, "a\nc\nd\ntheirs\nagain");
    server.finish().await
}

#[tokio::test]
async fn a_members_folder_becomes_one_change_request_and_so_does_a_sessions() -> TestResult {
    let (server, mira, manager) = start().await?;
    let (noor, project) = (server.sign_up("noor").await?, mira.create_project("site").await?);
    mira.share_project(&project, &noor, beeuni_api::ProjectRole::Member).await?;
    let member = shell_of(&server, &noor).await?;

    let first = member.output("beeuni projects link site; put a; put README.md Ours; beeuni ship -m 'Add a'").await?;
    assert!(first.contains("change request #1") && first.ends_with("/changes/1"), "{first}");
    manager.output("land theirs").await?;
    assert_eq!(member.output("put b; beeuni ship").await?, first);
    assert_eq!(manager.output("remote ls-files a b").await?, "");
    let merged = "beeuni cr merge 1 --yes >/dev/null; remote ls-files a b beeuni.yaml theirs; cat ~/copy/README.md";
    assert_eq!(manager.output(merged).await?, "a\nb\nbeeuni.yaml\ntheirs\nOurs");
    assert_eq!(member.output("beeuni ship").await?, "site is up to date.");
    assert!(member.output("rm a; beeuni ship").await?.contains("#2"));

    let job = mira.run(mira.open_sandbox(&project).await?.session_id, "touch new; beeuni ship").await?;
    assert!(job.stdout.contains("change request #3"), "{job:?}");
    server.finish().await
}
