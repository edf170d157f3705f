//! What stands under a conversation: what the agent is doing or waits for, and what is being typed.

use beeuni_api::sessions::{SessionState, SessionStatus, TurnState, Waiting};

use super::{Link, SPINNER_STEP, Talk};
use crate::interactive::{
    text::{ACCENT, BAD, DIM, Line, PLAIN, Span, cut, marked, span},
    view::{Page, hints},
};

const SPINNER: [&str; 10] = ["⠋ ", "⠙ ", "⠹ ", "⠸ ", "⠼ ", "⠴ ", "⠦ ", "⠧ ", "⠇ ", "⠏ "];
const SHOWN_QUEUED: usize = 3;

impl Talk {
    /// It begins with an empty line.
    pub fn status(&self, width: usize) -> Vec<Line> {
        let mut lines = Vec::new();
        let brief =
            |label: &str, text: &str| cut(vec![span(&format!("  {label}: {}", text.replace('\n', " ")), DIM)], width);
        match (&self.link, &self.conversation.state) {
            (Link::Ended(why), _) => lines.extend(why.lines(width)),
            (Link::Offline, _) => lines.extend(marked("! ", BAD, "The connection is lost. Reconnecting…", BAD, width)),
            (Link::Live, None) => {}
            (Link::Live, Some(state)) => {
                lines.extend(self.activity(state, width));
                let queued = self.conversation.queued.iter().take(SHOWN_QUEUED.min(state.queued as usize));
                lines.extend(queued.map(|message| brief("Queued", &message.text)));
                let more = (state.queued as usize).saturating_sub(SHOWN_QUEUED);
                lines.extend((more > 0).then(|| brief("Queued", &format!("{more} more"))));
                lines.extend(state.waiting_for.iter().flat_map(|waiting| request(waiting, width)));
            }
        }
        lines.extend(self.outbox.unsent.iter().map(|text| brief("Sending", text)));
        if self.is_leaving {
            lines.extend(marked("! ", ACCENT, "Leaving once it is sent. Ctrl-C leaves now.", PLAIN, width));
        }
        lines.extend(self.notice.iter().flat_map(|notice| notice.lines(width)));
        [vec![Line::default()], lines].concat()
    }

    fn activity(&self, state: &SessionState, width: usize) -> Vec<Line> {
        let doing = match (state.turn, state.status) {
            (TurnState::Idle, SessionStatus::Failed) => {
                return marked("✗ ", BAD, state.last_turn_error.as_deref().unwrap_or_default(), BAD, width);
            }
            (TurnState::Idle, SessionStatus::Stopped) if state.queued > 0 => {
                return marked("! ", ACCENT, "The session is stopped. A message starts it again.", DIM, width);
            }
            (TurnState::Idle, _) => return Vec::new(),
            _ if self.is_interrupting => "Interrupting",
            (TurnState::Booting, _) => "Starting the sandbox",
            (TurnState::Queued, _) => "Waiting for the server to have room",
            (TurnState::Running, _) => "Working",
        };
        let elapsed = self.working_since.map(|since| since.elapsed()).unwrap_or_default();
        let spinner = SPINNER[(elapsed.as_millis() / SPINNER_STEP.as_millis()) as usize % SPINNER.len()];
        let time = match elapsed.as_secs() {
            seconds @ ..60 => format!("{seconds}s"),
            seconds => format!("{}m {}s", seconds / 60, seconds % 60),
        };
        let rest = Span::styled(format!("… {time}  Ctrl-C interrupts"), DIM);
        vec![cut(vec![Span::styled(spinner, ACCENT), doing.into(), rest], width)]
    }

    pub fn input(&self, width: usize, height: usize) -> Page {
        let is_asked = self.waiting_for().iter().any(|waiting| waiting.approval_id.is_none());
        let placeholder = match self.session {
            None => "What should the agent do?",
            Some(_) if is_asked => "Answer the agent",
            Some(_) if self.conversation.is_working() => "Queue a message",
            Some(_) => "Send a message",
        };
        self.composer.page("› ", placeholder, width, (height / 3).min(12))
    }

    /// With a view's own keys, of which the last is the way out.
    pub fn hints(&self, own: &[(&str, &str)], width: usize) -> Line {
        let typing = [("Enter", "send"), ("^J", "new line")];
        let keys = if self.session.is_some() { &[typing[1], ("^G", "diff"), ("^T", "shell")][..] } else { &typing };
        hints(&[keys, own].concat(), width)
    }
}

/// A question itself is the conversation's last message.
fn request(waiting: &Waiting, width: usize) -> Vec<Line> {
    if waiting.approval_id.is_some() {
        return marked("? ", ACCENT, &format!("{} Press Ctrl-R to review it.", waiting.text), PLAIN, width);
    }
    let how = if waiting.options.is_empty() { "" } else { " Type your own, or press Tab for one of these:" };
    let heading = marked("? ", ACCENT, &format!("The agent waits for your answer.{how}"), PLAIN, width);
    let options = waiting.options.iter().map(|option| cut(vec![Span::styled("  • ", DIM), span(option, PLAIN)], width));
    heading.into_iter().chain(options).collect()
}
