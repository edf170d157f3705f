//! Runs the CLI within the server, for the `beeuni` MCP tool: with a client and two ids, and no machine.

use std::{ffi::OsString, sync::Arc, time::Duration};

use beeuni_api::{Client, SessionId, keep_start};
use parking_lot::Mutex;

use crate::{
    context::Cli,
    failure::Failure,
    parse::{Invocation, Runner, parse},
    streams::{Stream, Streams},
};

/// As `timeout` has it.
const TIMED_OUT: u8 = 124;

pub struct ToolCall {
    /// The argv after `beeuni`.
    pub args: Vec<String>,
    /// An id or a name.
    pub project: Option<String>,
    pub session_id: Option<SessionId>,
    pub time_limit: Duration,
    pub max_stdout_chars: usize,
    pub max_stderr_chars: usize,
}

#[derive(Debug)]
pub struct ToolOutput {
    pub exit_code: u8,
    pub stdout: String,
    pub stderr: String,
    /// Whether the command ran with `--json`, and `stdout` holds all that it printed.
    pub is_json: bool,
    pub truncated: bool,
    pub timed_out: bool,
}

pub async fn run_as_tool(client: Client, call: ToolCall) -> ToolOutput {
    let (stdout, stderr) = (Capture::new(call.max_stdout_chars), Capture::new(call.max_stderr_chars));
    let streams = || Streams { stdout: stdout.stream(), stderr: stderr.stream() };
    let argv: Vec<_> = call.args.into_iter().map(OsString::from).collect();

    let (mut asks_json, mut timed_out) = (false, false);
    let outcome = match parse(&argv, Runner::Tool) {
        Err(failure) => Err(failure),
        Ok(Invocation { body, flags, arguments }) => {
            asks_json = flags.json;
            let given_session = call.session_id.map(|id| id.to_string());
            let cli =
                Cli { client, streams: streams(), flags, given_project: call.project, given_session, machine: None };
            let finished = tokio::time::timeout(call.time_limit, (body.run)(&cli, arguments)).await;
            timed_out = finished.is_err();
            finished.unwrap_or(Err(Failure::Exit(TIMED_OUT)))
        }
    };
    let exit_code = streams().conclude(outcome);

    let ((stdout, stdout_is_cut), (stderr, stderr_is_cut)) = (stdout.finish(), stderr.finish());
    let is_json = asks_json && !stdout_is_cut && !stdout.is_empty();
    ToolOutput { exit_code, stdout, stderr, is_json, truncated: stdout_is_cut || stderr_is_cut, timed_out }
}

/// Keeps the start of a stream and drops the rest.
#[derive(Clone)]
struct Capture {
    kept: Arc<Mutex<Vec<u8>>>,
    max_chars: usize,
}

impl Capture {
    fn new(max_chars: usize) -> Self {
        Self { kept: Arc::default(), max_chars }
    }

    fn stream(&self) -> Stream {
        // Room for one character more than is returned, which shows that there was more.
        let (kept, max_bytes) = (self.kept.clone(), (self.max_chars + 1) * char::MAX_LEN_UTF8);
        let sink = move |bytes: &[u8]| {
            let mut kept = kept.lock();
            let room = bytes.len().min(max_bytes - kept.len());
            kept.extend_from_slice(&bytes[..room]);
            Ok(())
        };
        Stream { sink: Box::new(sink), is_terminal: false, has_colour: false, max_bytes }
    }

    /// The text, and whether it was cut.
    fn finish(self) -> (String, bool) {
        let mut text = String::from_utf8_lossy(&self.kept.lock()).into_owned();
        let is_cut = keep_start(&mut text, self.max_chars);
        (text, is_cut)
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_capture_is_the_first_characters_however_they_arrive(text in "[aé€🐝]{0,30}", max in 0..20usize, step in 1..9usize) {
            let capture = Capture::new(max);
            text.as_bytes().chunks(step).for_each(|chunk| capture.stream().bytes(chunk).unwrap());
            prop_assert_eq!(capture.finish(), (text.chars().take(max).collect(), text.chars().count() > max));
        }
    }
}
