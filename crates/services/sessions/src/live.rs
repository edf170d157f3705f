//! What is known only in memory about the turns that run here: the text under way, and the wait for a sandbox.

use std::collections::HashMap;

use beeuni_api::{SessionId, Timestamp};
use parking_lot::Mutex;

/// Signalled as a draft grows. Apart from the session's own topic, so that only streams wake that often.
pub(crate) fn draft_topic(session_id: SessionId) -> String {
    format!("{session_id}/draft")
}

#[derive(Default)]
pub(crate) struct LiveTurns(Mutex<HashMap<SessionId, Live>>);

enum Live {
    Booting,
    Writing(Draft),
}

/// The masked text of an answer that is still arriving.
pub(crate) struct Draft {
    /// The record that it follows.
    pub after_seq: i64,
    /// Tells it from an earlier try at the same answer, even one by a server that has since died.
    pub id: i64,
    pub text: String,
}

impl LiveTurns {
    pub fn set_booting(&self, session_id: SessionId) {
        self.0.lock().insert(session_id, Live::Booting);
    }

    pub fn is_booting(&self, session_id: SessionId) -> bool {
        matches!(self.0.lock().get(&session_id), Some(Live::Booting))
    }

    pub fn write(&self, session_id: SessionId, after_seq: i64, text: &str) {
        let mut turns = self.0.lock();
        if let Some(Live::Writing(draft)) = turns.get_mut(&session_id) {
            return draft.text.push_str(text);
        }
        let id = Timestamp::now().as_microseconds();
        turns.insert(session_id, Live::Writing(Draft { after_seq, id, text: text.to_owned() }));
    }

    pub fn clear(&self, session_id: SessionId) {
        self.0.lock().remove(&session_id);
    }

    /// The draft, less the bytes already `seen` if it is still the one with `seen_id`.
    pub fn unseen(&self, session_id: SessionId, seen_id: i64, seen: usize) -> Option<Draft> {
        let turns = self.0.lock();
        let Live::Writing(draft) = turns.get(&session_id)? else { return None };
        let text = draft.text.get(if draft.id == seen_id { seen } else { 0 }..)?;
        Some(Draft { text: text.to_owned(), ..*draft })
    }
}
