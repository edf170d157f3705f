//! The `beeuni` tool: the real CLI, run within the server.

use std::{sync::Arc, time::Duration};

use beeuni_api::{Problem, ProjectId, SessionId, UserId, audit::Outcome, keep_start};
use beeuni_cli::{ToolCall, ToolOutput, run_as_tool};
use parking_lot::Mutex;
use serde::Serialize;
use serde_json::value::RawValue;

use crate::{
    output::Output,
    tool::{Caller, Hints, tool},
};

const TIME_LIMIT: Duration = Duration::from_secs(45);
const MAX_STDOUT_CHARS: usize = 24_000;
const MAX_STDERR_CHARS: usize = 8_000;
const MAX_FOR_CALLER: usize = 4;
const MAX_FOR_SERVER: usize = 512;

tool! {
    /// Run the beeuni CLI as the signed-in person, to manage projects, secrets, model providers, people and the audit
    /// log. ["--help"] and ["<group>","--help"] list the commands. Add "--json" for parsed output, and "--yes" to
    /// confirm a delete. It has no shell, files or terminal, and ends after 45 s.
    Beeuni: "beeuni", "Run the Beeuni CLI", Hints::DOES_ANYTHING,
    arguments: {
        /// What follows `beeuni`, one argument an element: ["secrets","ls","--json"].
        args: Vec<String>,
        /// For commands that need a project.
        project_id: Option<ProjectId>,
        /// For commands that need a session.
        session_id: Option<SessionId>,
    },
}

/// The caller of each command that is running.
#[derive(Clone, Default)]
pub(super) struct Slots(Arc<Mutex<Vec<UserId>>>);

struct Slot(Slots, UserId);

impl Slots {
    fn take(self, user_id: UserId) -> Result<Slot, Problem> {
        let mut running = self.0.lock();
        let cause = if running.iter().filter(|other| **other == user_id).count() >= MAX_FOR_CALLER {
            format!("{MAX_FOR_CALLER} of your commands are running")
        } else if running.len() >= MAX_FOR_SERVER {
            "the server runs as many commands as it can".into()
        } else {
            running.push(user_id);
            drop(running);
            return Ok(Slot(self, user_id));
        };
        Err(Problem::rate_limited(format!("Busy: {cause}. Retry when one has ended.")))
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        let mut running = self.0.0.lock();
        running.iter().position(|other| *other == self.1).map(|at| running.swap_remove(at));
    }
}

#[derive(Serialize)]
struct Ran {
    exit_code: u8,
    #[serde(skip_serializing_if = "Option::is_none")]
    stdout: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    json: Option<Box<RawValue>>,
    stderr: String,
    truncated: bool,
    timed_out: bool,
}

pub(super) async fn beeuni(slots: Slots, caller: Caller, arguments: Beeuni) -> Result<Output, Problem> {
    if arguments.args.first().is_some_and(|first| first.trim().contains(' ')) {
        return Err(Problem::invalid_input(
            r#"`args` is no shell line. Give one argument an element: ["secrets","ls"]."#,
        ));
    }
    let _slot = slots.take(caller.user_id)?;
    let call = ToolCall {
        // Models often start with the program's own name.
        args: arguments.args.into_iter().skip_while(|argument| argument == "beeuni").collect(),
        project: arguments.project_id.map(|id| id.to_string()),
        session_id: arguments.session_id,
        time_limit: TIME_LIMIT,
        max_stdout_chars: MAX_STDOUT_CHARS,
        max_stderr_chars: MAX_STDERR_CHARS,
    };
    let ToolOutput { exit_code, stdout, stderr, is_json, truncated, timed_out } =
        run_as_tool(caller.client, call).await;

    let json = is_json.then(|| serde_json::from_str(&stdout).ok()).flatten();
    let ran = Ran { exit_code, stdout: json.is_none().then_some(stdout), json, stderr, truncated, timed_out };
    let output = Output::fitted(ran, |ran, _| {
        for text in ran.stdout.iter_mut().chain([&mut ran.stderr]) {
            ran.truncated |= keep_start(text, text.chars().count() * 3 / 4);
        }
    });
    Ok(output.with_outcome(if exit_code == 0 { Outcome::Ok } else { Outcome::Failed }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_server_has_room_again_when_a_command_ends() {
        let slots = Slots::default();
        let take = || slots.clone().take(UserId::generate());
        let mut running: Vec<_> = (0..MAX_FOR_SERVER).map(|_| take().unwrap()).collect();
        assert!(take().is_err_and(|problem| problem.detail.starts_with("Busy")));
        running.pop();
        assert!(take().is_ok());
    }
}
