use std::process::Stdio;

use anyhow::Context;
use beeuni_api::{
    providers::{AddProvider, ProviderKind},
    sessions::{ReadTranscript, Transcript},
};
use serde_json::json;
use tokio::{
    io::{AsyncBufReadExt, BufReader},
    process::Command,
};

use super::Rig;
use crate::support::*;

#[tokio::test]
async fn a_turn_with_a_tool_call_runs_on_a_real_llama_server() -> TestResult {
    let mut command = Command::new(test_tool("llama/bin/llama-server"));
    command.arg("--model").arg(test_tool("llama/model.gguf"));
    command.args(["--chat-template", include_str!("llama.jinja"), "--jinja", "--api-key", MODEL_KEY]);
    command.args("--host 127.0.0.1 --port 0 --ctx-size 4096 --parallel 1 --threads 1 --temp 0".split(' '));
    let mut llama = command.stderr(Stdio::piped()).kill_on_drop(true).spawn()?;
    let mut log = BufReader::new(llama.stderr.take().context("no log")?).lines();
    let url = loop {
        let line = log.next_line().await?.context("llama-server did not start")?;
        if let Some((_, url)) = line.split_once("server is listening on ") {
            break url.to_owned();
        }
    };
    tokio::spawn(async move { tokio::io::copy(&mut log.into_inner(), &mut tokio::io::sink()).await });

    let rig = Rig::without_model(&[]).await?;
    let provider = AddProvider {
        account_id: rig.mira.account_id,
        name: "local".parse()?,
        kind: ProviderKind::Openai,
        base_url: Some(format!("{url}/v1")),
        key: Some(MODEL_KEY.into()),
        models: vec!["smollm2".parse()?],
        context_window: Some(4096),
        max_output_tokens: Some(100),
    };
    rig.mira.call(provider).await?;

    rig.send("Run: echo green").await?;
    // A busy machine may take minutes over the prompt.
    let wait = ReadTranscript { wait_seconds: Some(45), ..transcript_of(rig.session_id) };
    for _ in 0..10 {
        rig.mira.call(wait.clone()).await?;
    }
    let Transcript { messages, last_turn_error, .. } = rig.settled().await?;
    assert_eq!(last_turn_error, None);
    assert!(messages[2].text.contains("green"), "{messages:?}");
    let call = &messages[1].tool_calls[0];
    assert_eq!((&*call.name, &call.input), ("bash", &json!({ "command": "echo green" })));
    assert_eq!(call.output.as_deref(), Some("green\n[exit code 0]"));
    rig.server.finish().await
}
