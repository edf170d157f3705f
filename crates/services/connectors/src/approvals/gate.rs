//! What becomes of a call that needs approval: it is held, denied, run, or given the result of its one run.

use std::{
    collections::HashMap,
    sync::{Arc, Weak},
    time::Duration,
};

use beeuni_api::{
    ApprovalId, Problem, Timestamp,
    connectors::{CallResult, CallStatus, Denial},
    review::ReviewStatus,
};
use beeuni_core::{Result, audit::Writer};
use beeuni_db::{Blob, Params, Query, Sql, params, sql};
use bytes::Bytes;
use serde::Deserialize;
use tokio::sync::{Mutex, OwnedMutexGuard};

use super::{
    asked::{Asked, Fingerprint},
    upkeep::LAPSE,
};
use crate::{Connectors, exchange::TIME_LIMIT};

/// How long a repeat waits for the one before it, which is a little more than a run can take.
const LONGEST_WAIT: Duration = TIME_LIMIT.saturating_add(Duration::from_secs(5));

/// Lets repeats of one call through one at a time, so that each finds the result of the one before. That an approval
/// is spent only once is the database's doing.
#[derive(Default)]
pub(crate) struct Turns(parking_lot::Mutex<HashMap<Fingerprint, Weak<Mutex<()>>>>);

impl Turns {
    async fn take(&self, fingerprint: Fingerprint) -> Result<OwnedMutexGuard<()>, Problem> {
        let turn = {
            let mut turns = self.0.lock();
            turns.retain(|_, turn| turn.strong_count() > 0);
            let turn = turns.get(&fingerprint).and_then(Weak::upgrade).unwrap_or_default();
            turns.insert(fingerprint, Arc::downgrade(&turn));
            turn
        };
        let waited = tokio::time::timeout(LONGEST_WAIT, turn.lock_owned()).await;
        waited.map_err(|_| Problem::unavailable("This call is still running. Repeat it to get its result."))
    }
}

/// An approval that still counts.
#[derive(Deserialize)]
struct Live {
    approval_id: ApprovalId,
    status: ReviewStatus,
    expires_at: Timestamp,
    is_awaited: bool,
    answered_by: Option<String>,
    note: Option<String>,
    result: Option<Bytes>,
}

impl Connectors {
    /// `run` is awaited only for a call that is approved and has not run. It may fail only before it has had an effect.
    pub(crate) async fn once_approved(
        &self,
        asked: &Asked<'_>,
        writer: &Writer,
        run: impl Future<Output = Result<CallResult>>,
    ) -> Result<CallResult> {
        let fingerprint = asked.fingerprint(&self.core.db.by_key()).await?;
        let _turn = self.approval_turns.take(fingerprint).await?;
        let Some(live) = self.live(&fingerprint).await? else {
            let approval_id = self.hold(asked, writer, &fingerprint).await?;
            return Ok(self.pending(asked, approval_id));
        };

        writer.name_target(asked.audited(live.approval_id, live.status));
        let result = match live.status {
            ReviewStatus::Approved => self.spend(asked, writer, &live, run).await?,
            ReviewStatus::Ran => self.replay(&live)?,
            ReviewStatus::Denied => self.denial(&live).await?,
            _ => self.pending(asked, live.approval_id),
        };
        Ok(CallResult { approval_id: Some(live.approval_id), ..result })
    }

    /// For a change that policy allows, and may have held a moment ago. One that was approved then still runs only
    /// once. One that still waits is withdrawn, or its approval would prompt the caller to run it a second time.
    pub(crate) async fn was_approved(&self, asked: &Asked<'_>) -> Result<bool> {
        const ANY: Sql =
            sql!("SELECT EXISTS (SELECT 1 FROM approvals WHERE user_id = $1 AND expires_at > $2 AND tool = $3)");
        const WITHDRAW: Sql =
            sql!("UPDATE approvals SET expires_at = $2 WHERE approval_id = $1 AND status = 'pending'");
        let (db, now) = (self.core.db.by_key(), self.core.clock.now());
        if !db.one::<bool>(ANY, params![asked.caller.user_id, now, asked.tool()]).await? {
            return Ok(false);
        }
        let Some(live) = self.live(&asked.fingerprint(&db).await?).await? else { return Ok(false) };
        if live.status == ReviewStatus::Pending {
            let tx = self.core.db.begin().await?;
            tx.execute(WITHDRAW, params![live.approval_id, now]).await?;
            self.core.jobs.schedule(&tx, LAPSE, live.approval_id.as_str(), now).await?;
            tx.commit().await?;
        }
        Ok(matches!(live.status, ReviewStatus::Approved | ReviewStatus::Ran))
    }

    async fn live(&self, fingerprint: &Fingerprint) -> Result<Option<Live>> {
        // A manager's approval lapses with their role.
        const LIVE: Sql = sql!(
            "SELECT approval_id, status, expires_at, is_awaited, note, result,
                    (SELECT email FROM users WHERE users.user_id = a.answered_by) AS answered_by
             FROM approvals AS a
             WHERE fingerprint = $1 AND expires_at > $2 AND (status <> 'approved' OR a.answered_by = a.user_id OR EXISTS (
                 SELECT 1 FROM project_permissions AS p
                 WHERE p.project_id = a.project_id AND p.user_id = a.answered_by AND p.permission = 'approvals.manage'))
             ORDER BY approval_id DESC LIMIT 1"
        );
        let live: Option<Live> = self.core.db.optional(LIVE, params![Blob(fingerprint), self.core.clock.now()]).await?;
        Ok(live.filter(|live| live.status != ReviewStatus::Expired))
    }

    async fn denial(&self, live: &Live) -> Result<CallResult> {
        const HEARD: Sql = sql!("UPDATE approvals SET is_awaited = FALSE WHERE approval_id = $1");
        if live.is_awaited {
            self.update(HEARD, params![live.approval_id]).await?;
        }
        let who = live.answered_by.as_deref().unwrap_or_default();
        let note = live.note.as_ref().map(|note| format!(" Their note: {note}")).unwrap_or_default();
        let detail = format!(
            "{who} denied this call, and it did not run. That stands until {:.0}: ask again then only if they want \
             you to.{note}",
            live.expires_at.to_jiff()
        );
        Ok(CallResult::denied(Denial::ApprovalDenied, detail))
    }

    /// The approval is spent, durably, before anything is sent. So a crash can lose the result, and never repeat the call.
    async fn spend(
        &self,
        asked: &Asked<'_>,
        writer: &Writer,
        &Live { approval_id, expires_at, .. }: &Live,
        run: impl Future<Output = Result<CallResult>>,
    ) -> Result<CallResult> {
        const SPEND: Sql = sql!(
            "UPDATE approvals SET status = 'ran', is_awaited = FALSE, expires_at = $2
             WHERE approval_id = $1 AND status = 'approved'"
        );
        const GIVE_BACK: Sql = sql!("UPDATE approvals SET status = 'approved', expires_at = $2 WHERE approval_id = $1");
        const KEEP: Sql = sql!("UPDATE approvals SET outcome = $2, result = $3 WHERE approval_id = $1");
        // Repeats that wait for a run begun at the last moment get its result too.
        let counts_until = expires_at.max(self.core.clock.now() + LONGEST_WAIT);
        let tx = writer.begin().await?;
        if tx.execute(SPEND, params![approval_id, counts_until]).await? == 0 {
            return Err(
                Problem::conflict("The approval has just lapsed, and nothing was sent. Repeat the call.").into()
            );
        }
        tx.commit(asked.audited(approval_id, ReviewStatus::Approved)).await?;

        let ended = run.await;
        match ended.as_ref().ok().filter(|it| it.status == CallStatus::Ok || it.data.is_some() || it.may_have_run) {
            Some(result) => {
                let sealed = self.seal(&approval_id, "result", result)?;
                // The call has run, and its caller must hear so whatever becomes of the copy.
                if let Err(error) = self.update(KEEP, params![approval_id, result.status, Blob(&sealed)]).await {
                    tracing::error!("cannot store the result of {approval_id}: {error}");
                }
            }
            // The service did nothing, as when it could not be reached.
            None => self.update(GIVE_BACK, params![approval_id, expires_at]).await?,
        }
        ended
    }

    fn replay(&self, Live { approval_id, result, expires_at, .. }: &Live) -> Result<CallResult> {
        let mut result = match result {
            Some(sealed) => self.unseal(approval_id, "result", sealed)?,
            // Its run holds the turn until the result is stored, so that run is gone.
            None => CallResult {
                detail: Some("The server stopped during this call. It may have run: check with the service.".into()),
                may_have_run: true,
                ..CallResult::new(CallStatus::Error)
            },
        };
        if let Some(detail) = result.detail.as_mut().filter(|_| result.status == CallStatus::Error) {
            let until = expires_at.to_jiff();
            *detail += &format!(" Its approval is spent: until {until:.0}, the same call gets this same result.");
        }
        Ok(CallResult { replayed: true, ..result })
    }

    async fn update(&self, statement: Sql, values: Params) -> Result<()> {
        let tx = self.core.db.begin().await?;
        tx.execute(statement, values).await?;
        Ok(tx.commit().await?)
    }
}
