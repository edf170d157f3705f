//! A session's live events. Each follower reads from its own cursor, so a slow one holds up nothing and loses nothing.

use std::{collections::VecDeque, fmt, sync::Arc};

use beeuni_api::{
    Event, Events, Problem, can, excerpt,
    sessions::{FollowSession, LAST_EVENT_ID, SessionEvent, SessionState},
};
use beeuni_core::{Allowed, Call, Result, Routes, Subscription};
use futures_util::{TryStreamExt, stream};

use crate::{
    ACCESS_CHECK, Sessions, entries,
    live::{Draft, draft_topic},
    transcript::{DEFAULT_TOOL_BYTES, present},
};

pub(crate) fn mount(routes: &mut Routes, sessions: &Arc<Sessions>) {
    routes.of(sessions).add(follow_session);
}

async fn follow_session(sessions: Arc<Sessions>, call: Call<FollowSession>) -> Result<Events<SessionEvent>> {
    let Call { proof, input, writer, request } = call;
    let changes = sessions.core.signals.subscribe(proof.session_id.as_str());
    let writing = sessions.core.signals.subscribe(&draft_topic(proof.session_id));
    let last_seq = sessions.row(proof.session_id).await?.last_seq;
    let resumed = request.headers().get(LAST_EVENT_ID).map(|id| String::from_utf8_lossy(id.as_bytes()).into_owned());
    let cursor = match resumed.filter(|id| !id.is_empty()).or(input.after) {
        None => Cursor::after(last_seq),
        Some(id) => Cursor::parse(&id).filter(|cursor| (0..=last_seq).contains(&cursor.seq)).ok_or_else(|| {
            let id = excerpt(&id);
            Problem::invalid_input(format!("{id} is not an event of this session. Use 0 to replay all of them."))
        })?,
    };

    let follower = Follower { sessions, proof, changes, writing, cursor, state: None, ready: VecDeque::new() };
    let events =
        stream::try_unfold(follower, async |mut follower| follower.next().await.map(|event| Some((event, follower))));
    let request_id = writer.request_id();
    Ok(Events::new(events.map_err(move |error| error.into_problem(request_id))))
}

/// The last record that was sent, and how much of which draft after it. An event's id spells it.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Cursor {
    seq: i64,
    draft_id: i64,
    draft_bytes: usize,
}

impl Cursor {
    fn after(seq: i64) -> Self {
        Self { seq, draft_id: 0, draft_bytes: 0 }
    }

    fn parse(id: &str) -> Option<Self> {
        match id.split('.').collect::<Vec<_>>()[..] {
            [seq] => Some(Self::after(seq.parse().ok()?)),
            [seq, draft, bytes] => {
                Some(Self { seq: seq.parse().ok()?, draft_id: draft.parse().ok()?, draft_bytes: bytes.parse().ok()? })
            }
            _ => None,
        }
    }
}

impl fmt::Display for Cursor {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.draft_bytes {
            0 => write!(formatter, "{}", self.seq),
            bytes => write!(formatter, "{}.{}.{bytes}", self.seq, self.draft_id),
        }
    }
}

struct Follower {
    sessions: Arc<Sessions>,
    proof: Allowed<can::ReadSession>,
    changes: Subscription,
    writing: Subscription,
    cursor: Cursor,
    /// The last that was sent.
    state: Option<SessionState>,
    ready: VecDeque<Event<SessionEvent>>,
}

impl Follower {
    async fn next(&mut self) -> Result<Event<SessionEvent>> {
        loop {
            if self.ready.is_empty() {
                self.look().await?;
            }
            if let Some(event) = self.ready.pop_front() {
                return Ok(event);
            }
            tokio::select! {
                () = self.changes.changed() => {}
                () = self.writing.changed() => {}
                () = tokio::time::sleep(ACCESS_CHECK) => {}
            }
        }
    }

    async fn look(&mut self) -> Result<()> {
        let (sessions, session_id) = (self.sessions.clone(), self.proof.session_id);
        // The draft first: it is cleared only after its message has committed, so one of the two is seen.
        let draft = sessions.live.unseen(session_id, self.cursor.draft_id, self.cursor.draft_bytes);
        let row = sessions.row(session_id).await?;
        sessions.core.recheck(&self.proof).await?;

        if self.cursor.seq < row.last_seq {
            for stored in entries::after(&sessions.core.db, &row, self.cursor.seq).await? {
                self.cursor = Cursor::after(stored.seq);
                self.send(present(stored, DEFAULT_TOOL_BYTES));
            }
            if self.cursor.seq < row.last_seq {
                return Ok(());
            }
        } else {
            self.send_draft(draft.filter(|draft| draft.after_seq == row.last_seq));
        }
        let state = sessions.state(&row);
        if self.state.replace(state.clone()).as_ref() != Some(&state) {
            self.send(SessionEvent::State(state));
        }
        Ok(())
    }

    fn send_draft(&mut self, draft: Option<Draft>) {
        if self.cursor.draft_bytes > 0 && draft.as_ref().is_none_or(|draft| draft.id != self.cursor.draft_id) {
            self.cursor = Cursor::after(self.cursor.seq);
            self.send(SessionEvent::TextReset);
        }
        if let Some(Draft { id, text, .. }) = draft.filter(|draft| !draft.text.is_empty()) {
            self.cursor.draft_id = id;
            self.cursor.draft_bytes += text.len();
            self.send(SessionEvent::TextDelta { text });
        }
    }

    fn send(&mut self, data: SessionEvent) {
        self.ready.push_back(Event { id: Some(self.cursor.to_string()), data });
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn an_events_id_reads_back_as_its_cursor(seq in 0..i64::MAX, draft_id: i64, draft_bytes in 1..usize::MAX) {
            for cursor in [Cursor::after(seq), Cursor { seq, draft_id, draft_bytes }] {
                prop_assert_eq!(Cursor::parse(&cursor.to_string()), Some(cursor));
            }
        }
    }
}
