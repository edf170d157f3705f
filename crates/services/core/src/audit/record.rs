use std::sync::Arc;

use beeuni_api::{Place, RequestId, Timestamp, audit::Outcome};
use beeuni_db::{Params, Query, Sql, Tx, params, sql};

use crate::{Caller, Result};

#[derive(Clone)]
pub(super) struct Record {
    pub(super) time: Timestamp,
    pub(super) request_id: RequestId,
    pub(super) action: &'static str,
    pub(super) mcp_tool: Option<&'static str>,
    /// A call whose maker never becomes known leaves no record.
    pub(super) caller: Option<Arc<Caller>>,
    pub(super) place: Place,
    pub(super) target: Option<String>,
    pub(super) outcome: Outcome,
    /// Set once it is stored.
    pub(super) event_id: Option<i64>,
}

macro_rules! insert {
    ($ending:literal) => {
        sql!(concat!(
            "INSERT INTO audit_events (account_id, time, request_id, actor_id, actor, credential_kind, credential_id,
                                       app_name, session_id, mcp_tool, action, project_id, target, outcome)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14)",
            $ending
        ))
    };
}

impl Record {
    /// Stores it, and returns its id.
    pub(super) async fn insert(&self, tx: &Tx, caller: &Caller) -> Result<i64> {
        Ok(tx.one(insert!(" RETURNING event_id"), self.row(caller)).await?)
    }

    /// Stores it, or the outcome of one that was stored before its call ended.
    pub(super) async fn settle(&self, tx: &Tx) -> Result<()> {
        const AMEND: Sql = sql!("UPDATE audit_events SET outcome = $2 WHERE event_id = $1");
        match (self.event_id, &self.caller) {
            (Some(event_id), _) => tx.execute(AMEND, params![event_id, self.outcome]).await?,
            (None, Some(caller)) => tx.execute(insert!(""), self.row(caller)).await?,
            (None, None) => 0,
        };
        Ok(())
    }

    fn row(&self, caller: &Caller) -> Params {
        let Place { account_id, project_id, session_id } = &self.place;
        let scope = session_id.as_ref().map(|id| id.as_str()).or(project_id.as_ref().map(|id| id.as_str()));
        params![
            account_id.unwrap_or(caller.account_id),
            self.time,
            self.request_id,
            caller.user_id,
            caller.email,
            caller.kind,
            caller.credential_id,
            caller.app_name(),
            caller.session_id,
            self.mcp_tool,
            self.action,
            project_id,
            self.target.as_deref().or(scope),
            self.outcome,
        ]
    }
}
