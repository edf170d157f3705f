use std::time::Instant;

use beeuni_api::{
    Problem, SessionId,
    sessions::{Message, Role, SendMessage, SessionEvent, SessionState, StartSession, TurnState},
};
use futures_util::StreamExt;

use super::{
    prelude::*,
    transcript::{newest, outcome, question, tool_call},
};
use crate::{
    feed::{MAX_OFFLINE, News, follow},
    interactive::{self, Talk},
};

/// How many of a session's messages an interactive chat begins with.
const RECENT_MESSAGES: u32 = 20;

commands! {
    /// Talk to an agent. With --prompt, send one message and print the answer as it is written
    Chat: "chat" => chat,
    args: { #[command(flatten)] with: Conversation },
    needs: [needs::INTERACTIVE_CHAT],
    examples: ["chat", "chat --prompt 'What does this project do?'", "chat $SESSION --prompt 'Now add a test'"],

    /// The same as `beeuni chat`
    SessionsChat: "sessions chat" => |cli, SessionsChat { with }| chat(cli, Chat { with }),
    args: { #[command(flatten)] with: Conversation },
    needs: [needs::INTERACTIVE_CHAT],
    examples: ["sessions chat $SESSION --prompt 'Now add a test'"],
}

#[derive(clap::Args)]
struct Conversation {
    /// The session's id [default: the current session, or else a new one]
    #[arg(value_parser = session_and_not_words)]
    session: Option<SessionId>,
    /// The message, or - to read it from standard input. Without it, the chat is interactive
    #[arg(long, allow_hyphen_values = true)]
    prompt: Option<String>,
    /// Start a new session, with this agent of beeuni.yaml
    #[arg(long, conflicts_with = "session")]
    agent: Option<String>,
    /// Start a new session, with this <provider>/<model>
    #[arg(long, conflicts_with = "session")]
    model: Option<String>,
}

fn session_and_not_words(given: &str) -> std::result::Result<SessionId, String> {
    given.parse().map_err(|problem: Problem| match given.starts_with("ses_") {
        true => problem.detail,
        false => "This is the place for a session's id. Give a message as --prompt '<text>'.".into(),
    })
}

async fn chat(cli: &Cli, Chat { with: mut conversation }: Chat) -> Result {
    if conversation.session.is_none() && conversation.agent.is_none() && conversation.model.is_none() {
        conversation.session = cli.current_session()?;
    }
    if let Some(prompt) = conversation.prompt.take() {
        let prompt = if prompt == "-" { cli.read_input("message")? } else { prompt };
        return conversation.say(cli, prompt).await;
    }

    if cli.has_screen() {
        let talk = match conversation.session {
            Some(session_id) => Talk::open(cli.client.clone(), session_id, RECENT_MESSAGES).await?,
            None => Talk::new(cli.client.clone(), conversation.new_session(cli, None).await?),
        };
        return interactive::chat(cli, talk).await;
    }
    let no_terminal = || Failure::Usage("There is no terminal to chat in. Add --prompt \"<text>\".".into());
    let terminal = cli.terminal().ok_or_else(no_terminal)?;
    cli.streams.stderr.line("Type a message and press Enter. Ctrl-D leaves.")?;
    loop {
        cli.streams.stderr.text("> ")?;
        match terminal.read_line()? {
            None => return cli.streams.stderr.line(""),
            Some(line) if line.is_empty() => {}
            Some(line) => drop(cli.streams.conclude(conversation.say(cli, line).await)),
        }
    }
}

impl Conversation {
    /// Sends a message, and prints until no turn is left to run.
    async fn say(&mut self, cli: &Cli, text: String) -> Result {
        let (session_id, after) = match self.session {
            Some(session_id) => {
                let before = cli.call(newest(session_id, Some(1))).await?;
                cli.call(SendMessage { session_id, text }).await?;
                (session_id, before.last_event_id)
            }
            None => (self.start(cli, text).await?, "0".into()),
        };

        let mut printer = Printer { cli, streamed: String::new(), messages: 0, remark: None };
        let state = printer.follow(session_id, after).await?;
        printer.remark.filter(|_| state.last_turn_error.is_none()).map_or(Ok(()), |remark| cli.note(&remark))?;
        state.waiting_for.iter().try_for_each(|waiting| cli.note(&question(session_id, waiting)))?;
        if cli.flags.json {
            cli.show_json(newest(session_id, Some(printer.messages))).await?;
        }
        outcome(state.last_turn_error, state.waiting_for.is_empty() && state.queued > 0)
    }

    async fn new_session(&self, cli: &Cli, prompt: Option<String>) -> Result<StartSession> {
        let (project_id, agent, model) = (cli.project().await?, self.agent.clone(), self.model.clone());
        Ok(StartSession { project_id, prompt, name: None, agent, model, run_agent: None })
    }

    async fn start(&mut self, cli: &Cli, prompt: String) -> Result<SessionId> {
        let session_id = cli.call(self.new_session(cli, Some(prompt)).await?).await?.session_id;
        cli.streams.stderr.line(&format!("Started the session {session_id}."))?;
        Ok(*self.session.insert(session_id))
    }
}

/// Prints the agent's words as data, and its tool calls as notes. With `--json` it only counts.
struct Printer<'a> {
    cli: &'a Cli,
    /// What is printed of the message that is being written.
    streamed: String,
    messages: u32,
    /// The newest message, if it is Beeuni's own, such as that the turn was interrupted.
    remark: Option<String>,
}

impl Printer<'_> {
    async fn follow(&mut self, session_id: SessionId, after: String) -> Result<SessionState> {
        let (mut feed, mut offline_since) = (follow(self.cli.client.clone(), session_id, after), None);
        while let Some(news) = feed.next().await {
            let event = match news {
                News::Event(event) => event,
                News::Offline if offline_since.get_or_insert_with(Instant::now).elapsed() < MAX_OFFLINE => continue,
                News::Offline => break,
                News::Ended(problem) => return Err(problem.into()),
            };
            offline_since = None;
            match event {
                SessionEvent::State(state) if state.turn == TurnState::Idle => return self.end_line().map(|()| state),
                SessionEvent::State(_) | SessionEvent::ToolResult { .. } => {}
                SessionEvent::TextDelta { text } => self.write(&text)?,
                SessionEvent::TextReset => self.start_over()?,
                SessionEvent::Message(message) => self.finish(&message)?,
            }
        }
        Err(Failure::Failed(format!(
            "The server has been away for a minute. Go on with `beeuni sessions wait {session_id}`."
        )))
    }

    fn write(&mut self, text: &str) -> Result {
        self.streamed.push_str(text);
        if self.cli.flags.json { Ok(()) } else { self.cli.streams.stdout.text(text) }
    }

    fn end_line(&mut self) -> Result {
        if !self.streamed.is_empty() && !self.streamed.ends_with('\n') {
            self.write("\n")?;
        }
        self.streamed.clear();
        Ok(())
    }

    fn start_over(&mut self) -> Result {
        if self.streamed.is_empty() {
            return Ok(());
        }
        self.end_line()?;
        self.cli.note("The answer starts again.")
    }

    fn finish(&mut self, message: &Message) -> Result {
        self.messages += 1;
        self.remark = (message.role == Role::System).then(|| message.text.clone());
        if message.role != Role::Assistant {
            return self.end_line();
        }
        if !message.text.starts_with(self.streamed.trim_end()) {
            self.start_over()?;
        }
        self.write(message.text.get(self.streamed.len()..).unwrap_or_default())?;
        self.end_line()?;
        message.tool_calls.iter().try_for_each(|call| self.cli.note(&tool_call(call)))
    }
}
