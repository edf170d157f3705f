//! Against servers that misbehave, or that have to show what they were sent.

use std::{collections::HashSet, sync::Arc};

use beeuni_api::{
    Body, ProjectRole, Response,
    review::{GetApproval, Verdict},
};
use bytes::Bytes;
use futures_util::{StreamExt, stream};
use parking_lot::Mutex;

use super::*;
use crate::connectors::approvals;

const EVENTS: &[(&str, &str)] = &[("content-type", "text/event-stream")];

/// A server of the legacy era.
struct Scripted {
    service: Service,
    sessions: Arc<Mutex<HashSet<String>>>,
}

fn result(message: &Value, result: Value) -> Response {
    json_reply(200, &json!({ "jsonrpc": "2.0", "id": message["id"], "result": result }))
}

fn message_of(request: &Received) -> Value {
    serde_json::from_slice(&request.body).unwrap_or_default()
}

impl Scripted {
    /// `script` answers each request that is in a session.
    async fn start(script: impl Fn(&Value) -> Response + Send + Sync + 'static) -> TestResult<Self> {
        let sessions = Arc::<Mutex<HashSet<String>>>::default();
        let open = sessions.clone();
        let service = Service::start(move |request| match (message_of(request), request.header("mcp-session-id")) {
            (message, "") if message["method"] == "initialize" => {
                let id = beeuni_api::RequestId::generate().to_string();
                let mut reply = result(&message, json!({ "protocolVersion": "2025-06-18" }));
                reply.headers_mut().insert("mcp-session-id", id.parse().unwrap());
                open.lock().insert(id);
                reply
            }
            (_, "") => reply(400, &[], "No session"),
            (_, id) if !open.lock().contains(id) => reply(404, &[], "No such session"),
            (message, _) if message["id"].is_null() => reply(202, &[], ""),
            (message, _) => script(&message),
        });
        Ok(Self { service: service.await?, sessions })
    }

    /// With the one tool `send`, which `call` runs.
    async fn with_tool(call: impl Fn(&Value) -> Response + Send + Sync + 'static) -> TestResult<(Self, Workspace)> {
        let scripted = Self::start(move |message| match message["method"] == "tools/list" {
            true => result(message, json!({ "tools": [{ "name": "send" }] })),
            false => call(message),
        });
        let (scripted, workspace) = (scripted.await?, Workspace::open().await?);
        workspace.declare_notes(json!({ "url": scripted.service.url, "headers": { "X-Team": "bees" } }), &[]).await?;
        Ok((scripted, workspace))
    }

    fn calls(&self) -> Vec<Received> {
        self.service.received().into_iter().filter(|request| message_of(request)["method"] == "tools/call").collect()
    }
}

#[tokio::test]
async fn every_page_of_tools_is_read_and_a_faulty_tool_sinks_none() -> TestResult {
    let scripted = Scripted::start(|message| {
        let page = match message["params"]["cursor"].as_str() {
            None => {
                json!({ "tools": [{ "name": "a", "annotations": { "readOnlyHint": "yes" } }, 7], "nextCursor": "2" })
            }
            Some("2") => json!({ "tools": [], "nextCursor": "3" }),
            _ => {
                json!({ "tools": [{ "name": "Get/B", "annotations": { "readOnlyHint": true } }, {}], "nextCursor": null })
            }
        };
        result(message, page)
    });
    let workspace = Workspace::open().await?;
    workspace.declare_notes(json!({ "url": scripted.await?.service.url }), &[]).await?;
    let connector = workspace.connector("notes").await?;
    assert_eq!((&connector["action_count"], &connector["skipped_count"]), (&json!(2), &json!(2)));
    assert_eq!([workspace.notes_risk("a").await?, workspace.notes_risk("get_b").await?], ["destructive", "read"]);
    workspace.server.finish().await
}

#[tokio::test]
async fn what_is_no_mcp_server_is_named_as_such() -> TestResult {
    let endless =
        Scripted::start(|message| result(message, json!({ "tools": [], "nextCursor": message["id"] }))).await?;
    let elsewhere = Service::echoing().await?;
    let pointer = format!("event: endpoint\ndata: {}/messages\n\n", elsewhere.url);
    let site = Service::start(move |request| match (request.path(), &*request.method) {
        ("/page", _) => reply(200, &[("content-type", "text/html")], "<h1>Welcome</h1>"),
        ("/sse", "GET") => reply(200, EVENTS, pointer.clone()),
        ("/private", _) => reply(401, &[], ""),
        _ => reply(404, &[], ""),
    });
    let (site, workspace) = (site.await?.url, Workspace::open().await?);
    for (declaration, cause) in [
        (json!({ "url": format!("{site}/page") }), "is not MCP"),
        (json!({ "url": format!("{site}/missing") }), "404 Not Found. Check the address"),
        (json!({ "url": format!("{site}/sse"), "transport": "sse" }), "another origin"),
        (json!({ "url": endless.service.url }), "limit of 1000 pages"),
        (json!({ "url": format!("{site}/private") }), "401"),
    ] {
        workspace.declare_notes(declaration, &[]).await?;
        assert_has(&workspace.notes_sync_error().await?, cause);
    }
    assert_eq!(workspace.connector("notes").await?["connected"], false);
    assert!(elsewhere.received().is_empty());
    workspace.server.finish().await
}

#[tokio::test]
async fn a_write_is_sent_again_only_where_its_session_had_expired() -> TestResult {
    let runs = Arc::new(Mutex::new(0));
    let counted = runs.clone();
    let (scripted, workspace) = Scripted::with_tool(move |message| {
        *counted.lock() += 1;
        match message["params"]["arguments"]["then"].as_str() {
            Some("404") => reply(404, &[], "No such mailbox"),
            Some("silence") => reply(200, EVENTS, ": nothing more\n\n"),
            Some("error") => {
                json_reply(200, &json!({ "id": message["id"], "error": { "code": -32603, "message": "Oops" } }))
            }
            Some("429") => reply(429, &[("retry-after", "7")], "Slow down"),
            _ => result(message, json!({ "content": [], "structuredContent": { "id": u64::MAX } })),
        }
    })
    .await?;
    workspace.notes_data("send", json!({})).await?;
    scripted.sessions.lock().clear();
    assert_eq!(workspace.notes_data("send", json!({})).await?, json!({ "id": u64::MAX }));
    assert_eq!((*runs.lock(), scripted.calls().len()), (2, 3));

    let then = async |then| workspace.notes_failure("send", json!({ "then": then })).await;
    assert_eq!(then("404").await?["http_status"], 404);
    assert_eq!(then("silence").await?["may_have_run"], true);
    assert_eq!(then("error").await?["data"], json!({ "code": -32603, "message": "Oops" }));
    assert_eq!(then("429").await?["retry_after"], "7");
    assert_eq!(*runs.lock(), 6);
    let last = scripted.service.last();
    assert_eq!([last.header("mcp-protocol-version"), last.header("x-team")], ["2025-06-18", "bees"]);
    workspace.server.finish().await
}

#[tokio::test]
async fn an_endless_answer_is_cut_off_at_the_limit_on_size() -> TestResult {
    let (_, workspace) = Scripted::with_tool(|message| {
        let chunk = Bytes::from(message["params"]["arguments"]["of"].as_str().unwrap().repeat(100));
        reply(200, EVENTS, Body::from_stream(stream::repeat(chunk).map(Ok)))
    })
    .await?;
    for piece in ["x".repeat(1000), format!("data: {}\n", "x".repeat(1000))] {
        assert_has(&workspace.notes_failure("send", json!({ "of": piece })).await?["detail"], "limit of 16 MiB");
    }
    workspace.server.finish().await
}

#[tokio::test]
async fn each_account_has_a_session_of_its_own_which_ends_with_it() -> TestResult {
    let (scripted, workspace) = Scripted::with_tool(|message| result(message, json!({ "content": [] }))).await?;
    let bo = workspace.server.sign_up("bo").await?;
    workspace.ada.share_project(&workspace.project, &bo, ProjectRole::Member).await?;
    workspace.connect_notes(&workspace.ada, "key-of-ada").await?;
    workspace.connect_notes(&bo, "key-of-bo").await?;
    for caller in [&workspace.ada, &bo, &workspace.ada, &bo] {
        workspace
            .server
            .mcp(&caller.token)
            .call("call_connector", workspace.here(json!({ "tool": "notes.send" })))
            .await?;
    }
    let calls = scripted.calls();
    let seen: Vec<_> = calls.iter().map(|call| (call.header("authorization"), call.header("mcp-session-id"))).collect();
    assert_eq!((seen[0].0, seen[1].0), ("Bearer key-of-ada", "Bearer key-of-bo"));
    assert!(seen[..2] == seen[2..] && seen[0].1 != seen[1].1, "{seen:?}");

    workspace.disconnect_notes(&bo).await?;
    let is_ended = |request: &Received| request.method == "DELETE" && request.header("mcp-session-id") == seen[1].1;
    eventually("the session's end", async || Ok(scripted.service.received().iter().any(is_ended))).await?;
    workspace.server.finish().await
}

#[tokio::test]
async fn a_tool_waits_for_approval_and_gets_an_attachment_as_base64() -> TestResult {
    let (scripted, workspace) = Scripted::with_tool(|message| result(message, json!({ "content": [] }))).await?;
    let url = &scripted.service.url;
    workspace.push(&[("beeuni.yaml", &format!("connectors:\n  notes: {{ provider: mcp, url: '{url}' }}"))]).await?;
    let upload = json!({ "connector": "notes", "filename": "dot.png", "content_base64": DOT_PNG });
    let args = json!({ "file": workspace.tool("upload_connector_attachment", upload).await?["ref"] });

    let approval_id = serde_json::from_value(workspace.call("notes.send", args.clone()).await?["approval_id"].take())?;
    let shown = json!(workspace.ada.call(GetApproval { approval_id }).await?).to_string();
    assert!(shown.contains(&format!(r#"MCP tool \"send\"\nServer: {url}"#)), "{shown}");
    assert!(scripted.calls().is_empty());
    workspace.ada.call(approvals::answer(approval_id, Verdict::Approve)).await?;
    assert_eq!(workspace.call("notes.send", args).await?["status"], "ok");
    assert_eq!(message_of(&scripted.calls()[0])["params"]["arguments"], json!({ "file": DOT_PNG }));
    workspace.server.finish().await
}
