//! How soon a waiting client hears that a turn has ended.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use axum::routing::post;
use serde_json::json;
use tokio::{net::TcpListener, sync::mpsc};

use crate::{
    beeuni::Install,
    table::{Table, medians},
};

/// Long enough for `read_session` to be waiting when the answer comes.
const THINKING: Duration = Duration::from_millis(30);

/// A model that says "Done.", and reports when it did.
async fn scripted_model() -> Result<(String, mpsc::UnboundedReceiver<Instant>)> {
    let (answered, answer_times) = mpsc::unbounded_channel();
    let answer = async move || {
        tokio::time::sleep(THINKING).await;
        let choice =
            json!({ "index": 0, "delta": { "role": "assistant", "content": "Done." }, "finish_reason": "stop" });
        let events = format!("data: {}\n\ndata: [DONE]\n\n", json!({ "choices": [choice] }));
        let _ = answered.send(Instant::now());
        ([("content-type", "text/event-stream")], events)
    };
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let base_url = format!("http://{}/v1", listener.local_addr()?);
    tokio::spawn(axum::serve(listener, axum::Router::new().route("/v1/chat/completions", post(answer))).into_future());
    Ok((base_url, answer_times))
}

pub async fn end_of_turn(table: &mut Table) -> Result<()> {
    let install = Install::new().await?;
    let (_server, mut connection, project) = install.open().await?;
    let (base_url, mut answer_times) = scripted_model().await?;
    let provider = json!({ "name": "scripted", "kind": "openai", "base_url": base_url, "models": ["brief"] });
    connection.post(&format!("/v1/accounts/{}/providers", install.account_id), provider).await?;
    let session_id = connection.start_session(&project.id).await?;

    let [delay] = medians(51, async || {
        connection.tool("send_message", json!({ "session_id": session_id, "text": "Go on." })).await?;
        let read = connection
            .tool("read_session", json!({ "session_id": session_id, "wait_seconds": 30, "limit": 1 }))
            .await?;
        let heard = Instant::now();
        ensure!(read["turn"] == "idle" && read["messages"][0]["text"] == "Done.", "{read}");
        Ok([(heard - answer_times.recv().await.context("the model stopped")?).as_secs_f64() * 1e3])
    })
    .await?;
    table.alone("The model's last word to `read_session` returning", "ms", delay, 5.0);
    Ok(())
}
