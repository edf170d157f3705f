//! Reading, writing, listing and searching files.

use beeuni_api::{
    files::{FileContent, Position},
    sandbox::{DownloadSandboxFile, Encoding, GlobSandboxFiles, GrepSandboxFiles, ListSandboxFiles, ReadSandboxFile},
};

use super::*;

impl Bench {
    fn page(&self, path: &str) -> ReadSandboxFile {
        ReadSandboxFile { session_id: self.session_id, path: path.into(), offset: None, limit: None, column: None }
    }

    pub(super) async fn read(&self, path: &str) -> Result<String, Problem> {
        Ok(self.mira.call(self.page(path)).await?.to_string())
    }
}

#[tokio::test]
async fn a_write_makes_folders_and_keeps_modes_and_links() -> TestResult {
    let bench = Bench::start("").await?;
    let written = bench.write("new/./deep/é.txt", "\u{feff}a\r\nb").await?;
    assert_eq!((&*written.path, written.bytes), ("/workspace/new/deep/é.txt", 7));

    bench
        .output("echo old > new/run; chmod 750 new/run; ln -s new/run link; echo kept > locked; chmod 444 locked")
        .await?;
    bench.write("link", "echo new").await?;
    let after = bench.output("./link; stat -c '%a %F' link new/run new/deep/*; ls -A new").await?;
    assert_eq!(after, "new\n777 symbolic link\n750 regular file\n644 regular file\ndeep\nrun");

    bench.output("mkfifo pipe; ln -s loop loop").await?;
    for (path, why) in [
        ("locked", "chmod"),
        ("new", "is a folder"),
        ("other/", "Add a file's name"),
        ("locked/below", "where a folder is needed"),
        ("/usr/file", "read-only"),
        ("pipe", "pipe, socket or device"),
        ("loop", "symbolic links"),
    ] {
        assert_says(&bench.write(path, &"x".repeat(1 << 20)).await.unwrap_err().detail, why);
    }
    assert_eq!(bench.read("locked").await?, "kept\n");
    bench.server.finish().await
}

#[tokio::test]
async fn bytes_go_in_as_base64_and_come_out_whole() -> TestResult {
    let bench = Bench::start("").await?;
    let session_id = bench.session_id;
    let write = |content: String| {
        bench.mira.call(WriteSandboxFile {
            session_id,
            path: "~/a.png".into(),
            content,
            encoding: Some(Encoding::Base64),
        })
    };
    write(format!("{}\r\n{}\r\n", &DOT_PNG[..4], &DOT_PNG[4..])).await?;
    let image = FileContent::Image { media_type: "image/png".into(), base64: DOT_PNG.into() };
    assert_eq!(bench.mira.call(bench.page("/home/agent/a.png")).await?, image);
    assert_says(&write("not base64!".into()).await.unwrap_err().detail, "is not base64");

    write("AAEC".repeat(1_000_000)).await?;
    let download = bench.mira.call(DownloadSandboxFile { session_id, path: "~/a.png".into() }).await?;
    assert!(download.0.bytes(usize::MAX).await? == [0, 1, 2].repeat(1_000_000));
    assert_says(&bench.read("~/a.png").await.unwrap_err().detail, "run_command");
    bench.server.finish().await
}

#[tokio::test]
async fn a_long_text_comes_in_pages() -> TestResult {
    let bench = Bench::start("").await?;
    bench.output(r"seq 2000000 > lines; head -c 120000 /dev/zero | tr '\0' x > wide; : > empty").await?;
    let deep = ReadSandboxFile { offset: Some(1_999_990), limit: Some(2), ..bench.page("lines") };
    assert_eq!(
        bench.mira.call(deep).await?.to_string(),
        "1999991\n1999992\n\nMore follows. Continue with offset=1999992"
    );

    let middle = ReadSandboxFile { column: Some(50_000), ..bench.page("wide") };
    let FileContent::Text(page) = bench.mira.call(middle).await? else { panic!("not text") };
    assert_eq!((page.text.len(), page.next), (50_000, Some(Position { offset: 0, column: 100_000 })));
    assert_eq!(bench.read("empty").await?, "");
    assert_says(&bench.read("/proc/meminfo").await?, "MemTotal");
    bench.server.finish().await
}

#[tokio::test]
async fn nothing_that_is_not_a_plain_file_hangs_a_read() -> TestResult {
    let bench = Bench::start("").await?;
    bench.output("mkfifo pipe; ln -s /dev/urandom random; truncate -s 9G sparse").await?;
    for (path, why) in [
        ("pipe", "pipe, socket or device"),
        ("random", "pipe, socket or device"),
        ("/dev/zero", "pipe, socket or device"),
        ("sparse", "binary"),
        ("agents", "is a folder"),
        ("absent", "nothing at /workspace/absent"),
    ] {
        assert_says(&bench.read(path).await.unwrap_err().detail, why);
    }
    bench.launch("echo line > growing; echo begun; while :; do echo line >> growing; sleep 0.001; done").await?;
    assert!(bench.read("growing").await?.starts_with("line\n"));
    bench.server.finish().await
}

#[tokio::test]
async fn a_folder_is_listed_in_order_and_in_pages() -> TestResult {
    let bench = Bench::start("").await?;
    bench
        .output("mkdir -p few/b many; touch few/{c,.a}; ln -s gone few/d; cd many; seq -f %0100g 700 | xargs touch")
        .await?;
    let list = |path: &str, offset| {
        bench.mira.call(ListSandboxFiles { session_id: bench.session_id, path: Some(path.into()), offset })
    };
    assert_eq!(list("few", None).await?.to_string(), ".a\nb/\nc\nd\n");
    let first = list("many", None).await?;
    let second = list("many", first.next_offset).await?;
    assert_eq!((first.entries.len() + second.entries.len(), second.next_offset), (700, None));
    assert_says(&list("few/c", None).await.unwrap_err().detail, "is a file");
    bench.server.finish().await
}

#[tokio::test]
async fn searches_leave_out_what_git_ignores_and_say_when_they_stop_early() -> TestResult {
    let bench = Bench::start("").await?;
    let session_id = bench.session_id;
    bench
        .output(
            r"mkdir -p src/deep built .config; echo built > .gitignore; mkfifo src/pipe
              printf '\357\273\277needle\r\nhay\r\nNEEDLE\r\n' > src/a.ts; printf 'needle\0' > src/b.bin
              echo needle | tee src/deep/c.tsx built/d.ts .config/e.ts .git/f.ts
              printf '%05000dpin%05000d' 0 0 > wide",
        )
        .await?;
    let glob = |pattern: &str, path: Option<&str>, limit| {
        bench.mira.call(GlobSandboxFiles { session_id, pattern: pattern.into(), path: path.map(Into::into), limit })
    };
    assert_eq!(glob("*.{ts,tsx}", None, None).await?.paths, [".config/e.ts", "src/a.ts", "src/deep/c.tsx"]);
    assert_eq!(glob("./src/*.ts*", None, None).await?.paths, ["src/a.ts"]);
    assert_eq!(glob("*.ts", Some("built"), None).await?.paths, ["built/d.ts"]);
    assert!(glob("*.ts", None, Some(1)).await?.truncated && !glob("*.ts", None, Some(2)).await?.truncated);
    assert_says(&glob("{", None, None).await.unwrap_err().detail, "glob is not valid");

    let grep = |pattern: &str| GrepSandboxFiles {
        session_id,
        pattern: pattern.into(),
        path: None,
        glob: None,
        ignore_case: None,
        limit: None,
    };
    let lines = async |grep: GrepSandboxFiles| {
        let found = bench.mira.call(grep).await.unwrap().matches;
        found.iter().map(|found| format!("{}:{}:{}", found.path, found.line, found.text)).collect::<Vec<_>>()
    };
    assert_eq!(
        lines(grep("^needle$")).await,
        [".config/e.ts:1:needle", "src/a.ts:1:needle", "src/deep/c.tsx:1:needle"]
    );
    let narrowed = GrepSandboxFiles { glob: Some("a.ts".into()), ignore_case: Some(true), ..grep("needle") };
    assert_eq!(lines(narrowed).await, ["src/a.ts:1:needle", "src/a.ts:3:NEEDLE"]);
    let in_one_file = GrepSandboxFiles { path: Some("wide".into()), ..grep("pin") };
    assert_eq!(lines(in_one_file).await, [format!("wide:1:…{:0100}pin{:0297}…", 0, 0)]);
    assert_says(&bench.mira.call(grep("(")).await.unwrap_err().detail, "unclosed group");
    bench.server.finish().await
}
