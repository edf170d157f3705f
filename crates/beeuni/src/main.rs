//! The `beeuni` binary: the server, its operator's commands, and the CLI.

mod admin;
mod doctor;
mod mcp;
mod serve;
mod settings;
mod storage;
mod web;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Commands that act on this machine, and not through the API.
#[derive(Parser)]
#[command(name = "beeuni")]
enum MachineCommand {
    /// Run the server: API, MCP, web app, git hosting and sandboxes
    #[command(after_help = "Example:\n  beeuni serve --public-url https://beeuni.example.com")]
    Serve(Box<settings::Settings>),
    /// Do an operator's chores, whether or not the server is running
    #[command(subcommand, after_help = "Example:\n  beeuni admin create-user --email mira@example.com")]
    Admin(admin::Chore),
    /// Check this machine and the public URL, and print the fix for what fails. It takes the flags of serve
    #[command(after_help = "Example:\n  beeuni doctor --public-url https://beeuni.example.com")]
    Doctor(Box<doctor::Doctor>),
}

fn main() -> ExitCode {
    beeuni_sandbox::local::become_zygote_if_asked();
    let first_word = std::env::args_os().skip(1).find(|word| word != "help").unwrap_or_default();
    if !first_word.to_str().is_some_and(MachineCommand::has_subcommand) {
        return beeuni_cli::main(MachineCommand::augment_subcommands);
    }
    let outcome = match MachineCommand::parse() {
        MachineCommand::Serve(settings) => serve::run(*settings),
        MachineCommand::Admin(chore) => admin::run(chore),
        MachineCommand::Doctor(doctor) => doctor::run(*doctor),
    };
    outcome.map_or_else(
        |error| {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
