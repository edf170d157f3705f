//! The `beeuni` binary: the server, its operator's commands, and the CLI.

mod admin;
mod serve;
mod settings;
mod storage;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// A self-hosted platform for AI agents.
#[derive(Parser)]
#[command(name = "beeuni", version)]
struct Arguments {
    #[command(subcommand)]
    command: MachineCommand,
}

/// Commands that act on this machine, and not through the API.
#[derive(Subcommand)]
enum MachineCommand {
    /// Run the server: API, MCP, web app, git hosting and sandboxes
    #[command(after_help = "Example:\n  beeuni serve --public-url https://beeuni.example.com")]
    Serve(Box<settings::Settings>),
    /// Do an operator's chores, whether or not the server is running
    #[command(subcommand)]
    Admin(admin::Chore),
}

fn main() -> ExitCode {
    let outcome = match Arguments::parse().command {
        MachineCommand::Serve(settings) => serve::run(*settings),
        MachineCommand::Admin(chore) => admin::run(chore),
    };
    outcome.map_or_else(
        |error| {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
