use beeuni_api::{
    TerminalId,
    terminals::{CloseTerminal, ListTerminals, Terminal},
};

use super::prelude::*;
use crate::shell::{self, Which};

commands! {
    /// Open a shell in a session's sandbox, or go back to one that was left running, and exit with its exit code
    Shell: "sessions shell" => shell,
    args: {
        #[command(flatten)]
        session: WhichSession,
        /// Open another, even if one was left running
        #[arg(long, conflicts_with = "terminal")]
        new: bool,
        /// Join this one, even if it is being viewed
        #[arg(long, value_name = "ID")]
        terminal: Option<TerminalId>,
    },
    needs: [needs::TERMINAL],
    examples: ["sessions shell $SESSION", "sessions shell $SESSION --new"],

    /// List a session's open terminals
    Ls: "sessions terminals ls" => list,
    args: {
        #[command(flatten)]
        session: WhichSession,
    },
    examples: ["sessions terminals ls $SESSION"],

    /// Close a terminal, and end the programs in it
    Rm: "sessions terminals rm" => remove,
    args: {
        #[command(flatten)]
        session: WhichSession,
        /// The terminal's id
        #[arg(long, value_name = "ID")]
        terminal: TerminalId,
    },
    examples: ["sessions terminals rm $SESSION --terminal trm_01k6zq3v8e5m2x7c9b4d0f1g2h"],
}

rows! {
    Terminal: |terminal| {
        "ID" => terminal.terminal_id,
        "Program" => terminal.program,
        "Size" => format!("{}x{}", terminal.columns, terminal.rows),
        "Viewers" => terminal.viewers,
    }
}

async fn shell(cli: &Cli, Shell { session, new, terminal }: Shell) -> Result {
    let session_id = session.id(cli)?;
    let ended =
        shell::run(cli, session_id, terminal.map_or(if new { Which::New } else { Which::Latest }, Which::This)).await?;
    let Some(exit_code) = ended.exit_code else {
        return cli.print(
            &ended,
            note(format!("It is still running. `beeuni sessions shell {session_id}` goes back to it.")),
        );
    };
    cli.print(&ended, View::default())?;
    Err(Failure::Exit(exit_code.try_into().unwrap_or(1)))
}

async fn list(cli: &Cli, Ls { session }: Ls) -> Result {
    let if_empty = "No terminals are open. Open one with `beeuni sessions shell`.";
    cli.show(ListTerminals { session_id: session.id(cli)? }, |reply| table(&reply.terminals, if_empty)).await
}

async fn remove(cli: &Cli, Rm { session, terminal: terminal_id }: Rm) -> Result {
    let session_id = session.id(cli)?;
    cli.confirm(&format!("Close the terminal {terminal_id}, and end the programs in it?"))?;
    cli.show(CloseTerminal { session_id, terminal_id }, |_| note(format!("Closed the terminal {terminal_id}."))).await
}
