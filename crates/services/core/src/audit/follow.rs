//! Reads the log in order and misses no record: for streams, exports and webhooks.

use std::{sync::Arc, time::Duration};

use beeuni_api::{
    Event, Events, Problem,
    audit::{AuditBatch, AuditEvent, FollowAudit},
    excerpt,
    sessions::LAST_EVENT_ID,
};
use beeuni_db::Db;
use futures_util::{StreamExt, TryStreamExt, stream};

use super::{
    blocks::{end_of_log, settled_end},
    selection::{Order, Selection},
};
use crate::{Call, Core, Result};

/// Readers look again by the clock: a signal would cost every call, and `beeuni admin` writes from another process.
pub(super) const PAUSE: Duration = Duration::from_millis(500);
pub(super) const RECORDS_AT_ONCE: usize = 1000;

pub(super) struct Reader {
    db: Db,
    selection: Selection,
    /// Every record up to this id has been read.
    pub(super) position: i64,
    settled_end: i64,
}

impl Reader {
    pub(super) fn after(position: i64, db: &Db, selection: Selection) -> Self {
        Self { db: db.clone(), selection, position, settled_end: position + 1 }
    }

    /// Empty only if it has reached the end of the log.
    pub(super) async fn next(&mut self, limit: usize) -> Result<Vec<AuditEvent>> {
        self.settled_end = settled_end(&self.db, self.settled_end).await?;
        let events = self.selection.read(&self.db, self.position + 1..self.settled_end, Order::Oldest, limit).await?;
        self.position = events.get(limit - 1).map_or(self.settled_end - 1, |last| last.event_id);
        Ok(events)
    }
}

pub(super) async fn follow_audit(core: Arc<Core>, call: Call<FollowAudit>) -> Result<Events<AuditBatch>> {
    let Call { proof, input, writer, request } = call;
    core.audit.flush().await?;
    let selection = Selection::new(&core.db, proof.account_id, input.filter()).await?;
    let resumed = request.headers().get(LAST_EVENT_ID).map(|id| String::from_utf8_lossy(id.as_bytes()).into_owned());
    let (position, events) = match resumed.filter(|id| !id.is_empty()).or(input.after.map(|id| id.to_string())) {
        Some(id) => (parse_position(&core.db, &id).await?, Vec::new()),
        None => newest(&core.db, &selection, input.last.unwrap_or(0) as usize).await?,
    };

    let state = (Reader::after(position, &core.db, selection), core, proof);
    let later = stream::try_unfold(state, async |(mut reader, core, proof)| -> Result<_> {
        loop {
            let events = reader.next(RECORDS_AT_ONCE).await?;
            core.recheck(&proof).await?;
            if !events.is_empty() {
                return Ok(Some((message(reader.position, events), (reader, core, proof))));
            }
            tokio::time::sleep(PAUSE).await;
        }
    });
    let request_id = writer.request_id();
    let later = later.map_err(move |error| error.into_problem(request_id));
    Ok(Events::new(stream::iter([Ok(message(position, events))]).chain(later)))
}

fn message(position: i64, events: Vec<AuditEvent>) -> Event<AuditBatch> {
    Event { id: Some(position.to_string()), data: AuditBatch { events } }
}

async fn parse_position(db: &Db, id: &str) -> Result<i64> {
    let ids = 0..end_of_log(db).await?;
    id.parse().ok().filter(|id| ids.contains(id)).ok_or_else(|| {
        Problem::invalid_input(format!("{} is not an event of this log. Use 0 to replay all of them.", excerpt(id)))
            .into()
    })
}

/// The end of the log, and the last `count` records before it.
async fn newest(db: &Db, selection: &Selection, count: usize) -> Result<(i64, Vec<AuditEvent>)> {
    let end = settled_end(db, 0).await?;
    let mut events = match count {
        0 => Vec::new(),
        _ => selection.read(db, 0..end, Order::Newest, count.min(RECORDS_AT_ONCE)).await?,
    };
    events.reverse();
    Ok((end - 1, events))
}
