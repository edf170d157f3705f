//! What commands need of the machine that they run on. The `beeuni` tool has no machine, and so refuses them.

use crate::command::Command;

#[derive(Clone, Copy)]
pub struct Need {
    when: When,
    reason: &'static str,
    instead: &'static str,
}

#[derive(Clone, Copy, PartialEq)]
enum When {
    Always,
    With(&'static str),
    Without(&'static str),
}

impl Need {
    const fn new(reason: &'static str, instead: &'static str) -> Self {
        Self { when: When::Always, reason, instead }
    }

    /// Only where the flag, named without its dashes, is given.
    pub const fn with(self, flag: &'static str) -> Self {
        Self { when: When::With(flag), ..self }
    }

    /// Only where the flag is left out.
    pub const fn without(self, flag: &'static str) -> Self {
        Self { when: When::Without(flag), ..self }
    }

    pub fn is_unconditional(&self) -> bool {
        self.when == When::Always
    }

    /// What the tool answers to the command at `path`, if the need arises with these flags.
    pub fn refusal(&self, path: &str, is_given: impl Fn(&str) -> bool) -> Option<String> {
        let subject = match self.when {
            When::Always => format!("`{path}`"),
            When::With(flag) if is_given(flag) => format!("`{}`", format!("{path} --{flag}").trim_start()),
            When::Without(flag) if !is_given(flag) => format!("`{path}` without `--{flag}`"),
            _ => return None,
        };
        Some(format!("{subject} is refused in this tool: it {}. {}", self.reason, self.instead))
    }
}

pub const ANOTHER_SERVER: Need = Need::new(
    "would send the token to another server",
    "No alternative is needed: this server already acts as the caller.",
);
pub const SIGN_IN: Need =
    Need::new("is for browser sign-in and stored tokens", "The MCP connection is already signed in.");
pub const OWN_HEADERS: Need =
    Need::new("could replace the caller's credential", "Leave it out: the call is already signed in.").with("header");
pub const ENDLESS: Need = Need::new("would never end", "Leave the flag out, and use `--since`.").with("follow");
pub const RAW_TOKEN: Need = Need::new("would print the raw token", "Use `whoami --json`.");
pub const SAVED_CHOICE: Need =
    Need::new("saves a choice in a local file", "Pass `project_id`, or add `--project` or `--account` to a command.");
pub const LOCAL_FOLDER: Need = Need::new("needs a local folder", "Use `run_command` in a session that has the source.");
pub const LOCAL_COPY: Need = Need::new("saves a local file", "Use `files cat`, or `read_file`.");
pub const BROWSER: Need = Need::new("would open a browser", "Leave the flag out, and give the person the link.");
pub const LOCAL_ATTACHMENT: Need = Need::new("needs a local file", "Use `upload_connector_attachment`.");
pub const LOCAL_FILES: Need = Need::new("needs local files", "Use `read_file`, `write_file` or `run_command`.");
pub const INTERACTIVE_CHAT: Need =
    Need::new("would open an interactive chat", "Use `start_session` or `send_message`, or add `--prompt \"<text>\"`.")
        .without("prompt");

pub const LOCAL_MANIFEST: Need = Need::new("edits a local `beeuni.yaml`", "Use `run_command` with `beeuni tools ls`.");
const LOCAL_APP: Need = Need::new("needs a local folder", "Use `run_command` with `beeuni apps deploy <path>`.");
pub const LOCAL_ENV_FILE: Need = Need::new("needs a local file", "Use `secrets ls` or `secrets set KEY=value`.");
const THE_MACHINE: Need = Need::new(
    "would change the machine that the CLI runs on",
    "There is no alternative here: its operator runs it in a terminal.",
);
const A_LOOK_AT_THE_MACHINE: Need = Need { reason: "would examine the machine that the CLI runs on", ..THE_MACHINE };
pub const TERMINAL: Need =
    Need::new("needs an interactive terminal", "Use `start_session`, `send_message`, `read_session` or `run_command`.");

const fn refused(path: &'static str, aliases: &'static [&'static str], needs: &'static [Need]) -> Command {
    Command { path, aliases, needs, body: None }
}

/// Names in the tool's contract that this crate has no command for: the binary's own, and reserved ones.
pub const REFUSED_BY_NAME: &[Command] = &[
    refused("serve", &[], &[THE_MACHINE]),
    refused("admin", &[], &[THE_MACHINE]),
    refused("doctor", &[], &[A_LOOK_AT_THE_MACHINE]),
    refused("update", &[], &[THE_MACHINE]),
    refused("uninstall", &[], &[THE_MACHINE]),
    refused("apps deploy", &[], &[LOCAL_APP]),
];
