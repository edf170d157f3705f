//! The stored transcript: an append-only list of records, which arrive here already masked.

use std::vec;

use beeuni_api::{
    SessionId, Timestamp, UserId, disturbs_a_line, keep_start,
    turn::{Entry, ToolResult},
};
use beeuni_core::Result;
use beeuni_db::{Json, Query, Sql, params, sql};
use serde::{Deserialize, Serialize};

use crate::row::{Locked, Question, Row};

/// Few, since one record can hold an image.
const BATCH: u32 = 32;
const TITLE_CHARS: usize = 80;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Record {
    Entry(Entry),
    /// For people. The model is not sent it.
    Note(String),
}

#[derive(Deserialize)]
pub(crate) struct Stored {
    pub seq: i64,
    pub messages_before: u64,
    pub created_at: Timestamp,
    pub record: Json<Record>,
    pub author: Option<String>,
}

impl Locked<'_> {
    pub async fn append(&mut self, record: &Record) -> Result<()> {
        self.append_by(None, record).await
    }

    pub async fn append_by(&mut self, author_id: Option<UserId>, record: &Record) -> Result<()> {
        const INSERT: Sql = sql!(
            "INSERT INTO session_entries (session_id, seq, messages_before, created_at, record, author_id)
             VALUES ($1, $2, $3, $4, $5, $6)"
        );
        let row = &mut self.row;
        row.last_seq += 1;
        let values = params![row.session_id, row.last_seq, row.message_count, row.updated_at, Json(record), author_id];
        self.tx.execute(INSERT, values).await?;

        row.message_count += u64::from(!matches!(record, Record::Entry(Entry::ToolResult(_))));
        match record {
            Record::Entry(Entry::User { text }) => {
                row.question = None;
                self.make_findable(self.row.last_seq, text).await?;
                if let Some(title) = title_of(text).filter(|_| self.row.title.is_none()) {
                    self.retitle(title).await?;
                }
            }
            Record::Entry(Entry::Question { text, choices }) => {
                row.question = Some(Question { text: text.clone(), choices: choices.clone() });
            }
            Record::Entry(Entry::Compaction { .. }) => row.history_from = row.last_seq,
            _ => {}
        }
        Ok(())
    }

    /// Gives a result to each tool call that a turn leaves without one, so that none seems to run for ever.
    pub async fn close_tool_calls(&mut self) -> Result<()> {
        let mut earlier = Backwards::from(self.row.session_id, self.row.last_seq);
        let mut answered = Vec::new();
        let answer = loop {
            match earlier.next(self.tx).await?.map(|stored| stored.record.0) {
                Some(Record::Entry(Entry::ToolResult(result))) => answered.push(result.call_id),
                Some(Record::Entry(Entry::Assistant(answer))) => break answer,
                _ => return Ok(()),
            }
        };
        for call in answer.tool_calls().filter(|call| !answered.contains(&call.id)) {
            let text = "This call was cut off when the turn ended. It may have run wholly, in part or not at all: \
                        check before repeating it.";
            let result = ToolResult { call_id: call.id.clone(), text: text.into(), image: None, is_error: true };
            self.append(&Record::Entry(Entry::ToolResult(result))).await?;
        }
        Ok(())
    }
}

/// The start of the first line that says something.
fn title_of(message: &str) -> Option<String> {
    let line = message.lines().find(|line| line.contains(char::is_alphanumeric))?;
    let words = line.split(|c: char| c.is_whitespace() || disturbs_a_line(c) || c == '\u{feff}');
    let mut title = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
    if keep_start(&mut title, TITLE_CHARS) {
        title.push('…');
    }
    Some(title)
}

/// The next few records after `seq`, up to the last that `row` knows of.
pub(crate) async fn after(db: &impl Query, row: &Row, seq: i64) -> Result<Vec<Stored>> {
    const AFTER: Sql = sql!(
        "SELECT seq, messages_before, created_at, record, (SELECT email FROM users WHERE user_id = author_id) AS author
         FROM session_entries WHERE session_id = $1 AND seq > $2 AND seq <= $3 ORDER BY seq LIMIT $4"
    );
    Ok(db.all(AFTER, params![row.session_id, seq, row.last_seq, BATCH]).await?)
}

/// What the agent is given: all from the last compaction on. It is told who wrote a message, unless the owner did.
pub(crate) async fn history(db: &impl Query, row: &Row) -> Result<Vec<Entry>> {
    const HISTORY: Sql = sql!(
        "SELECT record, (SELECT email FROM users WHERE user_id = author_id AND user_id <> $3) FROM session_entries
         WHERE session_id = $1 AND seq >= $2 ORDER BY seq"
    );
    let records: Vec<(Json<Record>, Option<String>)> =
        db.all(HISTORY, params![row.session_id, row.history_from, row.owner_id]).await?;
    let entries = records.into_iter().filter_map(|(Json(record), guest)| match (record, guest) {
        (Record::Entry(Entry::User { text }), Some(guest)) => {
            Some(Entry::User { text: format!("[From {guest}]\n{text}") })
        }
        (Record::Entry(entry), _) => Some(entry),
        (Record::Note(_), _) => None,
    });
    Ok(entries.collect())
}

/// Reads from a record towards the first, and no further than it is asked to.
pub(crate) struct Backwards {
    session_id: SessionId,
    next_seq: i64,
    batch: vec::IntoIter<Stored>,
}

impl Backwards {
    pub fn from(session_id: SessionId, seq: i64) -> Self {
        Self { session_id, next_seq: seq, batch: vec::IntoIter::default() }
    }

    pub async fn next(&mut self, db: &impl Query) -> Result<Option<Stored>> {
        const UP_TO: Sql = sql!(
            "SELECT seq, messages_before, created_at, record,
                    (SELECT email FROM users WHERE user_id = author_id) AS author
             FROM session_entries WHERE session_id = $1 AND seq <= $2 ORDER BY seq DESC LIMIT $3"
        );
        if self.batch.len() == 0 && self.next_seq > 0 {
            self.batch = db.all(UP_TO, params![self.session_id, self.next_seq, BATCH]).await?.into_iter();
        }
        Ok(self.batch.next().inspect(|stored| self.next_seq = stored.seq - 1))
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn any_message_gives_a_title_that_could_be_a_name(message in "[ \r\n\t\u{1b}\u{202e}aé\u{feff}]{0,200}") {
            let title = title_of(&message);
            prop_assert_eq!(title.is_some(), message.contains(['a', 'é']));
            prop_assert!(title.is_none_or(|title| title.parse::<beeuni_api::Name>().is_ok()));
        }
    }
}
