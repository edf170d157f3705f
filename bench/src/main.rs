//! Starts the release binary and each peer on loopback, checks every answer, and prints the table of
//! docs/performance.md. `scripts/bench` builds and runs it.

mod beeuni;
mod calls;
mod commands;
mod connection;
mod connectors;
mod descriptions;
mod peers;
mod people;
mod process;
mod sandboxes;
mod scale;
mod table;
mod turns;
mod workspace;

use std::process::ExitCode;

use anyhow::{Result, ensure};

use crate::table::Table;

const GROUPS: [&str; 14] = [
    "calls",
    "start",
    "sessions",
    "large",
    "idle",
    "turns",
    "commands",
    "pages",
    "forks",
    "connectors",
    "adding",
    "search",
    "people",
    "scale",
];

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<ExitCode> {
    let chosen: Vec<String> = std::env::args().skip(1).collect();
    ensure!(chosen.iter().all(|name| GROUPS.contains(&&**name)), "name any of: {}", GROUPS.join(" "));
    let table = &mut Table::start();
    for group in GROUPS.into_iter().filter(|group| chosen.is_empty() || chosen.iter().any(|name| name == group)) {
        match group {
            "calls" => calls::throughput(table).await,
            "start" => calls::start_up(table).await,
            "sessions" => sandboxes::small_project(table).await,
            "large" => sandboxes::large_project(table).await,
            "idle" => sandboxes::idle(table).await,
            "turns" => turns::end_of_turn(table).await,
            "commands" => commands::cli(table).await,
            "pages" => workspace::pages(table).await,
            "forks" => workspace::forks(table).await,
            "connectors" => connectors::calling(table).await,
            "adding" => connectors::adding(table).await,
            "search" => connectors::searching(table).await,
            "people" => people::authorized_calls(table).await,
            _ => scale::lists(table).await,
        }?;
    }
    Ok(if table.has_miss { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}
