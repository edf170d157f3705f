//! Shows approvals to those who may answer them.

use std::sync::Arc;

use beeuni_api::{
    ApprovalId, Download, Permission, ProjectId, SessionId, Timestamp,
    connectors::CallStatus,
    review::{Approval, DownloadApprovalFile, GetApproval, HeldCall, ReviewStatus},
};
use beeuni_core::{Call, Caller, Result, Routes};
use beeuni_db::{Json, Query, Sql, params, sql};
use serde::Deserialize;

use crate::Connectors;

pub(super) fn mount(routes: &mut Routes, connectors: &Arc<Connectors>) {
    routes.of(connectors).add(get_approval).add(download_file);
}

#[derive(Deserialize)]
struct Row {
    project_id: ProjectId,
    project_name: String,
    is_own: bool,
    tool: String,
    status: ReviewStatus,
    requested_by: String,
    via: Option<String>,
    session_id: Option<SessionId>,
    needs_second_person: bool,
    created_at: Timestamp,
    expires_at: Timestamp,
    answered_by: Option<String>,
    answered_at: Option<Timestamp>,
    note: Option<String>,
    outcome: Option<CallStatus>,
}

async fn get_approval(
    service: Arc<Connectors>,
    Call { proof, input, writer, .. }: Call<GetApproval>,
) -> Result<Approval> {
    writer.name_target(input.approval_id);
    let approval = service.approval(proof.caller(), input.approval_id).await?;
    Ok(Approval { can_approve: approval.can_approve && writer.is_by_person(), ..approval })
}

async fn download_file(service: Arc<Connectors>, call: Call<DownloadApprovalFile>) -> Result<Download> {
    let DownloadApprovalFile { approval_id, attachment_id } = call.input;
    call.writer.name_target(format!("{approval_id} {attachment_id}"));
    let attachments = service.approval(call.proof.caller(), approval_id).await?.call.attachments;
    let file = attachments.iter().find(|file| file.attachment_id == attachment_id);
    Ok(Download(service.content_of(file.ok_or_else(|| attachment_id.not_found())?).await?.into()))
}

impl Connectors {
    pub(super) async fn approval(&self, caller: &Caller, approval_id: ApprovalId) -> Result<Approval> {
        const ROW: Sql = sql!(
            "SELECT a.project_id, p.name AS project_name, tool, via, session_id, a.created_at,
                    expires_at, needs_second_person, answered_at, note, outcome, a.user_id = $1 AS is_own,
                    CASE WHEN status IN ('pending', 'approved') AND expires_at <= $2 THEN 'expired' ELSE status END
                    AS status,
                    (SELECT email FROM users WHERE users.user_id = a.user_id) AS requested_by,
                    (SELECT email FROM users WHERE users.user_id = a.answered_by) AS answered_by
             FROM projects AS p JOIN approvals AS a ON a.project_id = p.project_id WHERE approval_id = $3"
        );
        const SHOWN: Sql = sql!("SELECT shown FROM approvals WHERE approval_id = $1");
        let (db, now) = (&self.core.db, self.core.clock.now());
        let row: Option<Row> = db.by_key().optional(ROW, params![caller.user_id, now, approval_id]).await?;
        let shown: Option<Json<HeldCall>> = db.optional(SHOWN, params![approval_id]).await?;
        let (row, Json(call)) = row.zip(shown).ok_or_else(|| approval_id.not_found())?;
        let held = self.core.permissions_on(caller.user_id, row.project_id).await?;
        if !held.contains(if row.is_own { &Permission::ReadApproval } else { &Permission::ManageApprovals }) {
            return Err(approval_id.not_found().into());
        }
        let has_a_say = held.contains(&Permission::AnswerApproval) && !(row.is_own && row.needs_second_person);
        Ok(Approval {
            approval_id,
            status: row.status,
            project_id: row.project_id,
            project_name: row.project_name,
            tool: row.tool,
            requested_by: row.requested_by,
            via: row.via,
            session_id: row.session_id,
            call,
            needs_second_person: row.needs_second_person,
            can_approve: has_a_say && row.status == ReviewStatus::Pending,
            created_at: row.created_at,
            expires_at: row.expires_at,
            answered_by: row.answered_by,
            answered_at: row.answered_at,
            note: row.note,
            outcome: row.outcome,
            url: approval_id.url(&self.core.public_url),
        })
    }
}
