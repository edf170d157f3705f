//! How soon a waiting client hears that a turn has ended.

use std::{
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use axum::routing::post;
use serde_json::{Value, json};
use tokio::{net::TcpListener, sync::mpsc};

use crate::{
    beeuni::Install,
    connection::Connection,
    table::{Table, medians},
};

/// Long enough for `read_session` to be waiting when the answer comes.
const THINKING: Duration = Duration::from_millis(30);

/// Makes the account's model one that answers request n with `delta(n)`, and reports when it did.
pub async fn add_scripted_model(
    install: &Install,
    connection: &mut Connection,
    delta: fn(usize) -> Value,
) -> Result<mpsc::UnboundedReceiver<Instant>> {
    let ((answered, answer_times), requests) = (mpsc::unbounded_channel(), Arc::new(AtomicUsize::new(0)));
    let answer = async move || {
        tokio::time::sleep(THINKING).await;
        let choice = json!({ "index": 0, "delta": delta(requests.fetch_add(1, Relaxed)), "finish_reason": "stop" });
        let events = format!("data: {}\n\ndata: [DONE]\n\n", json!({ "choices": [choice] }));
        let _ = answered.send(Instant::now());
        ([("content-type", "text/event-stream")], events)
    };
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let base_url = format!("http://{}/v1", listener.local_addr()?);
    tokio::spawn(axum::serve(listener, axum::Router::new().route("/v1/chat/completions", post(answer))).into_future());
    let provider = json!({ "name": "scripted", "kind": "openai", "base_url": base_url, "models": ["brief"] });
    connection.post(&format!("/v1/accounts/{}/providers", install.account_id), provider).await?;
    Ok(answer_times)
}

pub async fn end_of_turn(table: &mut Table) -> Result<()> {
    let install = Install::new().await?;
    let (_server, mut connection, project) = install.open().await?;
    let mut answer_times = add_scripted_model(&install, &mut connection, |_| json!({ "content": "Done." })).await?;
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
