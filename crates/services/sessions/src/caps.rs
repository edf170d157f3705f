//! What a session may use. A family is a session that a person started, with all that descend from it.

use beeuni_api::{Problem, SessionId};
use beeuni_core::Result;
use beeuni_db::{Query, Sql, Tx, params, sql};
use clap::{Args, value_parser};

#[derive(Args, Clone, Copy, Debug)]
#[command(next_help_heading = "Sessions")]
pub struct Caps {
    /// The most model calls in one turn
    #[arg(long, env = "BEEUNI_MAX_TURN_STEPS", default_value_t = 200, value_name = "N")]
    #[arg(value_parser = value_parser!(u32).range(1..))]
    pub(crate) max_turn_steps: u32,

    /// The most tokens that a session and its children spend between two messages from a person
    #[arg(long, env = "BEEUNI_MAX_UNATTENDED_TOKENS", default_value_t = 5_000_000, value_name = "N")]
    #[arg(value_parser = value_parser!(u64).range(1..))]
    max_unattended_tokens: u64,

    /// The most sessions that a session and its children start between two messages from a person
    #[arg(long, env = "BEEUNI_MAX_CHILD_SESSIONS", default_value_t = 20, value_name = "N")]
    max_child_sessions: u32,

    /// How many generations of children a session may have
    #[arg(long, env = "BEEUNI_MAX_SESSION_DEPTH", default_value_t = 3, value_name = "N")]
    max_session_depth: usize,

    /// The most messages that wait in one session's queue
    #[arg(long, env = "BEEUNI_MAX_QUEUED_MESSAGES", default_value_t = 100, value_name = "N")]
    #[arg(value_parser = value_parser!(u32).range(1..))]
    max_queued_messages: u32,

    /// The longest message, up to 1000000
    #[arg(long, env = "BEEUNI_MAX_MESSAGE_BYTES", default_value_t = 256_000, value_name = "BYTES")]
    #[arg(value_parser = value_parser!(u32).range(1..=1_000_000))]
    max_message_bytes: u32,

    /// The most turns that this server runs at once. Others wait
    #[arg(long, env = "BEEUNI_MAX_RUNNING_TURNS", default_value_t = 128, value_name = "N")]
    #[arg(value_parser = value_parser!(u16).range(1..))]
    pub(crate) max_running_turns: u16,
}

fn reached(detail: String) -> Problem {
    Problem::conflict(detail).with_code("cap_reached")
}

impl Caps {
    pub(crate) fn admit_text(&self, text: &str) -> Result<(), Problem> {
        if text.len() > self.max_message_bytes as usize {
            return Err(Problem::too_large(format!(
                "The message has {} bytes, and the limit is {}. Write it to a file in the sandbox, and name the file.",
                text.len(),
                self.max_message_bytes
            )));
        }
        if text.trim().is_empty() {
            return Err(Problem::invalid_input("The message is empty. Say what the agent should do."));
        }
        Ok(())
    }

    pub(crate) fn admit_to_queue(&self, queued: u32) -> Result<(), Problem> {
        if queued < self.max_queued_messages {
            return Ok(());
        }
        Err(reached(format!(
            "This session's queue is full, with {queued} messages. Wait for a turn to end; if the session is stopped, \
             `beeuni sessions start` goes on with them."
        )))
    }

    /// Counts a new child, which has this many ancestors.
    pub(crate) async fn admit_child(&self, tx: &Tx, root_id: SessionId, ancestors: usize) -> Result<()> {
        const COUNT: Sql = sql!(
            "UPDATE sessions SET unattended_children = unattended_children + 1
             WHERE session_id = $1 AND unattended_children < $2"
        );
        let detail = if ancestors > self.max_session_depth {
            format!("Sessions nest at most {} deep (--max-session-depth). Do this work here.", self.max_session_depth)
        } else if tx.execute(COUNT, params![root_id, self.max_child_sessions]).await? == 0 {
            format!(
                "{} child sessions have been started since a person last wrote, which is the limit \
                 (--max-child-sessions). Do this work here or in one of them, or ask the person.",
                self.max_child_sessions
            )
        } else {
            return Ok(());
        };
        Err(reached(detail).into())
    }

    pub(crate) async fn admit_model_call(&self, db: &impl Query, root_id: SessionId) -> Result<()> {
        const SPENT: Sql = sql!("SELECT unattended_tokens FROM sessions WHERE session_id = $1");
        let cap = self.max_unattended_tokens;
        let spent: u64 = db.optional(SPENT, params![root_id]).await?.unwrap_or(0);
        if spent < cap {
            return Ok(());
        }
        Err(reached(format!(
            "This session and those related to it have spent {spent} tokens since a person last wrote, and the limit \
             is {cap} (--max-unattended-tokens). A message from a person lets it go on."
        ))
        .into())
    }
}

pub(crate) async fn spend_tokens(tx: &Tx, root_id: SessionId, tokens: u64) -> Result<()> {
    const SPEND: Sql = sql!("UPDATE sessions SET unattended_tokens = unattended_tokens + $2 WHERE session_id = $1");
    // A provider may report any number, and the sum must not overflow.
    Ok(tx.execute(SPEND, params![root_id, tokens.min(u32::MAX.into())]).await.map(drop)?)
}

/// A person has written, so the family's counts start again.
pub(crate) async fn attend(tx: &Tx, root_id: SessionId) -> Result<()> {
    const RESET: Sql = sql!("UPDATE sessions SET unattended_tokens = 0, unattended_children = 0 WHERE session_id = $1");
    Ok(tx.execute(RESET, params![root_id]).await.map(drop)?)
}
