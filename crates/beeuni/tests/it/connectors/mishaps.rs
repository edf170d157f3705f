//! Services that fail, stall, flood or point elsewhere.

use std::{io::Write, time::Duration};

use beeuni_api::Body;
use bytes::Bytes;
use futures_util::{StreamExt, stream};
use serde_json::{Value, json};

use super::*;
use crate::sandbox::process_field;

impl Workspace {
    async fn error_of(&self, action: &str, id: &str) -> TestResult<Value> {
        let result: Value = serde_json::from_str(&self.failed_call(action, json!({ "id": id })).await?)?;
        assert_eq!(result["status"], "error");
        Ok(result)
    }
}

fn assert_says(result: &Value, words: &str, may_have_run: bool) {
    assert!(result["detail"].as_str().unwrap().contains(words), "{result}");
    assert_eq!(result["may_have_run"] == true, may_have_run, "{result}");
}

#[tokio::test]
async fn a_services_error_comes_back_whole_and_is_not_retried() -> TestResult {
    let headers = [("content-type", "application/json"), ("retry-after", "17")];
    let service = Service::start(move |_| reply(429, &headers, r#"{"error":"slow down"}"#)).await?;
    let workspace = Workspace::with_tracker(&service, ALLOW_ALL).await?;
    let result = workspace.error_of("tracker.delete_issue", "1").await?;
    assert_eq!([&result["http_status"], &result["retry_after"]], [&json!(429), &json!("17")]);
    assert_eq!((&result["data"], service.received().len()), (&json!({ "error": "slow down" }), 1));
    workspace.server.finish().await
}

#[tokio::test]
async fn an_endless_a_swelling_or_a_broken_reply_is_an_error() -> TestResult {
    let mut zeros = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    zeros.write_all(&vec![b'0'; 17 << 20])?;
    let swelling = Bytes::from(zeros.finish()?);
    let service = Service::start(move |request| match request.path() {
        "/issues/endless" => {
            reply(200, &[], Body::from_stream(stream::repeat(Bytes::from(vec![b' '; 1 << 16])).map(Ok)))
        }
        "/issues/swelling" => reply(200, &[("content-encoding", "gzip")], swelling.clone()),
        _ => reply(200, &[], Body::from_stream(stream::iter([Ok("{".into()), Err(std::io::Error::other("gone"))]))),
    })
    .await?;
    let workspace = Workspace::with_tracker(&service, ALLOW_ALL).await?;
    assert_says(&workspace.error_of("tracker.get_issue", "endless").await?, "more than the limit", false);
    assert_says(&workspace.error_of("tracker.get_issue", "swelling").await?, "more than the limit", false);
    assert_says(&workspace.error_of("tracker.delete_issue", "broken").await?, "may have run", true);
    assert_eq!(service.received().len(), 3);
    workspace.server.finish().await
}

#[tokio::test]
async fn many_endless_replies_at_once_take_no_more_memory_than_a_few() -> TestResult {
    const CALLS: usize = 64;
    let all_asked = std::sync::Arc::new(tokio::sync::Barrier::new(CALLS));
    let service = Service::start_async(move |_| {
        let all_asked = all_asked.clone();
        async move {
            all_asked.wait().await;
            reply(200, &[], Body::from_stream(stream::repeat(Bytes::from(vec![b' '; 1 << 16])).map(Ok)))
        }
    })
    .await?;
    let workspace = Workspace::with_tracker(&service, "").await?;
    let calls = (0..CALLS).map(|_| workspace.error_of("tracker.get_issue", "1"));
    for result in futures_util::future::try_join_all(calls).await? {
        assert_says(&result, "more than the limit", false);
    }
    let peak_kib: u64 = process_field(workspace.server.pid(), "VmHWM").unwrap().trim_end_matches(" kB").parse()?;
    assert!(peak_kib < 640 << 10, "{peak_kib} KiB, where {CALLS} whole replies are 1 GiB");
    workspace.server.finish().await
}

#[tokio::test]
async fn a_silent_or_dripping_service_is_given_up_before_the_client_gives_up() -> TestResult {
    let service = Service::start_async(|request| async move {
        if request.method == "DELETE" {
            return std::future::pending().await;
        }
        let drops = stream::repeat(()).then(|()| tokio::time::sleep(Duration::from_millis(200)));
        reply(200, &[], Body::from_stream(drops.map(|()| Ok(" ".into()))))
    })
    .await?;
    let workspace = Workspace::with_tracker(&service, ALLOW_ALL).await?;
    let (change, read) = tokio::try_join!(
        workspace.error_of("tracker.delete_issue", "1"),
        workspace.error_of("tracker.get_issue", "1")
    )?;
    assert_says(&change, "within 45 s. The call may have run", true);
    assert_says(&read, "within 45 s", false);
    assert_eq!(service.received().len(), 2);
    workspace.server.finish().await
}

#[tokio::test]
async fn only_a_read_follows_a_redirect_to_another_origin_and_only_past_the_guard() -> TestResult {
    let (allowed, barred) = (Service::echoing().await?, Service::echoing().await?);
    let (to_allowed, to_barred) = (allowed.url.clone(), barred.url.clone());
    let service = Service::start(move |request| match request.path() {
        "/issues/allowed" => reply(307, &[("location", &to_allowed)], ""),
        "/issues/barred" => reply(302, &[("location", &to_barred)], ""),
        "/issues/moved" => reply(308, &[("location", "here")], ""),
        "/issues/loop" => reply(302, &[("location", "loop")], ""),
        _ => echo(request),
    })
    .await?;
    let hosts = [&service, &allowed].map(|it| it.url.replace("http://", "")).join(",");
    let server = TestServer::start_with(move |serve| _ = serve.args(["--allow-private-host", &hosts])).await?;
    let workspace = Workspace::on(server).await?;
    workspace.declare_tracker(&service, &format!("    headers: {{ x-team: bees }}\n{ALLOW_ALL}")).await?;

    workspace.call("tracker.get_issue", json!({ "id": "allowed" })).await?;
    assert_eq!([service.last().header("x-team"), allowed.last().header("x-team")], ["bees", ""]);
    assert_says(&workspace.error_of("tracker.delete_issue", "allowed").await?, "not followed", false);
    assert_says(&workspace.error_of("tracker.get_issue", "barred").await?, "--allow-private-host", false);
    assert_says(&workspace.error_of("tracker.get_issue", "loop").await?, "redirected more than", false);
    assert_eq!([allowed.received().len(), barred.received().len()], [1, 0]);

    let moved = workspace.call("tracker.delete_issue", json!({ "id": "moved" })).await?;
    assert_eq!([&moved["data"]["method"], &moved["data"]["target"]], ["DELETE", "/issues/here"]);
    workspace.server.finish().await
}
