//! Turns a span of time into a span of event ids, so that calls pay for no index on time.
//!
//! A record's time is when its call began, so times follow ids only roughly. `audit_blocks` holds exact bounds for each
//! full block of ids. Upkeep extends it, and a reader adds what is missing.

use std::ops::Range;

use beeuni_api::Timestamp;
use beeuni_db::{Db, Query, Sql, params, sql};

use crate::Result;

/// Stored blocks depend on it, so it never changes.
const IDS_PER_BLOCK: i64 = 1024;
const BLOCKS_PER_TRANSACTION: i64 = 256;

/// Above every id that is stored now.
pub(super) async fn end_of_log(db: &Db) -> Result<i64> {
    const END: Sql = sql!("SELECT coalesce(max(event_id), 0) + 1 FROM audit_events");
    Ok(db.by_key().one(END, params![]).await?)
}

/// An id, at least `known`, below which no record will ever appear. PostgreSQL commits ids out of order.
pub(super) async fn settled_end(db: &Db, known: i64) -> Result<i64> {
    let end = end_of_log(db).await?;
    if end > known {
        db.outlast_writers_of("audit_events").await?;
    }
    Ok(end.max(known))
}

/// Leaves out only ids whose times are outside the span.
pub(super) async fn narrow(
    db: &Db,
    mut ids: Range<i64>,
    since: Option<Timestamp>,
    until: Option<Timestamp>,
) -> Result<Range<i64>> {
    const LAST_TOO_EARLY: Sql =
        sql!("SELECT block FROM audit_blocks WHERE latest < $1 ORDER BY latest DESC, block DESC LIMIT 1");
    const FIRST_TOO_LATE: Sql =
        sql!("SELECT block FROM audit_blocks WHERE earliest >= $1 ORDER BY earliest, block LIMIT 1");
    const ANY_EARLIER: Sql =
        sql!("SELECT event_id FROM audit_events WHERE event_id >= $1 AND time < $2 ORDER BY event_id DESC LIMIT 1");
    if ids.is_empty() || since.or(until).is_none() {
        return Ok(ids);
    }
    let covered_end = catch_up(db).await?;
    if let Some(block) = db.by_key().optional::<i64>(LAST_TOO_EARLY, params![since]).await? {
        ids.start = ids.start.max((block + 1) * IDS_PER_BLOCK);
    }
    if let Some(block) = db.by_key().optional::<i64>(FIRST_TOO_LATE, params![until]).await? {
        let straggler: Option<i64> = db.optional(ANY_EARLIER, params![covered_end, until]).await?;
        ids.end = ids.end.min(straggler.map_or(block * IDS_PER_BLOCK, |id| id + 1));
    }
    Ok(ids)
}

/// Adds each block that is full, and returns the id at which they end.
pub(super) async fn catch_up(db: &Db) -> Result<i64> {
    const LAST: Sql = sql!("SELECT block, latest FROM audit_blocks ORDER BY block DESC LIMIT 1");
    const MEASURE: Sql = sql!(
        "SELECT event_id / $3, min(time), max(time) FROM audit_events
         WHERE event_id >= $1 AND event_id < $2 GROUP BY 1 ORDER BY 1"
    );
    // `+ 0` keeps the planner on the index that finds few rows.
    const LOWER: Sql = sql!("UPDATE audit_blocks SET earliest = $2 WHERE earliest > $2 AND block + 0 < $1");
    const ADD: Sql =
        sql!("INSERT INTO audit_blocks (block, earliest, latest) VALUES ($1, $2, $3) ON CONFLICT (block) DO NOTHING");
    let (last, mut latest): (i64, i64) = db.by_key().optional(LAST, params![]).await?.unwrap_or((-1, i64::MIN));
    let mut covered_end = (last + 1) * IDS_PER_BLOCK;
    let end = settled_end(db, covered_end + IDS_PER_BLOCK - 1).await? / IDS_PER_BLOCK * IDS_PER_BLOCK;
    while covered_end < end {
        let next = end.min(covered_end + BLOCKS_PER_TRANSACTION * IDS_PER_BLOCK);
        let blocks: Vec<(i64, i64, i64)> = db.all(MEASURE, params![covered_end, next, IDS_PER_BLOCK]).await?;
        covered_end = next;
        let tx = db.begin().await?;
        tx.lock("audit_blocks").await?;
        for (block, first, last) in blocks {
            latest = latest.max(last);
            tx.execute(LOWER, params![block, first]).await?;
            tx.execute(ADD, params![block, first, latest]).await?;
        }
        tx.commit().await?;
    }
    Ok(covered_end)
}
