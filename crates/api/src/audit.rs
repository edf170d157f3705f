//! The audit log.

use crate::{
    AccountId, CredentialId, CredentialKind, ProjectId, RequestId, SessionId, Timestamp, UserId, can,
    operation::{operation, types},
    words,
};

operation! {
    /// List an account's audit log events, newest first. A call that names no account is in the caller's own.
    ListAudit: GET "/v1/accounts/{accountId}/audit",
    input: {
        account_id: AccountId,
        /// Such as `secret.set`.
        action: Option<String>,
        actor_id: Option<UserId>,
        project_id: Option<ProjectId>,
        outcome: Option<Outcome>,
        /// 50 by default, 1000 at most.
        limit: Option<u32>,
        /// The `next_cursor` of the page before.
        cursor: Option<i64>,
    },
    output: AuditPage,
    requires: can::ReadAudit,
    credentials: NotSessions,
    audit: "audit.list",
}

words! {
    Outcome { Ok = "ok", Denied = "denied", Failed = "failed" }
}

impl Outcome {
    pub fn of(status: http::StatusCode) -> Self {
        match status.as_u16() {
            ..=399 => Self::Ok,
            401 | 403 => Self::Denied,
            _ => Self::Failed,
        }
    }
}

types! {
    AuditEvent {
        event_id: i64,
        time: Timestamp,
        request_id: RequestId,
        actor_id: UserId,
        /// The actor's email address.
        actor: String,
        credential_kind: CredentialKind,
        credential_id: Option<CredentialId>,
        app_name: Option<String>,
        /// The session that made the call on the actor's behalf.
        session_id: Option<SessionId>,
        mcp_tool: Option<String>,
        action: String,
        project_id: Option<ProjectId>,
        target: Option<String>,
        outcome: Outcome,
    }
    AuditPage { events: Vec<AuditEvent>, next_cursor: Option<i64> }
}
