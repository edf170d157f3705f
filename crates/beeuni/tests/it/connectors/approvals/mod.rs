//! Approvals, attachments, and sessions that use connectors.

mod agent;
mod answering;
mod attachments;
mod once;
mod scope;
mod showing;

use std::{ops::Deref, time::Duration};

use anyhow::{Context, ensure};
use beeuni_api::{
    ApprovalId, Client, ProjectRole,
    connectors::{CallAction, CallResult, CallStatus},
    review::{AnswerApproval, Approval, GetApproval, ListReview, Verdict},
};
use serde_json::{Value, json};

use super::Workspace;
use crate::support::*;

pub const CREATE: &str = "tracker.create_issue";
const SECOND_PERSON: &str = "policy: { rules: [{ match: tracker.create_issue, action: ask, second_person: true }] }";
const MINUTE: Duration = Duration::from_secs(60);
const DAY: Duration = Duration::from_secs(24 * 3600);
const INBOX: ListReview = ListReview { project_id: None, settled: None, limit: None, cursor: None };

pub fn issue(title: &str) -> Value {
    json!({ "body": { "title": title } })
}

pub fn answer(approval_id: ApprovalId, verdict: Verdict) -> AnswerApproval {
    AnswerApproval { approval_id, verdict, note: None, always: None }
}

/// A workspace with the tracker, under the default policy unless `more` gives another.
pub struct Desk {
    pub workspace: Workspace,
    pub service: Service,
}

impl Deref for Desk {
    type Target = Workspace;

    fn deref(&self) -> &Workspace {
        &self.workspace
    }
}

impl Desk {
    pub async fn open(more: &str) -> TestResult<Self> {
        Self::before(Service::echoing().await?, more).await
    }

    async fn before(service: Service, more: &str) -> TestResult<Self> {
        Ok(Self { workspace: Workspace::with_tracker(&service, more).await?, service })
    }

    pub async fn join(&self, name: &str, role: ProjectRole) -> TestResult<Person> {
        let person = self.server.sign_up(name).await?;
        self.ada.share_project(&self.project, &person, role).await?;
        Ok(person)
    }

    pub fn creating(&self, args: &Value) -> CallAction {
        let (project_id, args) = (self.project.project_id, args.as_object().cloned());
        CallAction { project_id, tool: CREATE.into(), args, account: None, reason: None, select: None }
    }

    async fn create(&self, caller: &Client, args: &Value) -> TestResult<CallResult> {
        Ok(caller.call(self.creating(args)).await?)
    }

    /// The approval of a call that must be held.
    pub async fn hold(&self, caller: &Client, args: &Value) -> TestResult<ApprovalId> {
        let result = self.create(caller, args).await?;
        ensure!(result.status == CallStatus::PendingApproval, "it was not held: {result:?}");
        result.approval_id.context("no approval_id")
    }

    /// Ada makes the call, and approves it.
    async fn approved(&self, args: &Value) -> TestResult<ApprovalId> {
        let approval_id = self.hold(&self.ada, args).await?;
        Ok(self.ada.call(answer(approval_id, Verdict::Approve)).await?.approval_id)
    }

    async fn approval(&self, approval_id: ApprovalId) -> TestResult<Approval> {
        Ok(self.ada.call(GetApproval { approval_id }).await?)
    }

    fn sent(&self) -> usize {
        self.service.received().len()
    }

    pub async fn finish(self) -> TestResult {
        self.workspace.server.finish().await
    }
}

async fn inbox(reader: &Client) -> TestResult<Vec<ApprovalId>> {
    reader.call(INBOX).await?.items.iter().map(|item| Ok(item.id.parse()?)).collect()
}
