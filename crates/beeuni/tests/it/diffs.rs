//! Diffs of commits and of sandboxes, through the API.

use std::os::unix::fs::{PermissionsExt, symlink};

use beeuni_api::{
    diff::{Compared, Diff, FILE_LINES, FileDiff, Omission, PAGE_FILES, Selection, WHOLE_FILE},
    projects::Project,
};

use crate::support::*;

const ODD_NAME: &str = "odd b/na\"me\n\u{202e}é *.txt";

async fn start() -> TestResult<(TestServer, Person, Project)> {
    let server = TestServer::start().await?;
    let mira = server.sign_up("mira").await?;
    let project = mira.create_project("Shop").await?;
    Ok((server, mira, project))
}

fn numbered(lines: usize) -> String {
    (1..=lines).map(|number| format!("line {number}\n")).collect()
}

fn only(path: &str) -> Selection {
    Selection { path: Some(path.into()), ..Selection::default() }
}

fn summary(diff: &Diff) -> Vec<String> {
    let line = |file: &FileDiff| {
        let more = [file.old_path.as_deref(), file.remark(), file.omitted.map(Omission::as_str)];
        let more: String = more.into_iter().flatten().map(|fact| format!(", {fact}")).collect();
        format!("{} {} +{} -{}{more}", file.status, file.path, file.additions, file.deletions)
    };
    diff.files.iter().map(line).collect()
}

/// The tree that the patch makes of the default branch.
async fn applied(person: &Person, project: &Project, compared: &Compared) -> TestResult<String> {
    let checkout = Checkout::of(project, &person.token).await?;
    checkout.write(".git/patch", compared.patch(person, None).await?.0.bytes(usize::MAX).await?)?;
    checkout.git("apply --cached --whitespace=nowarn .git/patch").await?;
    checkout.git("write-tree").await
}

#[tokio::test]
async fn every_kind_of_change_is_told_and_the_patch_makes_the_same_tree() -> TestResult {
    let (server, mira, project) = start().await?;
    let long = numbered(40);
    let before = [
        ("old name", &*long),
        ("run", "x\n"),
        ("gone", "bye\n"),
        ("crlf", "a\r\nb\r\n"),
        ("link", "text\n"),
        ("end", "a\n"),
    ];
    let base = mira.push_files(&project, &before).await?;
    let checkout = Checkout::of(&project, &mira.token).await?;
    checkout.git("rm --quiet gone link").await?;
    std::fs::remove_file(checkout.path("old name"))?;
    std::fs::set_permissions(checkout.path("run"), PermissionsExt::from_mode(0o755))?;
    symlink("run", checkout.path("link"))?;
    checkout.write("latin1", b"caf\xe9\n")?;
    let renamed = long.replace("line 20\n", "line twenty\n");
    let forged = "diff --git a/forged b/forged\n@@ -1 +1 @@\n++ b/x\n";
    let after = [
        ("new/name", &*renamed),
        ("crlf", "a\r\nc\r\n"),
        ("end", "a"),
        ("image", "\0\x01"),
        ("empty", ""),
        (ODD_NAME, forged),
    ];
    checkout.commit(&after).await?;
    checkout.git(&format!("update-index --add --cacheinfo 160000,{base},module")).await?;
    checkout.git("commit --quiet --message Module").await?;
    checkout.git("push origin HEAD:refs/heads/work").await?;

    let compared = Compared::commits(project.project_id, None, "work");
    let diff = compared.diff(&mira, Selection::default()).await?;
    assert_eq!(
        summary(&diff),
        [
            "modified crlf +1 -1",
            "added empty +0 -0",
            "modified end +1 -1",
            "deleted gone +0 -1",
            "added image +0 -0, binary",
            "added latin1 +1 -0",
            "modified link +1 -1, symbolic link",
            "added module +1 -0, submodule",
            "renamed new/name +1 -1, old name",
            &format!("added {ODD_NAME} +3 -0"),
            "modified run +0 -0, made executable",
        ]
    );
    assert_eq!((diff.base, diff.changed_files, diff.additions, diff.deletions), (Some(base), 11, 9, 5));
    assert_eq!(diff.files[0].patch, "@@ -1,2 +1,2 @@\n a\r\n-b\r\n+c\r\n");
    assert!(diff.files[2].hunks()[0].lines[1].lacks_newline);
    let added = diff.files[8].hunks()[0].lines[4];
    assert_eq!((added.text, added.old_number, added.new_number), ("line twenty", None, Some(20)));
    assert_eq!(applied(&mira, &project, &compared).await?, checkout.git("rev-parse HEAD^{tree}").await?);

    let whole = Selection { old_path: Some("old name".into()), context: Some(WHOLE_FILE), ..only("/workspace/new/") };
    assert_eq!(compared.diff(&mira, whole).await?.files[0].hunks()[0].lines.len(), 41);
    assert_eq!(compared.diff(&mira, only(ODD_NAME)).await?.changed_files, 1);
    assert_eq!(compared.diff(&mira, only("*")).await?.changed_files, 0, "a path is no pattern");
    assert!(compared.diff(&mira, only("../x")).await.unwrap_err().detail.contains("no path in the repository"));
    server.finish().await
}

#[tokio::test]
async fn a_branch_is_compared_with_where_it_left_and_a_landed_commit_with_its_parent() -> TestResult {
    let (server, mira, project) = start().await?;
    let checkout = Checkout::of(&project, &mira.token).await?;
    let first = checkout.git("rev-parse HEAD").await?;
    checkout.commit(&[("mine", "1\n")]).await?;
    checkout.git("push origin HEAD:refs/heads/work").await?;
    let landed = mira.push_files(&project, &[("theirs", "2\n")]).await?;
    let between = async |base: Option<&str>, head: &str, direct| {
        let (project_id, base, head) = (project.project_id, base.map(Into::into), Some(head.into()));
        Compared::Commits { project_id, base, head, direct: Some(direct) }.diff(&mira, Selection::default()).await
    };

    assert_eq!(summary(&between(None, "work", false).await?), ["added mine +1 -0"]);
    assert_eq!(summary(&between(Some("main"), "work", true).await?), ["added mine +1 -0", "deleted theirs +0 -1"]);
    assert_eq!(summary(&between(None, &landed[..8], false).await?), ["added theirs +1 -0"]);
    assert_eq!(between(Some("main"), "main", false).await?.changed_files, 0);
    let root = between(None, &first, false).await?;
    assert!(root.base.is_none() && root.files.iter().any(|file| file.path == "beeuni.yaml"));
    assert_eq!(between(None, "--output=x", false).await.unwrap_err().status, 404);
    server.finish().await
}

#[tokio::test]
async fn a_huge_diff_comes_in_pages_and_a_huge_file_when_it_is_asked_for() -> TestResult {
    let (server, mira, project) = start().await?;
    let checkout = Checkout::of(&project, &mira.token).await?;
    (0..PAGE_FILES).try_for_each(|number| checkout.write(&format!("many/{number:03}"), format!("{number}\n")))?;
    let commit = checkout.commit(&[("large", &numbered(FILE_LINES + 1)), ("wide", &"x".repeat(5 << 20))]).await?;
    checkout.git("push origin HEAD").await?;
    let compared = Compared::commits(project.project_id, None, &commit);

    let first = compared.diff(&mira, Selection::default()).await?;
    assert_eq!((first.files.len(), first.changed_files), (PAGE_FILES, PAGE_FILES as u64 + 2));
    assert_eq!(summary(&first)[0], "added large +15001 -0, too_large");
    let second = compared.diff(&mira, Selection { offset: first.next_offset, ..Selection::default() }).await?;
    assert_eq!(summary(&second), ["added many/299 +1 -0", "added wide +1 -0, too_large"]);
    assert_eq!((second.next_offset, second.additions), (None, first.additions));
    assert_eq!(summary(&compared.diff(&mira, only("large")).await?), ["added large +15001 -0"]);
    server.finish().await
}

#[tokio::test]
async fn a_sessions_diff_has_all_of_its_work_and_leaves_its_index_alone() -> TestResult {
    let (server, mira, project) = start().await?;
    let files =
        [(".gitignore", "built\n"), ("moved", &*numbered(30)), ("gone", "x\n"), ("same", "x\n"), ("gap", "a\n\nb\n")];
    mira.push_files(&project, &files).await?;
    let session_id = mira.open_sandbox(&project).await?.session_id;
    let compared = Compared::Sandbox(session_id);
    let diff = async |selection| compared.diff(&mira, selection).await;
    assert_eq!(diff(Selection::default()).await?.changed_files, 0);

    let work =
        "echo 1 > committed; git add .; git commit -qm One; echo 2 > staged; git add staged; echo 3 > 'un tracked'
                echo 4 > built; mv moved there; rm gone; touch same; echo c >> gap; head -c 300000 /dev/urandom > noise
                git config diff.noprefix true; git config color.ui always; git config diff.external false
                git config diff.suppressBlankEmpty true; git init -q nested; sha1sum .git/index";
    let index = mira.run(session_id, work).await?.stdout;
    let expected = [
        "added committed +1 -0",
        "modified gap +1 -0",
        "deleted gone +0 -1",
        "added noise +0 -0, binary",
        "added staged +1 -0",
        "renamed there +0 -0, moved",
        "added un tracked +1 -0",
    ];
    assert_eq!(summary(&diff(Selection::default()).await?), expected);
    assert_eq!(diff(only("gap")).await?.files[0].hunks()[0].lines[3].new_number, Some(4));
    let tree = applied(&mira, &project, &compared).await?;
    assert_eq!(mira.run(session_id, "sha1sum .git/index").await?.stdout, index);
    assert_eq!(mira.run(session_id, "rm -r nested; git add -A; git write-tree").await?.stdout.trim(), tree);

    // What lands on the default branch meanwhile is no change of the session's, also once it has merged that.
    mira.push_files(&project, &[("gap", "A\n\nb\nC\n"), ("theirs", "x\n")]).await?;
    assert_eq!(summary(&diff(Selection::default()).await?), expected);
    mira.run(session_id, "git commit -qm Two; git fetch -q; git merge origin/main").await?;
    assert!(diff(only("gap")).await?.files[0].patch.contains("+<<<<<<<"));
    mira.run(session_id, "git checkout --ours gap; git commit -qam Merge").await?;
    assert_eq!(diff(only("theirs")).await?.changed_files, 0);

    mira.run(session_id, "rm -rf .git").await?;
    let refusal = diff(Selection::default()).await.unwrap_err();
    assert!(refusal.status == 409 && refusal.detail.contains("not a git repository"), "{refusal}");
    server.finish().await
}
