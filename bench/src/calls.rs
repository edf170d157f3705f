//! What one MCP call costs the server, and what the server costs to start and keep.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use bytes::Bytes;
use serde_json::json;
use tokio::{task::JoinSet, time::sleep};

use crate::{
    beeuni::Install,
    connection::{Connection, rpc, text},
    peers,
    process::Server,
    table::{
        Table,
        Target::{AtMostTimes, TimesAsMany},
        medians, time,
    },
};

const CONNECTIONS: usize = 16;
pub const ROUND: Duration = Duration::from_secs(2);
/// Long enough for what a server put off, such as audit records, to be counted.
const SETTLING: Duration = Duration::from_millis(600);

/// One for each connection.
pub async fn tokens(connection: &mut Connection) -> Result<Vec<String>> {
    let mut tokens = Vec::new();
    for _ in 0..CONNECTIONS {
        tokens.push(text(&connection.post("/v1/accounts/tokens", json!({ "name": "bench" })).await?["token"])?);
    }
    Ok(tokens)
}

/// The calls of one round. Every answer must equal the first, which must hold `expected`.
pub async fn count(server: &Server, tokens: &[String], message: &Bytes, expected: &str) -> Result<f64> {
    let first = server.connect(&tokens[0]).await?.send("POST", "/v1/mcp", message.clone()).await?;
    ensure!(String::from_utf8_lossy(&first).contains(expected), "{first:?}");

    let end = Instant::now() + ROUND;
    let mut callers = JoinSet::new();
    for token in tokens {
        let (mut connection, message, first) = (server.connect(token).await?, message.clone(), first.clone());
        callers.spawn(async move {
            let mut calls = 0.0;
            while Instant::now() < end {
                ensure!(connection.send("POST", "/v1/mcp", message.clone()).await? == first, "an answer changed");
                calls += 1.0;
            }
            Ok(calls)
        });
    }
    callers.join_all().await.into_iter().sum()
}

/// Microseconds of server CPU for each call.
pub async fn cost(server: &Server, tokens: &[String], message: &Bytes, expected: &str) -> Result<f64> {
    let cpu_before = server.cpu();
    let calls = count(server, tokens, message, expected).await?;
    sleep(SETTLING).await;
    Ok((server.cpu() - cpu_before) / calls)
}

pub async fn throughput(table: &mut Table) -> Result<()> {
    let install = Install::new().await?;
    let (beeuni, mut connection, project) = install.open().await?;
    let (list, call) =
        (rpc("tools/list", json!({})), rpc("tools/call", json!({ "name": "list_projects", "arguments": {} })));
    let tools_file = install.folder.path().join("tools.json");
    std::fs::write(&tools_file, connection.mcp(list.clone()).await?["tools"].to_string())?;
    let (rmcp, typescript, tokens) =
        (peers::rmcp(&tools_file)?, peers::typescript_sdk()?, &tokens(&mut connection).await?);

    let [our_list, rmcp_list, our_call, rmcp_call, typescript_call] = medians(5, async || {
        Ok([
            cost(&beeuni, tokens, &list, "run_command").await?,
            cost(&rmcp, tokens, &list, "run_command").await?,
            cost(&beeuni, tokens, &call, &project.id).await?,
            cost(&rmcp, tokens, &call, "projects").await?,
            cost(&typescript, tokens, &call, "projects").await?,
        ])
    })
    .await?;
    table.beside("`tools/list`, server CPU", "µs", our_list, ("the same list from rmcp", rmcp_list), TimesAsMany(2.0));
    let work = "`list_projects`, server CPU";
    table.beside(work, "µs", our_call, ("a no-op tool on rmcp", rmcp_call), TimesAsMany(1.25));
    table.beside(work, "µs", our_call, ("a no-op tool on the TypeScript SDK", typescript_call), TimesAsMany(10.0));
    Ok(())
}

/// The time to a first tool result, and the memory a moment later.
async fn first_answer(start: impl FnOnce() -> Result<Server>, token: &str) -> Result<(f64, f64)> {
    let mut server = None;
    let milliseconds =
        time(async { server.insert(start()?).connect(token).await?.tool("list_projects", json!({})).await }).await?;
    sleep(SETTLING).await;
    Ok((milliseconds, server.map_or(Ok(0.0), |server| server.memory())?))
}

pub async fn start_up(table: &mut Table) -> Result<()> {
    let install = Install::new().await?;
    install.open().await?;
    let [our_time, our_memory, their_time, their_memory] = medians(7, async || {
        let ours = first_answer(|| install.serve(), &install.token).await?;
        let theirs = first_answer(peers::typescript_sdk, "").await?;
        Ok([ours.0, ours.1, theirs.0, theirs.1])
    })
    .await?;
    let peer = "the TypeScript SDK's bare server";
    table.beside("Start to first answer", "ms", our_time, (peer, their_time), AtMostTimes(0.25));
    table.beside("Idle memory", "MiB", our_memory, (peer, their_memory), AtMostTimes(0.5));
    Ok(())
}
