//! Reading a repository through the API.

use std::os::unix::fs::symlink;

use base64::{Engine, prelude::BASE64_STANDARD};
use beeuni_api::files::{
    DownloadRepositoryFile, FileContent, FileListing, ListBranches, ListRepositoryFiles, PAGE_CHARS, ReadRepositoryFile,
};

use super::*;

fn file(project: &Project, path: &str) -> ReadRepositoryFile {
    let (project_id, path) = (project.project_id, path.into());
    ReadRepositoryFile { project_id, path, r#ref: None, offset: None, limit: None, column: None }
}

async fn list(client: &Client, project: &Project, path: &str, offset: Option<u64>) -> Result<FileListing, Problem> {
    client
        .call(ListRepositoryFiles { project_id: project.project_id, path: Some(path.into()), r#ref: None, offset })
        .await
}

#[tokio::test]
async fn a_file_is_read_at_a_branch_a_tag_or_a_commit() -> TestResult {
    let (server, mira, project) = start().await?;
    let checkout = Checkout::of(&project, &mira.token).await?;
    let first = checkout.commit(&[("src/é 1.txt", "one")]).await?;
    checkout.git("tag --annotate --message First v1").await?;
    checkout.commit(&[("src/é 1.txt", "two")]).await?;
    checkout.git("push origin main v1").await?;
    checkout.commit(&[("src/é 1.txt", "three")]).await?;
    checkout.git("push origin HEAD:fix/typo HEAD:a HEAD:zoo").await?;
    let read = |at: &str| mira.call(ReadRepositoryFile { r#ref: Some(at.into()), ..file(&project, "/src/./é 1.txt") });

    let texts =
        [("", "two"), ("main", "two"), ("main~1", "one"), ("v1", "one"), (&first[..8], "one"), ("fix/typo", "three")];
    for (at, text) in texts {
        assert_eq!(read(at).await?.to_string(), text, "at {at}");
    }
    for at in ["nope", "../../HEAD", "main~9", ":/Change", "main^{tree}", "0000000"] {
        assert_refused(read(at).await, 404, "beeuni files branches");
    }
    let (mut names, mut cursor) = (Vec::new(), None);
    for _ in 0..4 {
        let page = mira
            .call(ListBranches { project_id: project.project_id, query: None, compare: None, limit: Some(1), cursor })
            .await?;
        names.extend(
            page.branches.iter().map(|branch| format!("{} {} {}", branch.name, branch.is_default, branch.subject)),
        );
        cursor = page.next_cursor;
    }
    assert_eq!(names, ["main true Change", "a false Change", "fix/typo false Change", "zoo false Change"]);
    assert_eq!(cursor, None);
    server.finish().await
}

#[tokio::test]
async fn each_kind_of_file_comes_back_in_a_fitting_way() -> TestResult {
    let (server, mira, project) = start().await?;
    let checkout = Checkout::of(&project, &mira.token).await?;
    let log: String = (0..500_000).map(|line| format!("line {line}\n")).collect();
    checkout.write("docs/dot.png", BASE64_STANDARD.decode(DOT_PNG)?)?;
    checkout.write("program", b"\x7fELF\0")?;
    for (link, target) in
        [("docs/up", "../agents"), ("outside", "../../lock"), ("absolute", "/README.md"), ("loop", "loop")]
    {
        symlink(target, checkout.path(link))?;
    }
    checkout.commit(&[("log", &log), ("docs/two\nlines", ""), ("wide", &"🐝".repeat(PAGE_CHARS + 2))]).await?;
    checkout.git("push").await?;
    let read = |path| mira.call(file(&project, path));

    let late = mira.call(ReadRepositoryFile { offset: Some(499_998), limit: Some(1), ..file(&project, "log") }).await?;
    assert_eq!(late.to_string(), "line 499998\n\nMore follows. Continue with offset=499999");
    assert!(read("wide").await?.to_string().ends_with("🐝\nThis line goes on. Continue with column=50000 offset=0"));
    assert_eq!(
        mira.call(ReadRepositoryFile { column: Some(50_000), ..file(&project, "wide") }).await?.to_string(),
        "🐝🐝"
    );
    let image = FileContent::Image { media_type: "image/png".into(), base64: DOT_PNG.into() };
    assert_eq!(read("docs/dot.png").await?, image);
    assert_eq!(read("docs/up/builder.md").await?, read("agents/builder.md").await?);
    assert_eq!(read("/workspace/README.md").await?, read("README.md").await?);
    assert_eq!(list(&mira, &project, "/workspace", None).await?, list(&mira, &project, "", None).await?);
    assert_refused(read("program").await, 400, "run_command");
    assert_refused(read("docs").await, 400, "is a folder");
    for path in ["outside", "absolute", "loop", "../README.md", "log/inner", "missing"] {
        assert_refused(read(path).await, 404, "list_files");
    }
    let download = DownloadRepositoryFile { project_id: project.project_id, path: "log".into(), r#ref: None };
    assert!(mira.call(download).await?.0.bytes(usize::MAX).await? == log);
    assert_eq!(
        list(&mira, &project, "./docs/", None).await?.to_string(),
        "docs/dot.png\n\"docs/two\\nlines\"\ndocs/up\n"
    );
    server.finish().await
}

#[tokio::test]
async fn twenty_thousand_files_are_pushed_listed_in_pages_and_cloned() -> TestResult {
    let (server, mira, project) = start().await?;
    let checkout = Checkout::of(&project, &mira.token).await?;
    let paths: Vec<_> = (0..20_000).map(|number| format!("src/{:03}/file-{number:05}.txt", number / 100)).collect();
    let files: String =
        paths.iter().map(|path| format!("M 100644 inline {path}\ndata {}\n{path}\n", path.len())).collect();
    let commit = "commit refs/heads/main\ncommitter T <t@example.com> 1 +0000\ndata 0\nfrom refs/heads/main^0\n";
    checkout.write("script", commit.to_owned() + &files)?;
    assert!(
        checkout
            .command("fast-import --quiet")
            .stdin(fs::File::open(checkout.path("script"))?)
            .status()
            .await?
            .success()
    );
    checkout.git("push").await?;

    let (mut listed, mut offset) = (Vec::new(), Some(0));
    while offset.is_some() {
        let page = list(&mira, &project, "src", offset).await?;
        assert!(page.to_string().len() < PAGE_CHARS + 100);
        listed.extend(page.entries.into_iter().map(|entry| entry.path));
        offset = page.next_offset;
    }
    assert!(listed == paths);
    assert_eq!(mira.call(file(&project, &paths[19_999])).await?.to_string(), paths[19_999]);
    let clone = Checkout::cloned_with("--bare", &project, &mira.token).await?;
    assert_eq!(clone.git("ls-tree -r main src").await?.lines().count(), 20_000);
    server.finish().await
}
