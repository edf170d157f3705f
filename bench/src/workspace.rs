//! Large things opened in a browser, and forks.

use std::{path::Path, process::Command};

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use crate::{
    beeuni::Install,
    connection::{Connection, text},
    process::output,
    sandboxes::until_quiet,
    table::{Table, Target::AtMostTimes, medians, time},
    turns::add_scripted_model,
};

const MESSAGES: usize = 10_000;
const ONE_FOLDER: &str =
    "mkdir many && seq 6000000 | split -l 300 -a 5 --numeric-suffixes=10000 --additional-suffix=.txt - many/";
/// Fifty files of 200 lines.
const SOURCES: &str = r#"mkdir src && for n in $(seq 50); do
    seq 200 | sed "s/.*/export const price& = (count: number) => round(count * &.$n, 'EUR'); \/\/ cents/" > src/$n.ts
done"#;
/// Rewrites 50 lines of each, which makes 5,000 removed and added.
const REWRITE: &str = r"sed -i '11,35s/round/floor/; 101,125s/count/quantity/g' src/*";

/// A call with a long output, and then an answer with a list and code.
fn work_and_explain(request: usize) -> Value {
    let call = json!({ "name": "bash", "arguments": r#"{"command": "ls -l /usr/bin | head -60"}"# });
    let answer = "I changed **two** things:\n\n- `total` rounds once, at the end\n- a test covers an empty cart\n\n\
                  ```ts\nconst total = round(sum(items), 'EUR');\n```\n\nAll 42 tests pass.";
    match request % 2 {
        0 => json!({ "tool_calls": [{ "index": 0, "id": format!("call_{request}"), "function": call }] }),
        _ => json!({ "content": answer }),
    }
}

async fn session_after(connection: &mut Connection, project_id: &str, script: &str) -> Result<String> {
    let session_id = connection.start_session(project_id).await?;
    connection.run(&session_id, script, "").await?;
    Ok(session_id)
}

async fn propose(connection: &mut Connection, session_id: &str) -> Result<()> {
    connection.run(session_id, "beeuni cr open --title Bench >/dev/null 2>&1", "").await
}

pub async fn pages(table: &mut Table) -> Result<()> {
    let install = Install::new().await?;
    let (server, mut connection, project) = install.open().await?;
    add_scripted_model(&install, &mut connection, work_and_explain).await?;
    let long = connection.start_session(&project.id).await?;
    connection.tool("send_message", json!({ "session_id": long, "text": "Round the total once." })).await?;
    connection.tool("read_session", json!({ "session_id": long, "wait_seconds": 30 })).await?;

    let wide = session_after(&mut connection, &project.id, &format!("{SOURCES}; {ONE_FOLDER}")).await?;
    propose(&mut connection, &wide).await?;
    let merge = json!({ "args": ["cr", "merge", "1", "--yes"], "project_id": project.id });
    connection.tool("beeuni", merge).await?;
    let changed = session_after(&mut connection, &project.id, REWRITE).await?;
    propose(&mut connection, &changed).await?;
    let cookie = connection.sign_in().await?;
    drop(server);

    install.grow(&["messages", &long, &MESSAGES.to_string()]).await?;
    let server = install.serve()?;
    let mut connection = server.connect(&install.token).await?;
    let read = connection.tool("read_session", json!({ "session_id": long, "limit": 1 })).await?;
    ensure!(read["omitted_older"].as_u64() >= Some(MESSAGES as u64 - 1), "{read}");

    for (work, path, selector) in [
        ("a session of 10,000 messages", format!("sessions/{long}"), ".message ~ .message .markdown"),
        (
            "a sandbox's folder of 20,000 files",
            format!("sessions/{wide}?tab=files&file=many/10000.txt"),
            "[role=treeitem][aria-setsize='20000']",
        ),
        ("a repository's folder of 20,000 files", "files/many".into(), "a[href*='10000.txt']"),
        ("a change request's diff of 5,000 lines", "changes/2/files".into(), ".diff-file mark"),
        (
            "a session's diff of 5,000 lines, in a checkout of 20,000 files",
            format!("sessions/{changed}?tab=changes"),
            ".diff-file mark",
        ),
    ] {
        until_quiet(&server).await;
        let url = format!("http://127.0.0.1:{}/projects/{}/{path}", server.port, project.id);
        let mut browse = Command::new("node");
        browse.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/pages.mjs")).arg(std::env::var("BEEUNI_TEST_TOOLS")?);
        let milliseconds = output(browse.args([&cookie, &url, selector])).await?.trim().parse()?;
        table.alone(&format!("Chromium opens {work}"), "ms", milliseconds, 200.0);
    }
    Ok(())
}

/// Leaves nothing to write, and a gigabyte of memory just freed. A virtual machine takes several times as long to fill
/// memory that it has given back to its host, which would fall on one side or the other by chance.
async fn prepare_to_copy(folder: &Path) -> Result<()> {
    let script = "sync && head -c 1G /dev/zero > ballast && rm ballast";
    output(Command::new("sh").args(["-c", script]).current_dir(folder)).await.map(drop)
}

pub async fn forks(table: &mut Table) -> Result<()> {
    let install = Install::new().await?;
    let (server, mut connection, project) = install.open().await?;
    for (disk, script) in
        [("a new session", "true"), ("20,000 files", ONE_FOLDER), ("500 MB", "head -c 500MB /dev/urandom > big")]
    {
        let session_id = session_after(&mut connection, &project.id, script).await?;
        let (folder, mut round) = (install.folder.path(), 0);
        let original = folder.join("data/sandboxes/sessions").join(&session_id);
        let [fork, copy] = medians(5, async || {
            round += 1;
            let mut copy = Command::new("cp");
            copy.arg("-a").arg(&original).arg(folder.join(format!("{session_id}-{round}")));
            prepare_to_copy(folder).await?;
            let copy = time(output(&mut copy)).await?;

            prepare_to_copy(folder).await?;
            let fork = time(async {
                let fork = connection.post(&format!("/v1/sessions/{session_id}/fork"), json!({})).await?;
                connection.run(&text(&fork["session_id"])?, "test -s beeuni.yaml", "").await
            });
            let fork = fork.await?;
            until_quiet(&server).await;
            Ok([fork, copy])
        })
        .await?;
        let (work, allowed) = (format!("A fork of {disk}, to first output"), 1.2 * copy + 50.0);
        table.beside(
            &work,
            "ms",
            fork,
            (&format!("1.2 times `cp -a` ({copy:.0} ms) plus 50 ms"), allowed),
            AtMostTimes(1.0),
        );
    }
    Ok(())
}
