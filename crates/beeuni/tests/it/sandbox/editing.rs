//! Saving without undoing anybody's change, arranging files, and uploads.

use std::io;

use beeuni_api::{Body, sandbox_files::*};
use futures_util::{StreamExt, future::join_all, stream};

use super::*;

impl Bench {
    async fn open_text(&self, path: &str) -> Result<OpenedText, Problem> {
        self.mira.call(OpenSandboxText { session_id: self.session_id, path: path.into() }).await
    }

    async fn save(&self, path: &str, text: &str, version: Option<&str>) -> Result<SavedText, Problem> {
        let (path, text, version) = (path.into(), text.into(), version.map(Into::into));
        self.mira.call(SaveSandboxText { session_id: self.session_id, path, text, version }).await
    }

    async fn upload(&self, path: &str, replace: bool, content: Body) -> Result<WrittenFile, Problem> {
        let input = UploadSandboxFile { session_id: self.session_id, path: path.into(), replace: Some(replace) };
        self.mira.upload(input, content).await
    }
}

#[tokio::test]
async fn a_save_lands_only_on_the_version_that_was_opened() -> TestResult {
    let bench = Bench::start("").await?;
    bench
        .output(r"mkdir d; printf 'a\r\nb\nc\n' > d/f; chmod 750 d/f; touch -d 2020-01-01 d/f; ln -s d/f link")
        .await?;
    let opened = bench.open_text("link").await?;
    assert_eq!(opened.text, "a\r\nb\nc\n");
    assert_says(&bench.output("sha256sum d/f").await?, &opened.version);

    // The same file, size and time.
    bench.output(r"printf 'a\r\nb\nC\n' > d/f; touch -d 2020-01-01 d/f").await?;
    let stale = bench.save("link", "A\r\nb\nc\n", Some(&opened.version)).await.unwrap_err();
    assert_eq!((stale.status, &*stale.code), (409, FILE_CHANGED));
    let combine = |text: &str| {
        let (path, base, text) = ("link".into(), opened.text.clone(), text.into());
        bench.mira.call(CombineSandboxText { session_id: bench.session_id, path, base, text })
    };
    let (both, clash) = (combine("A\r\nb\nc\n").await?, combine("a\r\nb\nmine\n").await?);
    assert_eq!((&*both.text, both.clashes, clash.clashes), ("A\r\nb\nC\n", 0, 1));
    assert_says(&both.changes, "-c\n+C\n");
    assert_says(&clash.text.replace('\r', ""), "<<<<<<< yours\nmine\n=======\nC\n>>>>>>> sandbox\n");

    let texts: Vec<_> = (0..8).map(|number| number.to_string()).collect();
    let saves = join_all(texts.iter().map(|text| bench.save("link", text, Some(&both.current.version)))).await;
    let [(text, saved)] = texts.iter().zip(saves.iter()).filter(|(_, save)| save.is_ok()).collect::<Vec<_>>()[..]
    else {
        panic!("exactly one must land: {saves:?}");
    };
    assert_eq!(bench.output("cat link; stat -c ' %a' d/f; ls -A d").await?, format!("{text} 750\nf"));

    assert_says(&bench.save("link", "new", None).await.unwrap_err().detail, "exists already");
    bench.output("rm -r d").await?;
    assert_says(&bench.save("d/f", "x", Some(&saved.clone()?.version)).await.unwrap_err().detail, "deleted or moved");
    bench.output(r"test ! -e d; printf 'caf\xe9' > latin; truncate -s 5M long").await?;
    assert_says(&bench.open_text("latin").await.unwrap_err().detail, "not UTF-8, at byte 3");
    assert_says(&bench.open_text("long").await.unwrap_err().detail, "over 4 MiB");
    bench.server.finish().await
}

#[tokio::test]
async fn moving_replaces_nothing_and_deleting_spares_the_workspace_and_what_a_link_leads_to() -> TestResult {
    let bench = Bench::start("").await?;
    let session_id = bench.session_id;
    let relocate =
        |path: &str, to: &str| bench.mira.call(MoveSandboxFile { session_id, path: path.into(), to: to.into() });
    let delete =
        |path: &str, recursive| bench.mira.call(DeleteSandboxFile { session_id, path: path.into(), recursive });
    bench.mira.call(MakeSandboxFolder { session_id, path: "t/sub".into() }).await?;
    bench.output("cd t; touch B a c sub/kept; ln -s sub link").await?;
    let names = bench.mira.call(ListSandboxNames { session_id, path: Some("t".into()) }).await?;
    assert_eq!([names.folders.join(" "), names.files.join(" ")], ["link sub", "a B c"]);

    assert_says(&relocate("t/a", "t/B").await.unwrap_err().detail, "exists already");
    assert_says(&relocate("t", "t/sub/t").await.unwrap_err().detail, "into itself");
    relocate("t/a", "t/new/a").await?;
    delete("t/link/", Some(true)).await?;
    assert_says(&delete("t/sub", None).await.unwrap_err().detail, "`recursive`");
    for vital in ["", ".", "t/..", "~", "/"] {
        assert_says(&delete(vital, Some(true)).await.unwrap_err().detail, "The sandbox needs");
    }
    assert_eq!(bench.output("find t ! -type d | LC_ALL=C sort | xargs").await?, "t/B t/c t/new/a t/sub/kept");
    delete("t", Some(true)).await?;
    bench.output("test ! -e t").await?;
    bench.server.finish().await
}

#[tokio::test]
async fn an_upload_streams_past_the_size_of_a_write_and_one_that_fails_changes_nothing() -> TestResult {
    let bench = Bench::start("--sandbox-disk-mib 64").await?;
    let mebibytes = |count| stream::repeat_with(|| Ok(vec![7; 1 << 20].into())).take(count);
    assert_eq!(bench.upload("up/big", false, Body::from_stream(mebibytes(40))).await?.bytes, 40 << 20);
    assert_eq!(bench.upload("up/big", false, "small".into()).await.unwrap_err().code, FILE_CHANGED);
    bench.upload("up/big", true, "small".into()).await?;

    let broken = mebibytes(3).chain(stream::iter([Err(io::Error::other("unplugged"))]));
    bench.upload("up/big", true, Body::from_stream(broken)).await.unwrap_err();
    let refused = bench.upload("up/big", true, Body::from_stream(mebibytes(70))).await.unwrap_err();
    assert_says(&refused.detail, "no room on the sandbox's disk");
    eventually("the drafts to go", async || Ok(bench.output("ls -A up; cat up/big").await? == "big\nsmall")).await?;
    bench.server.finish().await
}
