//! Where the model comes from, and what happens where it does not come.

use std::{
    fs,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use beeuni_api::Response;
use tokio::sync::watch;

use super::*;

const DEFAULT_MODEL: &str = "sentence-transformers/all-MiniLM-L6-v2";
const COMMIT: &str = "0123456789abcdef0123456789abcdef01234567";

/// It redirects to each file, as the real one does, and names the commit only to a HEAD, as some mirrors do.
fn hub_reply(request: &Received) -> Response {
    let path = request.path();
    let at = |revision| path.split_once(&format!("/{DEFAULT_MODEL}/resolve/{revision}/"));
    let commit = if request.method == "HEAD" { COMMIT } else { "" };
    match (at("main").or(at(COMMIT)), path.split_once("/store/")) {
        (Some((_, file)), _) => reply(307, &[("location", &format!("/store/{file}")), ("x-repo-commit", commit)], ""),
        (_, Some((_, file))) => reply(200, &[], fs::read(test_tool("embedding").join(file)).unwrap()),
        _ => reply(404, &[], ""),
    }
}

/// With the default model.
fn from_hub(hub: &Service) -> impl Fn(&mut Command) + use<> {
    let url = hub.url.clone();
    move |command| _ = command.env_remove("BEEUNI_EMBEDDING_MODEL").env("HF_ENDPOINT", &url)
}

/// Whether search passed, and what `doctor` said of it.
async fn diagnosis(server: &TestServer, configure: impl Fn(&mut Command)) -> TestResult<(bool, String)> {
    let mut doctor = server.command();
    configure(doctor.args([
        "doctor",
        "--json",
        "--sandbox",
        "none",
        "--listen",
        server.url.trim_start_matches("http://"),
    ]));
    let report: Value = serde_json::from_slice(&doctor.output().await?.stdout)?;
    let check = report["checks"].as_array().unwrap().iter().find(|check| check["name"] == "search").unwrap();
    Ok((check["ok"] == true, check["detail"].as_str().unwrap().into()))
}

#[tokio::test]
async fn the_first_connector_fetches_the_model_and_is_found_by_words_meanwhile() -> TestResult {
    let (release, released) = watch::channel(false);
    let hub = Service::start_async(move |request| {
        let mut released = released.clone();
        async move {
            _ = released.wait_for(|released| *released).await;
            hub_reply(&request)
        }
    })
    .await?;
    let mut workspace = Workspace::on(TestServer::start_with(from_hub(&hub)).await?).await?;
    workspace.mcp.call("search_api", json!({ "query": "list secrets" })).await?;
    assert_eq!((workspace.best("refund").await?, hub.received().len()), ("".into(), 0));

    workspace.declare_specs(&[("shop", SHOP), ("tracker", TRACKER)]).await?;
    assert_eq!(workspace.connector("shop").await?["indexing"], true);
    assert_eq!(workspace.best("refund").await?, "shop.create_refund");
    assert_eq!(workspace.best(PARAPHRASE).await?, "");

    release.send_replace(true);
    workspace.until_indexed().await?;
    assert_eq!(workspace.best(PARAPHRASE).await?, "shop.create_refund");
    assert_eq!(hub.received().iter().filter(|request| request.path() == "/store/model.safetensors").count(), 1);
    let cache = workspace.server.path("home/.cache/huggingface/hub/models--sentence-transformers--all-MiniLM-L6-v2");
    assert_eq!(fs::read_to_string(cache.join("refs/main"))?, COMMIT);
    assert!(cache.join("snapshots").join(COMMIT).join("1_Pooling/config.json").is_file());

    let requests = hub.received().len();
    workspace.server.restart_with(from_hub(&hub)).await?;
    assert_eq!(workspace.best(PARAPHRASE).await?, "shop.create_refund");
    let (is_ok, detail) = diagnosis(&workspace.server, from_hub(&hub)).await?;
    assert!(is_ok && detail.starts_with("by words and meaning"), "{detail}");
    assert_eq!(hub.received().len(), requests);
    workspace.server.finish().await
}

#[tokio::test]
async fn a_download_that_breaks_off_leaves_words_and_is_tried_again_later() -> TestResult {
    let is_broken = Arc::new(AtomicBool::new(true));
    let breaks = is_broken.clone();
    let hub = Service::start(move |request| match request.path() {
        "/store/model.safetensors" if breaks.load(Ordering::SeqCst) => {
            let parts = [Ok(bytes::Bytes::from("a start")), Err(std::io::Error::other("cut"))];
            reply(200, &[], beeuni_api::Body::from_stream(futures_util::stream::iter(parts)))
        }
        _ => hub_reply(request),
    })
    .await?;
    let workspace = shop(from_hub(&hub)).await?;
    workspace.until_indexed().await?;
    assert!(workspace.server.log().contains("Search goes on by words alone"));

    is_broken.store(false, Ordering::SeqCst);
    assert_eq!(workspace.best("refund").await?, "shop.create_refund");
    assert_eq!((workspace.is_indexing().await?, workspace.best(PARAPHRASE).await?), (false, "".into()));
    workspace.server.advance(Duration::from_secs(601))?;
    eventually("a second try", async || Ok(workspace.best(PARAPHRASE).await? == "shop.create_refund")).await?;
    workspace.server.finish().await
}

#[tokio::test]
async fn the_model_comes_through_the_proxy_into_the_folder_that_hf_home_names() -> TestResult {
    let (hub, proxy, home) = (Service::start(hub_reply).await?, Service::start(hub_reply).await?, tempfile::tempdir()?);
    let (configure, proxy_url, folder) = (from_hub(&hub), proxy.url.clone(), home.path().to_owned());
    let workspace = shop(move |serve| configure(serve.env("HTTP_PROXY", &proxy_url).env("HF_HOME", &folder))).await?;
    workspace.until_indexed().await?;
    assert_eq!(workspace.best(PARAPHRASE).await?, "shop.create_refund");
    assert!(hub.received().is_empty() && proxy.last().target.starts_with(&hub.url));
    assert!(home.path().join("hub/models--sentence-transformers--all-MiniLM-L6-v2/refs/main").is_file());
    workspace.server.finish().await
}

#[tokio::test]
async fn the_doctor_says_whether_the_model_can_be_fetched() -> TestResult {
    let (server, hub) = (TestServer::start().await?, Service::start(hub_reply).await?);
    for (variable, value, is_ok, words) in [
        ("BEEUNI_EMBEDDING_MODEL", "OFF", true, "by words alone"),
        ("BEEUNI_EMBEDDING_MODEL", DEFAULT_MODEL, true, "once the first connector has fetched"),
        ("BEEUNI_EMBEDDING_MODEL", "acme/missing", false, "the hub has no such model"),
        ("BEEUNI_EMBEDDING_MODEL", "/no/such/folder", false, "/no/such/folder cannot be used"),
        ("HF_HUB_OFFLINE", "1", false, "HF_HUB_OFFLINE is set"),
        ("HF_HOME", "/dev/null/cache", false, "cannot write in /dev/null/cache/hub"),
    ] {
        let said = diagnosis(&server, |doctor| {
            from_hub(&hub)(doctor);
            doctor.env(variable, value);
        });
        let said = said.await?;
        assert!(said.0 == is_ok && said.1.contains(words), "{said:?}");
    }
    assert!(hub.received().iter().all(|request| request.path().ends_with("/config.json")));
    server.finish().await
}

#[tokio::test]
async fn a_model_that_cannot_be_used_is_named_with_its_fault_and_leaves_words() -> TestResult {
    let mut workspace = shop(|_| {}).await?;
    let config = fs::read_to_string(test_tool("embedding/config.json"))?;
    let weights = fs::read(test_tool("embedding/model.safetensors"))?;
    let faults: [(_, &[u8], _); 5] = [
        ("config.json", &config.replace("\"bert\"", "\"mpnet\"").into_bytes(), "its model_type is \"mpnet\""),
        ("config.json", &config.replace("384", "768").into_bytes(), "does not fit the other files"),
        ("tokenizer.json", br#"{ "model": { "vocab": [["a", -1.5]] } }"#, "only WordPiece"),
        ("model.safetensors", b"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
        ("model.safetensors", &weights[..1 << 20], "it is damaged"),
    ];
    for (file, content, words) in faults {
        let folder = linked_model(&workspace.server)?;
        fs::remove_file(folder.join(file))?;
        fs::write(folder.join(file), content)?;
        let (is_ok, detail) = diagnosis(&workspace.server, using(&folder)).await?;
        assert!(!is_ok && detail.contains(words), "{detail}");

        workspace.server.restart_with(using(&folder)).await?;
        workspace.until_indexed().await?;
        assert_eq!(workspace.best("refund").await?, "shop.create_refund");
        assert!(workspace.server.log().contains(&detail));
    }
    workspace.server.finish().await
}
