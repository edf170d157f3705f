//! Starting sessions, running commands in them, and keeping them idle.

use std::{fs, path::Path, process::Command, time::Duration};

use anyhow::{Result, ensure};
use serde_json::json;
use tokio::time::sleep;

use crate::{
    beeuni::Install,
    connection::Connection,
    peers::Runc,
    process::{Server, output},
    table::{Table, Target::AtMostTimes, medians, time},
};

const FILES: usize = 20_000;
const IDLE_SANDBOXES: usize = 1000;

/// From `start_session` to the output of a command that reads the checkout.
async fn first_output(connection: &mut Connection, project_id: &str, file: &str) -> Result<f64> {
    time(async {
        let session_id = connection.start_session(project_id).await?;
        connection.run(&session_id, &format!("test -s {file} && echo ready"), "ready\n").await
    })
    .await
}

/// Waits until the server has no child at work, as when it makes a spare checkout.
pub async fn until_quiet(server: &Server) {
    let mut before = None;
    while before.replace((server.cpu(), server.process_count())) != before {
        sleep(Duration::from_millis(250)).await;
    }
}

pub async fn small_project(table: &mut Table) -> Result<()> {
    let (install, runc) = (Install::new().await?, Runc::prepare().await?);
    let (server, mut connection, project) = install.open().await?;
    let session_id = connection.start_session(&project.id).await?;

    let [warm, bash] = medians(501, async || {
        let warm = time(connection.run(&session_id, "true", "")).await?;
        Ok([warm, time(output(Command::new("/bin/bash").args(["-c", "true"]))).await?])
    })
    .await?;
    table.beside("`run_command` of `true`", "ms", warm, ("spawning `bash -c true`", bash), AtMostTimes(2.0));

    let [new, woken, container] = medians(21, async || {
        connection.post(&format!("/v1/sessions/{session_id}/stop"), json!({})).await?;
        until_quiet(&server).await;
        let new = first_output(&mut connection, &project.id, "beeuni.yaml").await?;
        until_quiet(&server).await;
        Ok([new, time(connection.run(&session_id, "echo ready", "ready\n")).await?, time(runc.run()).await?])
    })
    .await?;
    table.beside("`start_session` to first output", "ms", new, ("`runc run`", container), AtMostTimes(0.5));
    table.beside("Waking a stopped session", "ms", woken, ("`runc run`", container), AtMostTimes(0.5));
    Ok(())
}

async fn git(folder: &Path, arguments: &[&str]) -> Result<String> {
    let mut git = Command::new("git");
    git.args(["-c", "user.name=Bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0"]);
    output(git.args(arguments).current_dir(folder).env("GIT_CONFIG_GLOBAL", "/dev/null")).await
}

async fn push_all(checkout: &Path) -> Result<()> {
    for arguments in [&["add", "."][..], &["commit", "-m", "Add files"], &["push"]] {
        git(checkout, arguments).await?;
    }
    Ok(())
}

pub async fn large_project(table: &mut Table) -> Result<()> {
    let (install, runc) = (Install::new().await?, Runc::prepare().await?);
    let (server, mut connection, project) = install.open().await?;
    let (folder, checkout) = (install.folder.path(), install.folder.path().join("source"));
    git(folder, &["clone", &project.git_url, "source"]).await?;
    for number in 0..FILES {
        let module = checkout.join(format!("src/{}", number / 50));
        fs::create_dir_all(&module)?;
        let lines = (0..60).map(|line| format!("pub const VALUE_{line}: usize = {};\n", number * 7919 + line));
        fs::write(module.join(format!("{number}.rs")), lines.collect::<String>())?;
    }
    push_all(&checkout).await?;
    git(&checkout, &["repack", "-ad"]).await?;
    let last_file = format!("src/{}/{}.rs", (FILES - 1) / 50, FILES - 1);
    first_output(&mut connection, &project.id, &last_file).await?;

    let mut round = 0;
    let [with_spare, container, after_push] = medians(5, async || {
        round += 1;
        until_quiet(&server).await;
        let (container, with_spare) =
            (time(runc.run()).await?, first_output(&mut connection, &project.id, &last_file).await?);
        until_quiet(&server).await;
        let new_file = format!("new-{round}");
        fs::write(checkout.join(&new_file), "new")?;
        push_all(&checkout).await?;
        Ok([with_spare, container, first_output(&mut connection, &project.id, &new_file).await?])
    })
    .await?;

    // Each run of ten starts with nothing left to write to the disk.
    until_quiet(&server).await;
    output(&mut Command::new("sync")).await?;
    let mut slowest: f64 = 0.0;
    for _ in 0..10 {
        slowest = slowest.max(first_output(&mut connection, &project.id, &last_file).await?);
    }
    until_quiet(&server).await;
    output(&mut Command::new("sync")).await?;
    let [clone] = medians(10, async || {
        round += 1;
        // From the local disk, which is git at its fastest.
        Ok([time(git(folder, &["clone", "source", &format!("clone-{round}")])).await?])
    })
    .await?;

    let work = |case| format!("First output on 20,000 files, {case}");
    table.beside(&work("with a spare ready"), "ms", with_spare, ("`runc run`", container), AtMostTimes(0.5));
    table.beside(&work("slowest of ten in a row"), "ms", slowest, ("`git clone`", clone), AtMostTimes(1.0));
    table.beside(&work("just after `main` moves"), "ms", after_push, ("`git clone`", clone), AtMostTimes(1.0));
    Ok(())
}

pub async fn idle(table: &mut Table) -> Result<()> {
    let install = Install::new().await?;
    let (server, mut connection, project) = install.open().await?;
    until_quiet(&server).await;
    let memory_before = server.memory()?;
    for _ in 0..IDLE_SANDBOXES {
        first_output(&mut connection, &project.id, "beeuni.yaml").await?;
    }
    sleep(Duration::from_secs(5)).await;

    let cpu_before = server.cpu();
    sleep(Duration::from_secs(10)).await;
    let percent_of_a_core = (server.cpu() - cpu_before) / 10e6 * 100.0;
    ensure!(server.process_count() > IDLE_SANDBOXES, "some sandboxes have stopped");
    let each = (server.memory()? - memory_before) / IDLE_SANDBOXES as f64;
    table.alone("1,000 idle sandboxes, memory of each", "MiB", each, 1.0);
    table.alone("1,000 idle sandboxes, CPU of all", "%", percent_of_a_core, 0.0);
    Ok(())
}
