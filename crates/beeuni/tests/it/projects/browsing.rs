//! Folders, search, archives, history and branches.

use beeuni_api::{
    browse::{ArchiveFormat, BrowseRepository, DownloadRepositoryArchive, SearchRepository},
    files::{EntryKind, ListBranches},
    history::{GetCommit, ListCommits},
};

use super::*;

fn commits(project: &Project, path: &str) -> ListCommits {
    let (project_id, path) = (project.project_id, Some(path.into()));
    ListCommits { project_id, r#ref: None, not_in: None, path, limit: None, cursor: None }
}

#[tokio::test]
async fn a_folder_comes_in_pages_with_its_folders_first_and_an_archive_holds_it_whole() -> TestResult {
    let (server, mira, project) = start().await?;
    let (checkout, project_id) = (Checkout::of(&project, &mira.token).await?, project.project_id);
    (0..500).try_for_each(|number| checkout.write(&format!("big/f{number:03}"), "abc"))?;
    std::os::unix::fs::symlink("big/Zoo", checkout.path("link"))?;
    checkout.commit(&[("big/Zoo/a b.txt", "a"), ("big/ReadMe.MD", "# Big")]).await?;
    checkout.git("push").await?;
    let at = |path: &str, offset| BrowseRepository { project_id, path: Some(path.into()), r#ref: None, offset };

    let first = mira.call(at("/big/", None)).await?;
    assert_eq!((first.size, first.next_offset, first.readme.as_deref()), (502, Some(500), Some("big/ReadMe.MD")));
    let start: Vec<_> = first.entries[..2].iter().map(|entry| (&*entry.path, entry.size)).collect();
    assert_eq!(start, [("big/Zoo", None), ("big/f000", Some(3))]);
    let last = mira.call(at("big", first.next_offset)).await?;
    assert_eq!((last.entries.len(), last.next_offset), (2, None));
    let file = mira.call(at("link/a b.txt", None)).await?;
    assert_eq!((&*file.path, file.kind, file.size), ("big/Zoo/a b.txt", EntryKind::File, 1));
    assert_eq!(checkout.git(&format!("show {}", file.version)).await?, "a");
    assert_refused(mira.call(at("../x", None)).await, 404, "leads to nothing");

    let archive = |path: &str| DownloadRepositoryArchive {
        project_id,
        path: Some(path.into()),
        r#ref: None,
        format: Some(ArchiveFormat::TarGz),
    };
    for (path, inside) in [("", "web-site/big/Zoo/a b.txt"), ("link", "Zoo/a b.txt")] {
        checkout.write("out.tgz", mira.call(archive(path)).await?.0.bytes(usize::MAX).await?)?;
        let unpacked =
            std::process::Command::new("tar").arg("-xzOf").arg(checkout.path("out.tgz")).arg(inside).output()?;
        assert_eq!(unpacked.stdout, b"a");
    }
    assert_refused(mira.call(archive("README.md")).await, 400, "is no folder");
    server.finish().await
}

#[tokio::test]
async fn a_search_finds_names_and_lines_and_its_pages_outlast_a_push() -> TestResult {
    let (server, mira, project) = start().await?;
    let long = format!("{}zébra{}", "é".repeat(9000), "x".repeat(9000));
    let files = [("a/Zébra.txt", "\u{feff}ZÉBRA one\r\nno\r\nzébra.*\r\n"), ("b.bin", "\0zébra"), ("c.min.js", &long)];
    mira.push_files(&project, &files).await?;
    let search = |query: &str| SearchRepository {
        project_id: project.project_id,
        query: query.into(),
        path: None,
        r#ref: None,
        regex: None,
        case_sensitive: None,
        limit: None,
        cursor: None,
    };
    let lines = async |search: SearchRepository| -> TestResult<Vec<_>> {
        Ok(mira.call(search).await?.lines.into_iter().map(|found| found.line).collect())
    };

    assert_eq!(lines(search("a.*")).await?, [3]);
    assert_eq!(lines(SearchRepository { regex: Some(true), ..search("^zébra \\w+$") }).await?, [1]);
    assert_eq!(
        lines(SearchRepository { case_sensitive: Some(true), path: Some("a".into()), ..search("zébra") }).await?,
        [3]
    );
    assert_refused(mira.call(SearchRepository { regex: Some(true), ..search("(a") }).await, 400, "unclosed group");
    assert_refused(mira.call(SearchRepository { cursor: Some("7".into()), ..search("a") }).await, 400, "no cursor");

    let first = mira.call(SearchRepository { limit: Some(1), ..search("zébra") }).await?;
    assert_eq!((&first.paths[..], first.lines[0].parts()), (&["a/Zébra.txt".to_owned()][..], ["", "ZÉBRA", " one"]));
    mira.push_files(&project, &[("0.txt", "zébra")]).await?;
    let rest = mira.call(SearchRepository { cursor: first.next_cursor, ..search("zébra") }).await?;
    let found: Vec<_> = rest.lines.iter().map(|found| (&*found.path, found.line, found.parts()[1])).collect();
    assert_eq!(found, [("a/Zébra.txt", 3, "zébra"), ("c.min.js", 1, "zébra")]);
    assert!(rest.lines[1].text.len() < 400 && rest.paths.is_empty() && rest.next_cursor.is_none());
    server.finish().await
}

#[tokio::test]
async fn history_is_of_a_ref_or_a_path_and_branches_say_how_far_they_are_from_main() -> TestResult {
    let (server, mira, project) = start().await?;
    let (checkout, project_id) = (Checkout::of(&project, &mira.token).await?, project.project_id);
    let (one, two) = (checkout.commit(&[("*.txt", "1")]).await?, checkout.commit(&[("src/a.txt", "2")]).await?);
    checkout.git("checkout -b Fix HEAD~1").await?;
    checkout.git("commit --allow-empty -m Subject -m Body").await?;
    checkout.git("checkout --orphan pages").await?;
    checkout.commit(&[]).await?;
    checkout.git("push origin main Fix pages main~2:refs/heads/old").await?;
    let ids = async |asked: ListCommits| -> TestResult<Vec<_>> {
        Ok(mira.call(asked).await?.commits.into_iter().map(|commit| commit.commit).collect())
    };

    assert_eq!(ids(commits(&project, "*.txt")).await?, [&*one]);
    assert_eq!(ids(commits(&project, "/workspace/src/")).await?, [&*two]);
    assert_eq!(ids(commits(&project, "--all")).await?.len(), 0);
    assert_eq!(ids(ListCommits { not_in: Some("Fix".into()), ..commits(&project, "") }).await?, [&*two]);
    assert_refused(mira.call(commits(&project, "../x")).await, 400, "no path in a repository");
    let fix = mira.call(GetCommit { project_id, commit: "Fix".into() }).await?;
    assert_eq!((&*fix.subject, &*fix.body, &*fix.author_name, &*fix.parents[0]), ("Subject", "Body", "Tester", &*one));

    let branches = async |query: &str| -> TestResult<Vec<_>> {
        let asked =
            ListBranches { project_id, query: Some(query.into()), compare: Some(true), limit: None, cursor: None };
        let branches = mira.call(asked).await?.branches.into_iter();
        Ok(branches
            .map(|branch| format!("{} +{} -{}", branch.name, branch.ahead.unwrap(), branch.behind.unwrap()))
            .collect())
    };
    assert_eq!(branches("").await?, ["main +0 -0", "Fix +1 -1", "old +0 -2", "pages +1 -3"]);
    assert_eq!(branches("fI").await?, ["Fix +1 -1"]);

    let first = mira.call(ListCommits { limit: Some(1), ..commits(&project, "") }).await?;
    mira.push_files(&project, &[]).await?;
    assert_eq!(
        ids(ListCommits { cursor: first.next_cursor, ..commits(&project, "") }).await?,
        [one, project.main_commit.clone()]
    );
    server.finish().await
}

#[tokio::test]
async fn a_long_history_is_indexed_once_it_has_been_pushed() -> TestResult {
    let (server, mira, project) = start().await?;
    let checkout = Checkout::of(&project, &mira.token).await?;
    let commit = |n| {
        format!(
            "commit refs/heads/long\ncommitter A <a@b> {n} +0000\ndata 0\nM 644 inline f{}\ndata 5\n{n:05}\n",
            n % 50
        )
    };
    checkout.write("script", (0..1500).map(commit).collect::<String>())?;
    let script = fs::File::open(checkout.path("script"))?;
    assert!(checkout.command("fast-import --quiet").stdin(script).status().await?.success());
    checkout.git("push origin long").await?;

    let graph = repository(&server, &project).join("objects/info/commit-graph");
    let written = async {
        while !graph.exists() {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(120), written).await?;
    assert_eq!(
        mira.call(ListCommits { r#ref: Some("long".into()), ..commits(&project, "f7") }).await?.commits.len(),
        30
    );
    let session = mira.open_sandbox(&project).await?;
    let counted = mira.run(session.session_id, "git fetch -q origin long && git rev-list --count FETCH_HEAD").await?;
    assert_eq!((&*counted.stdout, &*counted.stderr), ("1500\n", ""));
    server.finish().await
}
