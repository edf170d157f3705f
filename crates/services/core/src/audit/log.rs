//! Stores, in batches, the records that no change carried: reads, refusals and failures.

use std::{collections::HashMap, sync::Arc, time::Duration};

use beeuni_api::{CredentialId, Place, Problem, RequestId, Timestamp, audit::Outcome};
use beeuni_db::{Db, Sql, params, sql};
use parking_lot::Mutex;
use tokio::sync::Notify;

use super::{Writer, record::Record};
use crate::{Clock, Result};

const BATCH_DELAY: Duration = Duration::from_millis(200);
/// Short enough that a change never waits long for the writer.
const RECORDS_PER_TRANSACTION: usize = 2000;
const MAX_PENDING_RECORDS: usize = 200_000;

pub struct AuditLog {
    pub(super) db: Db,
    clock: Clock,
    pending: Mutex<Pending>,
    has_pending: Notify,
    flushing: tokio::sync::Mutex<()>,
}

#[derive(Default)]
struct Pending {
    records: Vec<Record>,
    last_uses: HashMap<CredentialId, Timestamp>,
}

impl AuditLog {
    pub fn start(db: Db, clock: Clock) -> Arc<Self> {
        let (pending, has_pending, flushing) = Default::default();
        let log = Arc::new(Self { db, clock, pending, has_pending, flushing });
        tokio::spawn(log.clone().flush_forever());
        log
    }

    pub fn writer(
        self: &Arc<Self>,
        request_id: RequestId,
        action: &'static str,
        mcp_tool: Option<&'static str>,
    ) -> Writer {
        let record = Record {
            time: self.clock.now(),
            request_id,
            action,
            mcp_tool,
            caller: None,
            place: Place::default(),
            target: None,
            outcome: Outcome::Ok,
            event_id: None,
        };
        Writer::new(self.clone(), record)
    }

    /// Rather than let a call go unrecorded, the server refuses it.
    pub(crate) fn has_room(&self) -> Result<(), Problem> {
        if self.pending.lock().records.len() < MAX_PENDING_RECORDS {
            return Ok(());
        }
        Err(Problem::unavailable("The audit log cannot be written. The server's log has the cause."))
    }

    pub(super) fn enqueue(&self, record: Record) {
        let records = &mut self.pending.lock().records;
        if records.is_empty() {
            self.has_pending.notify_one();
        }
        records.push(record);
    }

    pub(crate) fn note_use(&self, credential_id: Option<CredentialId>, now: Timestamp) {
        self.pending.lock().last_uses.extend(credential_id.map(|id| (id, now)));
        self.has_pending.notify_one();
    }

    async fn flush_forever(self: Arc<Self>) {
        loop {
            self.has_pending.notified().await;
            tokio::time::sleep(BATCH_DELAY).await;
            if let Err(error) = self.flush().await {
                tracing::error!("cannot write the audit log, and will try again: {error}");
                self.has_pending.notify_one();
            }
        }
    }

    /// Returns once all that has been recorded so far is stored.
    pub async fn flush(self: &Arc<Self>) -> Result<()> {
        // In a task of its own: dropped halfway, it would lose the records that it has taken.
        tokio::spawn(self.clone().store_pending()).await?
    }

    async fn store_pending(self: Arc<Self>) -> Result<()> {
        let _only_flush = self.flushing.lock().await;
        let Pending { records, last_uses } = std::mem::take(&mut *self.pending.lock());
        for (batch_number, batch) in records.chunks(RECORDS_PER_TRANSACTION).enumerate() {
            if let Err(error) = self.store_records(batch).await {
                let unstored = &records[batch_number * RECORDS_PER_TRANSACTION..];
                self.pending.lock().records.splice(..0, unstored.iter().cloned());
                return Err(error);
            }
        }
        self.store_last_uses(last_uses).await
    }

    async fn store_records(&self, records: &[Record]) -> Result<()> {
        let tx = self.db.begin().await?;
        Record::settle_all(records, &tx).await?;
        Ok(tx.commit().await?)
    }

    async fn store_last_uses(&self, last_uses: HashMap<CredentialId, Timestamp>) -> Result<()> {
        const TOUCH: Sql = sql!("UPDATE credentials SET last_used_at = $2 WHERE credential_id = $1");
        // One row a transaction, so that it cannot deadlock with a revocation of several.
        let touches = last_uses.into_iter().map(|(credential_id, time)| async move {
            let tx = self.db.begin().await?;
            tx.execute(TOUCH, params![credential_id, time]).await?;
            tx.commit().await
        });
        Ok(futures_util::future::try_join_all(touches).await.map(drop)?)
    }
}
