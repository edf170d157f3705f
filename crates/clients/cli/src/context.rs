//! All that a command can reach.

use beeuni_api::{Client, Operation, Plaintext};
use clap::Args;
use serde::{Serialize, de::DeserializeOwned};

use crate::{
    failure::{Failure, Result},
    machine::{Machine, Terminal},
    saved::Host,
    streams::Streams,
    view::View,
};

// The flags of every command.
#[derive(Args)]
#[group(skip)]
#[command(next_help_heading = "Global options")]
pub struct Flags {
    /// Print the API's own JSON
    #[arg(long, global = true)]
    pub json: bool,
    /// The project, by id or name
    #[arg(long, global = true)]
    pub project: Option<String>,
    /// The account, by id or name
    #[arg(long, global = true)]
    pub account: Option<String>,
    /// The server's address
    #[arg(long, global = true, value_name = "URL")]
    pub host: Option<Host>,
    /// Do not ask before deleting, replacing or merging
    #[arg(long, short, global = true)]
    pub yes: bool,
}

pub struct Cli {
    pub client: Client,
    pub streams: Streams,
    pub flags: Flags,
    /// From `BEEUNI_PROJECT_ID`, or the tool's `project_id`.
    pub given_project: Option<String>,
    /// From `BEEUNI_SESSION_ID`, or the tool's `session_id`.
    pub given_session: Option<String>,
    /// Absent in the `beeuni` tool, so that no argument there can reach the server's own.
    pub machine: Option<Machine>,
}

impl Cli {
    pub async fn call<O: Operation>(&self, input: O) -> Result<O::Output> {
        Ok(self.client.call(input).await?)
    }

    /// Makes the call and prints its reply: as it came with `--json`, and otherwise as `render` has it.
    pub async fn show<O: Operation>(&self, input: O, render: impl FnOnce(O::Output) -> View) -> Result {
        if self.flags.json {
            return self.show_json(input).await;
        }
        render(self.call(input).await?).print(&self.streams)
    }

    pub async fn show_json(&self, input: impl Operation) -> Result {
        self.print_json(&self.client.call_undecoded(input).await?.into_body().bytes(usize::MAX).await?)
    }

    /// Like [`Self::show`], for a reply that the command already has.
    pub fn print(&self, reply: &impl Serialize, view: View) -> Result {
        if !self.flags.json {
            return view.print(&self.streams);
        }
        self.print_json(&serde_json::to_vec(reply).map_err(|error| Failure::Failed(error.to_string()))?)
    }

    pub fn print_json(&self, json: &[u8]) -> Result {
        match &self.streams.stdout {
            stdout if stdout.is_terminal => stdout.line(&beeuni_api::json::indented(&String::from_utf8_lossy(json))),
            stdout => stdout.bytes(&[json, b"\n"].concat()),
        }
    }

    /// A remark for people, which `--json` leaves out.
    pub fn note(&self, note: &str) -> Result {
        if self.flags.json { Ok(()) } else { self.streams.stderr.line(note) }
    }

    /// Ends at Ctrl-C, which from its first poll no longer ends the process.
    pub async fn interrupted(&self) {
        if self.machine.is_none() || tokio::signal::ctrl_c().await.is_err() {
            std::future::pending().await
        }
    }

    /// A command that calls this declares its need, which the tool refuses with a better message.
    pub fn machine(&self) -> Result<&Machine> {
        self.machine.as_ref().ok_or_else(|| Failure::Usage("This needs a local machine. Run it in a terminal.".into()))
    }

    pub fn terminal(&self) -> Option<&Terminal> {
        self.machine.as_ref()?.terminal.as_ref()
    }

    /// Whether a command may draw on the terminal, and not only print to it.
    pub fn has_screen(&self) -> bool {
        self.terminal().is_some_and(|terminal| terminal.can_draw) && self.streams.stdout.is_terminal && !self.flags.json
    }

    pub fn confirm(&self, question: &str) -> Result {
        if self.flags.yes {
            return Ok(());
        }
        let unanswerable = || Failure::Usage(format!("There is no terminal to ask: {question} Add --yes to go ahead."));
        let terminal = self.terminal().ok_or_else(unanswerable)?;
        self.streams.stderr.text(&format!("{question} [y/N] "))?;
        match terminal.read_line()?.unwrap_or_default().to_lowercase().as_str() {
            "y" | "yes" => Ok(()),
            _ => self.streams.stderr.line("Nothing was changed.").and(Err(Failure::Exit(1))),
        }
    }

    /// Standard input, without the byte order mark and the last line ending that saving or `echo` adds.
    pub fn read_input(&self, what: &str) -> Result<String> {
        let input = self.machine.as_ref().map(Machine::read_input).transpose()?.unwrap_or_default();
        let input = input.trim_start_matches('\u{feff}');
        match input.strip_suffix("\r\n").or_else(|| input.strip_suffix('\n')).unwrap_or(input) {
            "" if self.machine.is_none() => Err(Failure::Usage(format!(
                "Standard input is empty in this tool. Give the {what} as an argument if the command takes one, or \
                 use `call_api`."
            ))),
            "" => Err(Failure::Usage(format!("Standard input is empty. Pipe the {what} in."))),
            text => Ok(text.to_owned()),
        }
    }

    /// An argument that is JSON, or `-` for standard input.
    pub fn read_json<T: DeserializeOwned>(&self, what: &str, argument: String) -> Result<T> {
        let text = if argument == "-" { self.read_input(what)? } else { argument };
        serde_json::from_str(&text).map_err(|error| {
            Failure::Usage(format!("Cannot read the {what} as JSON ({error}). Check the quotes and commas."))
        })
    }

    /// Asks for it unseen where a person types, and otherwise reads standard input.
    pub fn read_secret(&self, what: &str) -> Result<Plaintext> {
        match self.terminal() {
            Some(terminal) => terminal.read_hidden(&format!("Paste the {what}")),
            None => self.read_input(what).map(Plaintext::from),
        }
    }

    /// A token or a key, of which the space around it is no part.
    pub fn read_key(&self, what: &str) -> Result<Plaintext> {
        Ok(self.read_secret(what)?.expose().trim().into())
    }

    pub fn read_key_if(&self, is_asked: bool, what: &str) -> Result<Option<Plaintext>> {
        is_asked.then(|| self.read_key(what)).transpose()
    }
}
