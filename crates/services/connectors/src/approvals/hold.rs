//! Holds a call for a person, and tells its caller so.

use beeuni_api::{
    ApprovalId, Problem,
    connectors::{CallResult, CallStatus},
    review::ReviewStatus,
};
use beeuni_core::{Result, audit::Writer};
use beeuni_db::{Blob, Json, Query, Sql, params, sql};

use super::{
    PATIENCE,
    asked::{Asked, Fingerprint},
    shown::{gist, revealed},
    upkeep::LAPSE,
};
use crate::Connectors;

/// For one person in one project.
const MAX_PENDING: u32 = 100;

impl Connectors {
    pub(super) async fn hold(
        &self,
        asked: &Asked<'_>,
        writer: &Writer,
        fingerprint: &Fingerprint,
    ) -> Result<ApprovalId> {
        const PENDING: Sql = sql!(
            "SELECT count(*) FROM approvals WHERE project_id = $1 AND status = 'pending' AND user_id = $2 AND expires_at > $3"
        );
        const INSERT: Sql = sql!(
            "INSERT INTO approvals (approval_id, project_id, user_id, via, session_id, is_awaited, fingerprint, tool,
                                    needs_second_person, status, created_at, expires_at, gist, shown, args)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, 'pending', $10, $11, $12, $13, $14)"
        );
        let (core, caller, project_id) = (&self.core, asked.caller, asked.synced.project_id);
        let shown = asked.shown(&*self.projects.masker(project_id).await?)?;
        let via = writer.via().map(|via| revealed(&via));
        let (approval_id, now) = (ApprovalId::generate(), core.clock.now());
        let args = self.seal(&approval_id, "args", asked.args)?;

        let tx = writer.begin().await?;
        tx.lock(caller.user_id.as_str()).await?;
        if tx.one::<u32>(PENDING, params![project_id, caller.user_id, now]).await? >= MAX_PENDING {
            let detail = format!(
                "This call needs approval, and {MAX_PENDING} of yours wait already, which is the limit. Ask a person \
                 to answer some at {}/review.",
                core.public_url
            );
            return Err(Problem::conflict(detail).with_code("cap_reached").into());
        }
        let row = params![
            approval_id,
            project_id,
            caller.user_id,
            via,
            caller.session_id,
            caller.session_id.is_some(),
            Blob(fingerprint),
            asked.tool(),
            asked.needs_second_person,
            now,
            now + PATIENCE,
            gist(&shown),
            Json(&shown),
            Blob(&args),
        ];
        tx.execute(INSERT, row).await?;
        core.jobs.schedule(&tx, LAPSE, approval_id.as_str(), now + PATIENCE).await?;
        tx.commit(asked.audited(approval_id, ReviewStatus::Pending)).await?;
        self.tell_watchers(caller.session_id);
        Ok(approval_id)
    }

    pub(super) fn pending(&self, asked: &Asked<'_>, approval_id: ApprovalId) -> CallResult {
        let who = if asked.needs_second_person { "a manager other than the caller" } else { "a person" };
        let then = match asked.caller.session_id {
            Some(_) => "Do not poll: a session's agent is told the answer once its turn has ended. After an approval",
            None => "Give them the link. Within 15 minutes of their approval",
        };
        CallResult {
            detail: Some(format!(
                "The call has not run: it waits for {who} to approve it. {then}, repeat the call with the same \
                 arguments and account, and it runs once."
            )),
            approval_id: Some(approval_id),
            approval_url: Some(approval_id.url(&self.core.public_url)),
            account: asked.account.map(|account| account.label.clone()),
            ..CallResult::new(CallStatus::PendingApproval)
        }
    }
}
