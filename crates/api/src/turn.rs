//! The seam between a session and the agent that runs its turns. Neither crate knows the other.

use std::{ops::Range, sync::Arc};

pub use beeuni_manifest::Tool as ProjectTool;
pub use beeuni_models::{Answer, Delta, Image, Part, Stop, ToolCall, ToolResult, Usage};
use futures_util::future::BoxFuture;
use serde::{Deserialize, Serialize};
use serde_json::Value;
pub use tokio_util::sync::CancellationToken;

use crate::{Client, Problem, ProjectId, SessionId};

pub trait Agent: Send + Sync {
    /// Works until the model has nothing more to do. A problem's `detail` is fit to be the session's `last_turn_error`.
    ///
    /// The future may be dropped at any point, as in a crash. Running it again on the stored history goes on from there.
    fn run_turn(&self, turn: Turn) -> BoxFuture<'static, Result<Ending, Problem>>;
}

pub struct Turn {
    /// Calls as the session, on the agent's own channel.
    pub client: Client,
    pub brief: Brief,
    /// The stored entries from the last [`Entry::Compaction`] on, with the message that starts this turn.
    pub history: Vec<Entry>,
    pub transcript: Arc<dyn Transcript>,
    /// Cancelled when a person interrupts. The turn then ends its command, answers its tool calls and returns.
    pub interrupt: CancellationToken,
}

/// Who the agent is, and where it works.
#[derive(Clone, Debug)]
pub struct Brief {
    pub project_id: ProjectId,
    pub session_id: SessionId,
    pub default_branch: String,
    /// The text of `agents/<name>.md`.
    pub agent_prompt: Option<String>,
    pub agents_md: Option<String>,
    /// The project's skills that this agent may use. The agent lists the platform's guides itself.
    pub skills: Vec<SkillSummary>,
    /// The slugs of the connectors that this agent may use.
    pub connectors: Vec<String>,
    pub tools: Vec<ProjectTool>,
    /// The session's choice, or else its agent's. Without one, the project's or the account's default is used.
    pub model: Option<String>,
    /// The most model calls in this turn.
    pub max_steps: u32,
}

#[derive(Clone, Debug)]
pub struct SkillSummary {
    pub name: String,
    pub description: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Finished,
    /// It waits for a person, after an [`Entry::Question`] or a call that was held for approval. The answer starts
    /// another turn.
    Asked,
    Interrupted,
}

/// A session's record, as its agent sees it.
pub trait Transcript: Send + Sync {
    /// Masks the entry with [`Entry::mask`], stores it durably, and returns it as stored. Failing ends the turn.
    fn append(&self, entry: Entry) -> BoxFuture<'_, Result<Entry, Problem>>;

    /// Shows whoever is watching a piece of the answer under way. It is not masked yet, and is not stored.
    fn show(&self, delta: Delta);

    /// What was shown since the last entry is void: that answer broke off, and is being asked for again.
    fn retract(&self);

    /// Stores a remark for whoever reads the session, masked. It is no part of the history.
    fn note(&self, text: String) -> BoxFuture<'_, Result<(), Problem>>;

    /// Every label that stands for a real secret.
    fn labels(&self) -> BoxFuture<'_, Result<Vec<Label>, Problem>>;

    /// Where masking would change `text`, in order. With it the agent edits a file that the model saw only masked.
    fn find_secrets<'a>(&'a self, text: &'a str) -> BoxFuture<'a, Result<Vec<Masked>, Problem>>;
}

/// How each label starts.
pub const LABEL_START: &str = "[secret:";

/// What a transcript shows in place of a secret's value.
pub fn label(name: &str) -> String {
    format!("{LABEL_START}{name}]")
}

#[derive(Clone, Debug)]
pub struct Label {
    pub text: String,
    /// The variable that has the value in the session's sandbox, if one does.
    pub variable: Option<String>,
}

/// A secret's place in a text, in bytes, and what a transcript shows there.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Masked {
    pub range: Range<usize>,
    pub label: String,
}

/// One step of a conversation, as it is stored.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Entry {
    User {
        text: String,
    },
    Assistant(Answer),
    /// Answers a call of the last [`Entry::Assistant`].
    ToolResult(ToolResult),
    /// The agent waits for a person. `choices` are suggestions, and may be empty.
    Question {
        text: String,
        choices: Vec<String>,
    },
    /// News from Beeuni that the agent acts on, such as the answer to an approval.
    Notice {
        text: String,
    },
    /// For the model, stands in for all entries before it.
    Compaction {
        summary: String,
        usage: Usage,
    },
}

impl Entry {
    /// Passes each text through `mask`.
    pub fn mask(&mut self, mask: impl Fn(&str) -> String) {
        let apply = |text: &mut String| {
            let masked = mask(text);
            std::mem::replace(text, masked) != *text
        };
        match self {
            Self::User { text }
            | Self::Notice { text }
            | Self::ToolResult(ToolResult { text, .. })
            | Self::Compaction { summary: text, .. } => {
                apply(text);
            }
            Self::Question { text, choices } => choices.iter_mut().chain([text]).for_each(|text| _ = apply(text)),
            Self::Assistant(answer) => answer.parts.iter_mut().for_each(|part| mask_part(part, &apply)),
        }
    }
}

/// `apply` says whether it changed the text.
fn mask_part(part: &mut Part, apply: &impl Fn(&mut String) -> bool) {
    match part {
        Part::Text { text, .. } => _ = apply(text),
        // A signature vouches for the exact words, and may hold a copy of them.
        Part::Reasoning { text, signature } => {
            if apply(text) {
                *signature = None;
            }
        }
        // Inside JSON a secret may be escaped, so the strings are masked and not their spelling.
        Part::ToolCall(call) => match serde_json::from_str(&call.arguments) {
            Ok(mut arguments) => {
                if mask_strings(&mut arguments, apply) {
                    call.arguments = arguments.to_string();
                }
            }
            Err(_) => _ = apply(&mut call.arguments),
        },
    }
}

fn mask_strings(value: &mut Value, apply: &impl Fn(&mut String) -> bool) -> bool {
    let inner: Vec<&mut Value> = match value {
        Value::String(text) => return apply(text),
        Value::Array(items) => items.iter_mut().collect(),
        Value::Object(fields) => fields.values_mut().collect(),
        _ => return false,
    };
    inner.into_iter().fold(false, |changed, value| mask_strings(value, apply) | changed)
}
