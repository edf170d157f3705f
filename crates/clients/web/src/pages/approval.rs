//! One held call, and its answer.

use askama::Template;
use beeuni_api::{
    connectors::{CallStatus, Risk},
    review::{AnswerApproval, Approval, GetApproval, ReviewStatus, Verdict},
};

use crate::{Result, frame::Frame, respond::render, visit::Visit};

#[derive(Template)]
#[template(path = "approval.html")]
struct ApprovalPage {
    visit: Visit,
    frame: Frame,
    approval: Approval,
}

pub async fn show(visit: Visit) -> Result {
    let approval = visit.call(GetApproval { approval_id: visit.path.parse("approvalId")? }).await?;
    let frame = Frame::within(&visit, Some(approval.project_id)).await?;
    render(&ApprovalPage { visit, frame, approval })
}

pub async fn approve(visit: Visit) -> Result {
    answer(visit, Verdict::Approve, false).await
}

pub async fn always_allow(visit: Visit) -> Result {
    answer(visit, Verdict::Approve, true).await
}

pub async fn deny(visit: Visit) -> Result {
    answer(visit, Verdict::Deny, false).await
}

async fn answer(visit: Visit, verdict: Verdict, always: bool) -> Result {
    let (approval_id, note) = (visit.path.parse("approvalId")?, visit.form.filled("note").map(str::to_owned));
    visit.call(AnswerApproval { approval_id, verdict, note, always: Some(always) }).await?;
    visit.reload()
}
