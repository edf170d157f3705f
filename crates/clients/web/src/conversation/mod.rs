//! The parts of a conversation. A page holds them as they stand, and [`live`] sends them as they change.

pub mod live;
mod tool_call;

use askama::Template;
use beeuni_api::sessions::{Message, ReadTranscript, Role, Transcript, TurnState};

use self::tool_call::ToolCallView;
use crate::{Result, markdown::Markdown, visit::Visit};

const MESSAGES_PER_PAGE: u32 = 50;

pub async fn read(visit: &Visit, before: Option<i64>) -> Result<Transcript> {
    let (session_id, limit) = (visit.session_id()?, Some(MESSAGES_PER_PAGE));
    visit.call(ReadTranscript { session_id, limit, before, wait_seconds: None, max_tool_bytes: None }).await
}

#[derive(Template)]
#[template(path = "conversation/messages.html")]
pub struct Messages<'a>(pub &'a [Message]);

/// What stands below the last message: the turn, the queue, and what waits for the person.
#[derive(Template)]
#[template(path = "conversation/footer.html")]
pub struct Footer<'a>(pub &'a Transcript);

impl Footer<'_> {
    /// The conversation tells of a failed turn itself, but not of a sandbox that cannot start.
    fn untold_error(&self) -> Option<&str> {
        let is_told = |error: &&str| self.0.messages.last().is_some_and(|last| last.text.contains(error));
        self.0.last_turn_error.as_deref().filter(|error| !is_told(error))
    }
}
