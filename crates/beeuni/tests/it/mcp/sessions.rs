//! The session tools, with the built-in agent on a scripted model.

use std::collections::BTreeSet;

use beeuni_api::sessions::SendMessage;
use serde_json::{Value, json};

use super::*;

async fn start(mcp: &Mcp, person: &Person, prompt: &str) -> TestResult<Value> {
    let project_id = person.create_project("shop").await?.project_id;
    Ok(mcp.call("start_session", json!({ "project_id": project_id, "prompt": prompt, "agent": "" })).await?["session_id"].take())
}

/// Waits as a model would: by calling again.
async fn read_when_idle(mcp: &Mcp, session_id: &Value) -> TestResult<Value> {
    for _ in 0..4 {
        let read =
            mcp.call("read_session", json!({ "session_id": session_id, "wait_seconds": 45, "limit": 100 })).await?;
        if read["turn"] == "idle" {
            return Ok(read);
        }
    }
    anyhow::bail!("the turn did not end")
}

fn last_message(read: &Value) -> &Value {
    read["messages"].as_array().and_then(|messages| messages.last()).unwrap()
}

#[tokio::test]
async fn a_client_delegates_answers_a_question_and_reads_the_work() -> TestResult {
    let (server, mira, mcp) = connected().await?;
    let model = ScriptedModel::of(&mira).await?;
    let session_id = start(&mcp, &mira, "Name the shop").await?;

    // The model has not answered yet, so neither call waited for the turn.
    assert_eq!(model.request(0).await?.last(), "Name the shop");
    assert_eq!(mcp.call("read_session", json!({ "session_id": session_id })).await?["turn"], "running");
    model.calls("ask", json!({ "question": "Which name?" }));
    let waiting = read_when_idle(&mcp, &session_id).await?["waiting_for"][0].take();
    assert_eq!(waiting["text"], "Which name?");
    assert!(waiting["url"].as_str().unwrap().starts_with(&server.url));

    model.calls("bash", json!({ "command": "echo Hive | tee name" })).says("Named.");
    assert_eq!(mcp.call("send_message", json!({ "session_id": session_id, "text": "Hive" })).await?["queued"], true);
    let read = read_when_idle(&mcp, &session_id).await?;

    assert_eq!(
        (&read["status"], &read["omitted_older"], &read["last_turn_error"]),
        (&json!("running"), &json!(0), &Value::Null)
    );
    assert_eq!((&last_message(&read)["role"], &last_message(&read)["text"]), (&json!("assistant"), &json!("Named.")));
    let bash = &read["messages"].as_array().unwrap().iter().nth_back(1).unwrap()["tool_calls"][0];
    assert_eq!(bash["input"]["command"], "echo Hive | tee name");
    assert_mentions(bash["output"].as_str().unwrap(), &["Hive"]);
    assert_eq!(mcp.text("read_file", json!({ "session_id": session_id, "path": "name" })).await?, "Hive\n");
    model.finish()?;
    server.finish().await
}

#[tokio::test]
async fn with_no_model_the_turn_says_how_to_add_one() -> TestResult {
    let (server, mira, mcp) = connected().await?;
    let session_id = start(&mcp, &mira, "Hello").await?;
    assert_mentions(&read_when_idle(&mcp, &session_id).await?["last_turn_error"].to_string(), &["providers add"]);

    let project_id = mira.create_project("blog").await?.project_id;
    assert_mentions(
        &mcp.error("start_session", json!({ "project_id": project_id })).await?,
        &["`prompt`", "run_agent"],
    );
    let unknown_agent = json!({ "project_id": project_id, "prompt": "Go", "agent": "nobody" });
    assert_mentions(&mcp.error("start_session", unknown_agent).await?, &["nobody"]);
    let outsider = server.mcp(&server.sign_up("noor").await?.token);
    assert_mentions(&outsider.error("read_session", json!({ "session_id": session_id })).await?, &["session.read"]);
    server.finish().await
}

#[tokio::test]
async fn a_long_transcript_loses_its_oldest_messages_and_stays_json() -> TestResult {
    let (server, mira, mcp) = connected().await?;
    let model = ScriptedModel::of(&mira).await?;
    for _ in 0..3 {
        model.answers(Reply { text: "é".repeat(25_000), ..Reply::call("bash", json!({ "command": "seq 5000" })) });
    }
    model.says("Done.");
    let session_id = start(&mcp, &mira, "Count").await?;

    let read = read_when_idle(&mcp, &session_id).await?;
    assert_eq!((&read["omitted_older"], &last_message(&read)["text"]), (&json!(2), &json!("Done.")));
    assert!((1000..2500).contains(&read["messages"][0]["tool_calls"][0]["output"].as_str().unwrap().len()));

    model.says(&"\"🐝\n".repeat(25_000));
    mira.call(SendMessage { session_id: serde_json::from_value(session_id.clone())?, text: "More".into() }).await?;
    let read = read_when_idle(&mcp, &session_id).await?;
    assert_eq!(read["omitted_older"], 6);
    assert_mentions(last_message(&read)["text"].as_str().unwrap(), &["\"🐝\n\"🐝\n", "…[cut"]);
    server.finish().await
}

#[tokio::test]
async fn pages_of_sessions_hold_each_once_even_where_a_page_is_trimmed() -> TestResult {
    let (server, mira, mcp) = connected().await?;
    let project_id = mira.create_project("shop").await?.project_id;
    let start = json!({ "project_id": project_id, "name": "\"".repeat(100), "run_agent": false });
    let mut started = BTreeSet::new();
    for _ in 0..140 {
        let session = mcp.call("start_session", start.clone()).await?;
        assert_mentions(session["url"].as_str().unwrap(), &[&server.url, session["session_id"].as_str().unwrap()]);
        started.insert(session["session_id"].to_string());
    }

    let list = |limit: u32, cursor: &Value| {
        mcp.call("list_sessions", json!({ "project_id": project_id, "limit": limit, "cursor": cursor }))
    };
    let by_default = list(0, &Value::Null).await?["sessions"].take();
    let fields: Vec<_> = by_default[19].as_object().unwrap().keys().collect();
    assert_eq!(fields, ["session_id", "title", "status", "agent", "owner", "branch", "created_at", "updated_at"]);
    assert!(by_default[20].is_null());

    let first = list(1000, &Value::Null).await?;
    let second = list(1000, &first["next_cursor"]).await?;
    assert!(first["next_cursor"].is_string() && second["next_cursor"].is_null());
    let listed = [&first, &second].into_iter().flat_map(|page| page["sessions"].as_array().unwrap());
    assert!(listed.map(|session| session["session_id"].to_string()).eq(started.into_iter().rev()));
    server.finish().await
}

#[tokio::test]
async fn call_api_names_the_tool_for_a_stream_and_does_not_wait_on_it() -> TestResult {
    let (server, _, mcp, session_id) = in_session().await?;
    let path = format!("/v1/sessions/{session_id}/events");
    assert_mentions(
        &mcp.error("call_api", json!({ "method": "GET", "path": path })).await?,
        &["stream", "`read_session`"],
    );
    assert_mentions(
        &mcp.error("beeuni", json!({ "args": ["api", "GET", path] })).await?,
        &["stream", "`read_session`"],
    );
    server.finish().await
}
