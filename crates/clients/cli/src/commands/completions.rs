use clap_complete::Shell;
use serde_json::json;

use super::prelude::*;
use crate::parse::{Runner, whole_tree};

commands! {
    /// Print the script that makes a shell complete beeuni's commands and flags
    Completions: "completions" | "completion" => completions,
    args: {
        #[arg(ignore_case = true)]
        shell: Shell,
    },
    examples: [
        "completions bash > ~/.local/share/bash-completion/completions/beeuni",
        "completions zsh > ~/.zfunc/_beeuni",
        "completions fish > ~/.config/fish/completions/beeuni.fish",
        "completions powershell >> $PROFILE",
    ],
}

async fn completions(cli: &Cli, Completions { shell }: Completions) -> Result {
    let add_own = cli.machine.as_ref().map_or(std::convert::identity as _, |machine| machine.add_own_commands);
    let mut script = Vec::new();
    clap_complete::generate(
        shell,
        &mut whole_tree(Runner::Process { add_own, wraps_help: false }),
        "beeuni",
        &mut script,
    );
    let script = String::from_utf8_lossy(&script);
    cli.print(&json!({ "script": script }), text(&script))
}
