//! Review: one inbox of all that waits for a person, and the approvals in it.

use crate::{
    ApprovalId, AttachmentId, Download, Problem, ProjectId, SessionId, Timestamp,
    access::words,
    attachments::AttachedFile,
    can,
    changes::parse_number,
    connectors::{CallStatus, Risk},
    excerpt,
    operation::{operation, types},
};

operation! {
    /// List the review inbox: what waits for the caller in any project. That is change requests, pending approvals of
    /// connector calls, and agents' questions. Newest first.
    ListReview: GET "/v1/review",
    input: {
        /// Only those of this project.
        project_id: Option<ProjectId>,
        /// With `true`, those of the last 30 days that no longer wait.
        settled: Option<bool>,
        /// 50 by default, 200 at most.
        limit: Option<u32>,
        /// The `next_cursor` of the page before.
        cursor: Option<String>,
    },
    output: ReviewPage,
    requires: can::ReadSelf,
    credentials: Any,
    audit: "review.list",

    /// Get an approval: its status, and the real request that the held connector call would send.
    GetApproval: GET "/v1/approvals/{approvalId}",
    input: { approval_id: ApprovalId },
    output: Approval,
    requires: can::ReadApproval,
    credentials: Any,
    audit: "approval.get",

    /// Download a file that a held connector call would send.
    DownloadApprovalFile: GET "/v1/approvals/{approvalId}/files/{attachmentId}",
    input: { approval_id: ApprovalId, attachment_id: AttachmentId },
    output: Download,
    requires: can::ReadApproval,
    credentials: Human,
    audit: "approval.download",

    /// Approve or deny a held connector call. Only a person can, in the browser or a terminal, and never through MCP.
    AnswerApproval: POST "/v1/approvals/{approvalId}/answer",
    input: {
        approval_id: ApprovalId,
        verdict: Verdict,
        /// For the caller, such as why it is denied. Up to 2000 characters.
        note: Option<String>,
        /// With `approve`, a manager also commits a rule that allows this action from now on.
        always: Option<bool>,
    },
    output: Approval,
    requires: can::AnswerApproval,
    credentials: Human,
    audit: "approval.answer",
}

words! {
    ReviewKind { ChangeRequest = "change_request", Approval = "approval", Question = "question" }
}

words! {
    Verdict { Approve = "approve", Deny = "deny" }
}

words! {
    ReviewStatus {
        Pending = "pending",
        /// The caller has until `expires_at` to repeat the call.
        Approved = "approved",
        Denied = "denied",
        /// It was approved, and then repeated.
        Ran = "ran",
        /// It was not answered, or not repeated, in time.
        Expired = "expired",
        /// An open change request whose branch has not moved since changes were asked for.
        ChangesRequested = "changes_requested",
        Merged = "merged",
        Closed = "closed",
    }
}

types! {
    ReviewItem {
        /// An `approval_id`, `<project_id>/<number>` for a change request, or the `session_id` of a question.
        id: String,
        kind: ReviewKind,
        status: ReviewStatus,
        /// An approval's `tool`, a change request's title, or the question.
        title: String,
        /// The start of an approval's arguments, a change request's branch, or the title of the session that asks.
        gist: String,
        /// A change request's.
        number: Option<u32>,
        /// The session that it comes from. A message to it answers a question.
        session_id: Option<SessionId>,
        /// Answers that the agent suggests.
        options: Vec<String>,
        project_id: ProjectId,
        project_name: String,
        /// The email of the person on whose behalf it was asked.
        requested_by: String,
        /// What asked for them, such as an app.
        via: Option<String>,
        created_at: Timestamp,
        /// Its page in the web app.
        url: String,
    }
    ReviewPage { items: Vec<ReviewItem>, next_cursor: Option<String> }

    Approval {
        approval_id: ApprovalId,
        status: ReviewStatus,
        project_id: ProjectId,
        project_name: String,
        /// `<connector>.<action>`.
        tool: String,
        /// The email of the person on whose behalf the call was made.
        requested_by: String,
        /// What made it for them, such as an app.
        via: Option<String>,
        session_id: Option<SessionId>,
        call: HeldCall,
        /// Only a manager other than `requested_by` can approve it.
        needs_second_person: bool,
        /// Whether whoever reads this can approve it now. No app, session or MCP client can.
        can_approve: bool,
        created_at: Timestamp,
        /// When the wait for an answer ends, and then when the answer stops counting.
        expires_at: Timestamp,
        answered_by: Option<String>,
        answered_at: Option<Timestamp>,
        note: Option<String>,
        /// How it went, once it has run to its end.
        outcome: Option<CallStatus>,
        /// Its page in the web app. The link gives no authority.
        url: String,
    }

    /// A call as it is shown for approval. Nothing is cut off. The project's secrets are masked, and each character
    /// that would not be seen is written as an escape.
    HeldCall {
        risk: Risk,
        /// The service's own summary of the action.
        description: String,
        /// The label of the account whose credential is added.
        account: Option<String>,
        /// The caller's own words, which nobody has checked.
        reason: Option<String>,
        arguments: Vec<Argument>,
        /// What is sent, and where, without the credential.
        request: String,
        attachments: Vec<AttachedFile>,
    }
    /// A text is given as it is, and any other value as JSON.
    Argument { name: String, value: String }
}

/// What the `id` of a [`ReviewItem`] names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReviewId {
    /// A number alone is of whichever project the client is in.
    Change(Option<ProjectId>, u32),
    Approval(ApprovalId),
    Question(SessionId),
}

impl std::str::FromStr for ReviewId {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self, Problem> {
        match text.split_once('/') {
            Some((project_id, number)) => Ok(Self::Change(Some(project_id.parse()?), parse_number(number)?)),
            None if text.starts_with("apr_") => text.parse().map(Self::Approval),
            None if text.starts_with("ses_") => text.parse().map(Self::Question),
            None => parse_number(text).map(|number| Self::Change(None, number)).map_err(|_| {
                Problem::invalid_input(format!(
                    "{} is no id in the inbox. `beeuni review ls` lists them.",
                    excerpt(text)
                ))
            }),
        }
    }
}
