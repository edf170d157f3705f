//! The audit log.

use crate::{
    AccountId, CredentialId, CredentialKind, Done, Download, Events, Plaintext, ProjectId, RequestId, SessionId,
    Timestamp, UserId, WebhookId, can,
    operation::{operation, types},
    words,
};

/// Declares operations that take the log's filters besides their own input.
macro_rules! filtered {
    ($(
        $(#[doc = $help:literal])+
        $name:ident: $path:literal,
        input: { $($(#[doc = $doc:literal])* $field:ident: $type:ty),* $(,)? },
        output: $output:ty,
        audit: $audit:literal,
    )+) => {$(
        operation! {
            $(#[doc = $help])+
            $name: GET $path,
            input: {
                account_id: AccountId,
                /// Such as `secret.set`, or `secret.*` for all that start so.
                action: Option<String>,
                /// The actor's email address.
                actor: Option<String>,
                actor_id: Option<UserId>,
                project_id: Option<ProjectId>,
                outcome: Option<Outcome>,
                /// At this time or later.
                since: Option<Timestamp>,
                /// Before this time.
                until: Option<Timestamp>,
                $($(#[doc = $doc])* $field: $type),*
            },
            output: $output,
            requires: can::ReadAudit,
            credentials: NotSessions,
            audit: $audit,
        }

        impl $name {
            pub fn of(account_id: AccountId, filter: AuditFilter) -> Self {
                let AuditFilter { action, actor, actor_id, project_id, outcome, since, until } = filter;
                Self { account_id, action, actor, actor_id, project_id, outcome, since, until, $($field: None),* }
            }

            pub fn filter(&self) -> AuditFilter {
                let Self { action, actor, actor_id, project_id, outcome, since, until, .. } = self.clone();
                AuditFilter { action, actor, actor_id, project_id, outcome, since, until }
            }
        }
    )+};
}

#[derive(Clone, Debug, Default)]
pub struct AuditFilter {
    pub action: Option<String>,
    pub actor: Option<String>,
    pub actor_id: Option<UserId>,
    pub project_id: Option<ProjectId>,
    pub outcome: Option<Outcome>,
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
}

impl AuditFilter {
    /// `named` is an id or an address, as people type one.
    #[must_use]
    pub fn by(self, named: Option<&str>) -> Self {
        let actor_id = named.and_then(|named| named.parse().ok());
        Self { actor: named.filter(|_| actor_id.is_none()).map(Into::into), actor_id, ..self }
    }
}

filtered! {
    /// List an account's audit log events, newest first. A call that names no account is in the caller's own.
    ListAudit: "/v1/accounts/{accountId}/audit",
    input: {
        /// 50 by default, 1000 at most.
        limit: Option<u32>,
        /// The `next_cursor` of the page before.
        cursor: Option<i64>,
    },
    output: AuditPage,
    audit: "audit.list",

    /// Follow new audit events as a stream, oldest first. It resumes from `Last-Event-ID`, and misses none.
    FollowAudit: "/v1/accounts/{accountId}/audit/stream",
    input: {
        /// Start after this `event_id`, or with 0 at the oldest.
        after: Option<i64>,
        /// Without `after`, start with this many of the newest: none by default, 1000 at most.
        last: Option<u32>,
    },
    output: Events<AuditBatch>,
    audit: "audit.follow",

    /// Export audit events as CSV or JSON Lines, oldest first.
    ExportAudit: "/v1/accounts/{accountId}/audit/export",
    input: {
        /// `csv` by default.
        format: Option<ExportFormat>,
    },
    output: Download,
    audit: "audit.export",
}

operation! {
    /// List the webhooks that get an account's audit events, and how their deliveries go.
    ListAuditWebhooks: GET "/v1/accounts/{accountId}/audit/webhooks",
    input: { account_id: AccountId },
    output: AuditWebhookList,
    requires: can::ManageAudit,
    credentials: Person,
    audit: "audit_webhook.list",

    /// Send audit events to a webhook from now on. Its signing secret is shown this once.
    AddAuditWebhook: POST "/v1/accounts/{accountId}/audit/webhooks",
    input: { account_id: AccountId, url: String },
    output: NewAuditWebhook,
    requires: can::ManageAudit,
    credentials: Human,
    audit: "audit_webhook.add",

    /// Retry a failing webhook now. It keeps its place and its secret.
    RetryAuditWebhook: POST "/v1/accounts/{accountId}/audit/webhooks/{webhookId}/retry",
    input: {
        account_id: AccountId,
        webhook_id: WebhookId,
        /// Its new address, if the receiver has moved.
        url: Option<String>,
    },
    output: Done,
    requires: can::ManageAudit,
    credentials: Human,
    audit: "audit_webhook.retry",

    /// Stop sending audit events to a webhook.
    RemoveAuditWebhook: DELETE "/v1/accounts/{accountId}/audit/webhooks/{webhookId}",
    input: { account_id: AccountId, webhook_id: WebhookId },
    output: Done,
    requires: can::ManageAudit,
    credentials: Human,
    audit: "audit_webhook.remove",

    /// Show the retention period of audit events.
    GetAuditRetention: GET "/v1/accounts/{accountId}/audit/retention",
    input: { account_id: AccountId },
    output: AuditRetention,
    requires: can::ReadAudit,
    credentials: NotSessions,
    audit: "audit_retention.read",

    /// Change the retention period of audit events. Older ones are removed for good.
    SetAuditRetention: PUT "/v1/accounts/{accountId}/audit/retention",
    input: {
        account_id: AccountId,
        /// 7 to 36,500. Absent keeps them for ever.
        days: Option<u32>,
    },
    output: AuditRetention,
    requires: can::ManageAudit,
    credentials: Human,
    audit: "audit_retention.set",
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

words! {
    ExportFormat { Csv = "csv", JsonLines = "jsonl" }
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

    /// The first of a stream may be empty: its id says where the stream starts.
    AuditBatch { events: Vec<AuditEvent> }

    AuditWebhook {
        webhook_id: WebhookId,
        url: String,
        created_at: Timestamp,
        /// When the receiver last took a delivery.
        delivered_at: Option<Timestamp>,
        /// How many tries in a row have failed.
        failures: u32,
        last_error: Option<String>,
        retry_at: Option<Timestamp>,
    }
    AuditWebhookList { webhooks: Vec<AuditWebhook> }
    NewAuditWebhook { webhook_id: WebhookId, url: String, secret: Plaintext }

    AuditRetention {
        /// Null keeps them for ever.
        days: Option<u32>,
    }
}
