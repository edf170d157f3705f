//! A session's conversation: a page of its transcript, and all the events since.

use beeuni_api::sessions::{Message, QueuedMessage, Role, SessionEvent, SessionState, Transcript, TurnState};

use super::block::{Block, Content};

#[derive(Default)]
pub struct Conversation {
    pub blocks: Vec<Block>,
    /// Whether the last block is an answer that is still being written.
    pub has_draft: bool,
    /// Absent until the session has started.
    pub state: Option<SessionState>,
    pub queued: Vec<QueuedMessage>,
    /// How many messages come before the first block, and the id of that block's.
    pub older: u64,
    pub oldest_id: Option<i64>,
    /// The address of whoever reads it. Others' messages name their author.
    pub reader: Option<String>,
}

fn blocks_of(
    Message { role, author, text, tool_calls, .. }: Message,
    reader: Option<&str>,
) -> impl Iterator<Item = Block> + use<> {
    let author = author
        .filter(|author| reader.is_some_and(|reader| author != reader))
        .map(|author| Content::Note(format!("From {author}:")));
    let words = (!text.trim().is_empty()).then_some(match role {
        Role::User => Content::User(text),
        Role::Assistant => Content::Markdown(text),
        Role::System => Content::Note(text),
    });
    author.into_iter().chain(words).chain(tool_calls.into_iter().map(Content::Tool)).map(Block::from)
}

impl Conversation {
    pub fn of(mut transcript: Transcript, reader: String) -> Self {
        let queued = std::mem::take(&mut transcript.queued);
        let state = SessionState {
            status: transcript.status,
            turn: transcript.turn,
            queued: queued.len() as u32,
            last_turn_error: transcript.last_turn_error.take(),
            waiting_for: std::mem::take(&mut transcript.waiting_for),
        };
        let mut conversation = Self { state: Some(state), queued, reader: Some(reader), ..Self::default() };
        conversation.prepend(transcript);
        conversation
    }

    /// Returns how many blocks were added.
    pub fn prepend(&mut self, Transcript { messages, omitted_older, .. }: Transcript) -> usize {
        (self.older, self.oldest_id) = (omitted_older, messages.first().map(|oldest| oldest.message_id));
        let before = self.blocks.len();
        self.blocks.splice(..0, messages.into_iter().flat_map(|message| blocks_of(message, self.reader.as_deref())));
        self.blocks.len() - before
    }

    pub fn apply(&mut self, event: SessionEvent) {
        match event {
            SessionEvent::TextDelta { text } => {
                if !std::mem::replace(&mut self.has_draft, true) {
                    self.blocks.push(Content::Markdown(String::new()).into());
                }
                if let Some(Content::Markdown(draft)) = self.blocks.last_mut().map(Block::content_mut) {
                    draft.push_str(&text);
                }
            }
            SessionEvent::TextReset => self.drop_draft(),
            SessionEvent::Message(message) => {
                self.drop_draft();
                self.blocks.extend(blocks_of(message, self.reader.as_deref()));
            }
            SessionEvent::ToolResult { tool_call_id, output, is_error } => {
                let is_its_call = |block: &&mut Block| matches!(block.content(), Content::Tool(call) if call.tool_call_id == tool_call_id);
                if let Some(Content::Tool(call)) = self.blocks.iter_mut().rfind(is_its_call).map(Block::content_mut) {
                    (call.output, call.is_error) = (Some(output), is_error);
                }
            }
            SessionEvent::State(state) => {
                self.queued.drain(..self.queued.len().saturating_sub(state.queued as usize));
                self.state = Some(state);
            }
        }
    }

    fn drop_draft(&mut self) {
        if std::mem::take(&mut self.has_draft) {
            self.blocks.pop();
        }
    }

    pub fn is_working(&self) -> bool {
        self.state.as_ref().is_some_and(|state| state.turn != TurnState::Idle)
    }

    /// What was sent to the agent, oldest first.
    pub fn prompts(&self) -> Vec<String> {
        let prompt = |block: &Block| if let Content::User(text) = block.content() { Some(text.clone()) } else { None };
        self.blocks.iter().filter_map(prompt).collect()
    }
}
