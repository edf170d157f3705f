use std::time::{Duration, Instant};

use beeuni_api::{
    SessionId,
    sessions::{MAX_WAIT_SECONDS, Message, ReadTranscript, Role, ToolCall, Transcript, TurnState, Waiting},
};

use super::prelude::*;
use crate::feed::{MAX_OFFLINE, read_patiently};

const SHOWN_INPUT_CHARS: usize = 200;
const SHOWN_OUTPUT_LINES: usize = 10;

commands! {
    /// Print a session's newest messages, with their tool calls
    Log: "sessions log" => log,
    args: {
        #[command(flatten)]
        session: WhichSession,
        /// How many: 10 by default, 100 at most
        #[arg(long)]
        limit: Option<u32>,
        /// Only those older than the message with this id
        #[arg(long, value_name = "MESSAGE_ID")]
        before: Option<i64>,
    },
    examples: ["sessions log $SESSION --limit 50"],

    /// Wait until the agent has finished or needs a person, and print its last answer
    Wait: "sessions wait" => wait,
    args: {
        #[command(flatten)]
        session: WhichSession,
        /// Give up after this long, with exit code 1
        #[arg(long, value_name = "SECONDS")]
        timeout: Option<u32>,
    },
    examples: ["sessions wait $SESSION --timeout 600"],
}

pub fn newest(session_id: SessionId, limit: Option<u32>) -> ReadTranscript {
    ReadTranscript { session_id, limit, before: None, wait_seconds: None, max_tool_bytes: None }
}

/// One line.
pub fn tool_call(call: &ToolCall) -> String {
    let input = call.input.to_string();
    let start: String = input.chars().take(SHOWN_INPUT_CHARS).collect();
    format!("→ {} {start}{}", call.name, if start.len() < input.len() { "…" } else { "" })
}

pub fn question(session_id: SessionId, waiting: &Waiting) -> String {
    if let Some(approval_id) = waiting.approval_id {
        return format!("{} Open {}, or run `beeuni review show {approval_id}`.", waiting.text, waiting.url);
    }
    let options: String = waiting.options.iter().map(|option| format!("\n  - {option}")).collect();
    format!("The agent asks: {}{options}\nAnswer with `beeuni chat {session_id} --prompt <answer>`.", waiting.text)
}

/// For a session with no turn left to run. `is_held` says that messages are queued all the same.
pub fn outcome(last_turn_error: Option<String>, is_held: bool) -> Result {
    let held = || "The session was stopped with messages still queued. `beeuni sessions start` goes on.".into();
    last_turn_error.or_else(|| is_held.then(held)).map_or(Ok(()), |error| Err(Failure::Failed(error)))
}

fn with_message(view: View, message: &Message) -> View {
    let mut lines: Vec<_> = message.text.lines().map(str::to_owned).collect();
    for call in &message.tool_calls {
        lines.push(tool_call(call));
        let mut output = call.output.as_deref().unwrap_or("(running)").lines();
        lines.extend(output.by_ref().take(SHOWN_OUTPUT_LINES).map(|line| format!("  {line}")));
        lines.extend(Some(output.count()).filter(|rest| *rest > 0).map(|rest| format!("  … and {rest} more lines")));
    }
    // Indented, so that no text can pass for the heading of another message.
    let body: String = lines.iter().map(|line| format!("  {line}\n")).collect();
    let author = message.author.as_ref().map(|email| format!(" {email}")).unwrap_or_default();
    view.heading(format!("{} {}{author}", message.role, time(message.created_at).unwrap_or_default())).text(body)
}

fn with_questions(view: View, session_id: SessionId, transcript: &Transcript) -> View {
    transcript.waiting_for.iter().fold(view, |view, waiting| view.note(question(session_id, waiting)))
}

async fn log(cli: &Cli, Log { session, limit, before }: Log) -> Result {
    let session_id = session.id(cli)?;
    cli.show(ReadTranscript { before, ..newest(session_id, limit) }, |transcript| {
        let start = match (transcript.messages.first(), transcript.omitted_older) {
            (None, _) => note("No messages."),
            (Some(_), 0) => View::default(),
            (Some(oldest), older) => note(format!("{older} are older. Add `--before {}` for them.", oldest.message_id)),
        };
        let view = transcript.messages.iter().fold(start, with_message);
        let view = transcript.queued.iter().fold(view, |view, message| view.note(format!("Queued: {}", message.text)));
        with_questions(view, session_id, &transcript)
    })
    .await
}

async fn wait(cli: &Cli, Wait { session, timeout }: Wait) -> Result {
    let (session_id, started) = (session.id(cli)?, Instant::now());
    let limit = Duration::from_secs(timeout.unwrap_or(u32::MAX).into());
    let left = || limit.saturating_sub(started.elapsed());
    let next = || {
        let wait_seconds = Some((left().as_secs_f64().ceil() as u32).min(MAX_WAIT_SECONDS));
        ReadTranscript { wait_seconds, ..newest(session_id, None) }
    };
    // A server that is not there at all is reported at once.
    let mut transcript = cli.call(newest(session_id, None)).await?;
    while transcript.turn != TurnState::Idle {
        if left().is_zero() {
            return Err(Failure::Failed("The time is up, and the agent is still at work. Wait again.".into()));
        }
        transcript = read_patiently(&cli.client, left().min(MAX_OFFLINE), next).await?;
    }
    let answer = transcript.messages.last().filter(|last| last.role == Role::Assistant && !last.text.is_empty());
    let view = answer.map(|answer| text(&answer.text)).unwrap_or_default();
    cli.print(&transcript, with_questions(view, session_id, &transcript))?;
    outcome(transcript.last_turn_error, transcript.waiting_for.is_empty() && !transcript.queued.is_empty())
}
