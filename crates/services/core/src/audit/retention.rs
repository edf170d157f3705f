//! Removes records once they are older than their account keeps them.

use std::{sync::Arc, time::Duration};

use beeuni_api::{
    AccountId, Permission, Problem, Timestamp,
    audit::{AuditRetention, GetAuditRetention, SetAuditRetention},
};
use beeuni_db::{Query, Sql, params, sql};

use super::blocks;
use crate::{Call, Core, Job, JobKind, Result, Routes, handing_out::require_for_good};

/// There is one, with an empty key. A migration makes it, and it schedules itself.
const UPKEEP: JobKind = JobKind("audit.upkeep");
const UPKEEP_PAUSE: Duration = Duration::from_hours(1);

const DEFAULT_DAYS: u32 = 365;
/// Not so short that an admin could wipe what they did before anyone looks.
const DAYS: std::ops::RangeInclusive<u32> = 7..=36_500;

pub(super) fn mount(routes: &mut Routes, core: &Arc<Core>) {
    routes.of(core).add(get_retention).add(set_retention);
    core.jobs.work(UPKEEP, 1, core, upkeep);
}

async fn get_retention(core: Arc<Core>, Call { proof, .. }: Call<GetAuditRetention>) -> Result<AuditRetention> {
    const GET: Sql = sql!("SELECT days FROM audit_retention WHERE account_id = $1");
    let chosen = core.db.by_key().optional(GET, params![proof.account_id]).await?;
    Ok(chosen.unwrap_or(AuditRetention { days: Some(DEFAULT_DAYS) }))
}

async fn set_retention(_: Arc<Core>, call: Call<SetAuditRetention>) -> Result<AuditRetention> {
    const SET: Sql = sql!(
        "INSERT INTO audit_retention (account_id, days) VALUES ($1, $2) ON CONFLICT (account_id) DO UPDATE SET days = $2"
    );
    let Call { proof, input: SetAuditRetention { days, .. }, writer, .. } = call;
    if days.is_some_and(|days| !DAYS.contains(&days)) {
        let detail =
            format!("Records are kept for {} to {} days, or for ever. Choose again.", DAYS.start(), DAYS.end());
        return Err(Problem::invalid_input(detail).into());
    }
    let tx = writer.begin().await?;
    require_for_good(&*tx, proof.caller(), proof.account_id, Permission::ManageAudit).await?;
    tx.execute(SET, params![proof.account_id, days]).await?;
    tx.commit(days.map_or("for ever".into(), |days| format!("{days} days"))).await?;
    Ok(AuditRetention { days })
}

async fn upkeep(core: Arc<Core>, job: Job) -> Result<()> {
    const OVERDUE: Sql = sql!(
        "SELECT account_id, kept_since FROM (
             SELECT a.account_id,
                    $1 - CASE WHEN r.account_id IS NULL THEN $2 ELSE r.days END * 86400000000 AS kept_since
             FROM accounts AS a LEFT JOIN audit_retention AS r ON r.account_id = a.account_id) AS kept
         WHERE kept_since > (SELECT time FROM audit_events WHERE account_id = kept.account_id ORDER BY event_id LIMIT 1)"
    );
    // The log's newest record always stays, or SQLite would give its id again.
    const REMOVE: Sql = sql!(
        "DELETE FROM audit_events WHERE time < $2 AND event_id IN (
             SELECT event_id FROM audit_events
             WHERE account_id = $1 AND event_id <= coalesce(
                 (SELECT min(delivered_id) FROM audit_webhooks WHERE account_id = $1), $3)
             ORDER BY event_id LIMIT 1000) AND event_id <= $3"
    );
    blocks::catch_up(&core.db).await?;
    let (now, second_newest) = (core.clock.now(), blocks::end_of_log(&core.db).await? - 2);
    let overdue: Vec<(AccountId, Timestamp)> = core.db.all(OVERDUE, params![now, DEFAULT_DAYS]).await?;
    for (account_id, kept_since) in overdue {
        loop {
            let tx = core.db.begin().await?;
            if tx.execute(REMOVE, params![account_id, kept_since, second_newest]).await? == 0 {
                break;
            }
            tx.commit().await?;
        }
    }
    let tx = core.db.begin().await?;
    core.jobs.schedule(&tx, UPKEEP, &job.key, now + UPKEEP_PAUSE).await?;
    Ok(tx.commit().await?)
}
