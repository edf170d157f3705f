//! A project's connectors, and their actions.

pub use beeuni_manifest::{Auth, AuthType, Declaration, KeyPlace, Provider, Risk, Transport};
use serde_json::{Map, Value, value::RawValue};

use crate::{
    ApprovalId, ConnectorAccountId, ProjectId, Timestamp,
    access::words,
    audit::Outcome,
    can,
    operation::{operation, types},
};

/// Data that is longer comes back as a preview.
pub const MAX_DATA_CHARS: usize = 40_000;

operation! {
    /// List a project's connectors (integrations with outside services), and whether each is connected.
    ListConnectors: GET "/v1/projects/{projectId}/connectors",
    input: {
        project_id: ProjectId,
        /// Only the connector of this slug, with all of its accounts and skipped operations.
        connector: Option<String>,
    },
    output: ConnectorList,
    requires: can::ReadProject,
    credentials: Any,
    audit: "connector.list",

    /// Sync a connector: read its description or its list of tools again.
    SyncConnector: POST "/v1/projects/{projectId}/connectors/{connector}/sync",
    input: { project_id: ProjectId, connector: String },
    output: Connector,
    requires: can::UseConnectors,
    credentials: Any,
    audit: "connector.sync",

    /// Search connectors' actions by intent, such as "send an email". With no query, list them.
    SearchActions: GET "/v1/projects/{projectId}/actions",
    input: {
        project_id: ProjectId,
        query: Option<String>,
        /// Only the actions of this connector.
        connector: Option<String>,
        /// 10 by default, 100 at most.
        limit: Option<u32>,
        /// The `next_cursor` of the page before.
        cursor: Option<u32>,
    },
    output: ActionList,
    requires: can::ReadProject,
    credentials: Any,
    audit: "connector.search",

    /// Describe one connector action in full, with the schema of its arguments.
    DescribeAction: GET "/v1/projects/{projectId}/actions/{tool}",
    input: {
        project_id: ProjectId,
        /// `<connector>.<action>`.
        tool: String,
    },
    output: ActionDetails,
    requires: can::ReadProject,
    credentials: Any,
    audit: "connector.describe",

    /// Call (run) a connector action, under the project's policy. The result's `status` says how it went.
    CallAction: POST "/v1/projects/{projectId}/actions/{tool}/call",
    input: {
        project_id: ProjectId,
        /// `<connector>.<action>`.
        tool: String,
        args: Option<Map<String, Value>>,
        /// The label or id of the account to use. Needed where there are several and none is the default.
        account: Option<String>,
        /// Why the call is made, for whoever is asked to approve it.
        reason: Option<String>,
        /// A JSONPath, such as `$.items[*].title`. The data is then the list of what it matches.
        select: Option<String>,
    },
    output: CallResult,
    requires: can::UseConnectors,
    credentials: Any,
    audit: "connector.call",
}

words! {
    /// Whose a connector account is: the caller's alone, or shared with the project.
    Owner { Me = "me", Project = "project" }
}

words! {
    /// `error` is a call that was tried, and that the service refused or did not finish.
    CallStatus { Ok = "ok", PendingApproval = "pending_approval", Denied = "denied", Error = "error" }
}

impl CallStatus {
    pub fn outcome(self) -> Outcome {
        match self {
            Self::Ok | Self::PendingApproval => Outcome::Ok,
            Self::Denied => Outcome::Denied,
            Self::Error => Outcome::Failed,
        }
    }
}

words! {
    Denial { PolicyBlock = "policy_block", ApprovalDenied = "approval_denied", AgentNotAllowed = "agent_not_allowed" }
}

types! {
    Connector {
        slug: String,
        name: String,
        provider: Provider,
        /// Whether the caller can use it now.
        connected: bool,
        /// False for a viewer or a read-only app, to whom no connector is `connected`.
        may_call: bool,
        action_count: u32,
        /// Until this is false, its actions are found by their words alone.
        indexing: bool,
        auth: AuthType,
        /// Where its requests go, or the command that starts it.
        address: Option<String>,
        /// Those that the caller can use.
        accounts: Vec<ConnectorAccount>,
        synced_at: Option<Timestamp>,
        /// Why the last sync failed.
        #[serde(skip_serializing_if = "Option::is_none")]
        sync_error: Option<String>,
        skipped_count: u32,
        /// The first operations of the description that could not become actions.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        skipped: Vec<SkippedOperation>,
        /// From a caller who may not add it: it is not there until a manager merges this.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        change_request: Option<crate::changes::Proposal>,
    }
    ConnectorList { connectors: Vec<Connector> }
    SkippedOperation { operation: String, cause: String }
    ConnectorAccount {
        id: ConnectorAccountId,
        label: String,
        owner: Owner,
        is_default: bool,
        /// Why it cannot be used until it is connected again.
        #[serde(skip_serializing_if = "Option::is_none")]
        problem: Option<String>,
        /// A grant keeps the caller from using it. Only those who manage connectors are shown such an account.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        is_withheld: bool,
    }

    ActionSummary {
        /// `<connector>.<action>`.
        tool: String,
        risk: Risk,
        description: String,
    }
    ActionList {
        actions: Vec<ActionSummary>,
        #[serde(skip_serializing_if = "Option::is_none")]
        next_cursor: Option<u32>,
    }
    ActionDetails {
        tool: String,
        risk: Risk,
        description: String,
        #[serde(skip_serializing_if = "Option::is_none")]
        method: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        path: Option<String>,
        input_schema: Value,
    }
}

#[derive(Clone, Debug, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
pub struct CallResult {
    pub status: CallStatus,
    /// What happened, and what to do next.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<Denial>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approval_id: Option<ApprovalId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approval_url: Option<String>,
    /// The label of the account that was used. A connector that needs no credential has none.
    pub account: Option<String>,
    /// The service's own HTTP status.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub http_status: Option<u16>,
    /// The service's `Retry-After`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retry_after: Option<String>,
    /// The service's `Link` and `Location` headers, which lead to the next page or to what was made.
    #[serde(default, skip_serializing_if = "std::collections::BTreeMap::is_empty")]
    pub headers: std::collections::BTreeMap<String, String>,
    /// The change was sent and no answer came, so look before repeating it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub may_have_run: bool,
    /// This is the stored result of an approved call that has already run.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub replayed: bool,
    /// `data` is only a preview. Use `select` for the part that is needed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub data_truncated: bool,
    /// What the service answered, also with an error. Its numbers keep every digit.
    pub data: Option<Box<RawValue>>,
}

impl CallResult {
    pub fn new(status: CallStatus) -> Self {
        Self {
            status,
            detail: None,
            reason: None,
            approval_id: None,
            approval_url: None,
            account: None,
            http_status: None,
            retry_after: None,
            headers: Default::default(),
            may_have_run: false,
            replayed: false,
            data_truncated: false,
            data: None,
        }
    }

    pub fn denied(reason: Denial, detail: String) -> Self {
        Self { reason: Some(reason), detail: Some(detail), ..Self::new(CallStatus::Denied) }
    }
}
