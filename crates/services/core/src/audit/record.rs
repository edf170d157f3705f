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
        Ok(tx.one(insert!(" RETURNING event_id"), Self::row((self, caller))).await?)
    }

    /// Stores each, or the outcome of one that was stored before its call ended. That one gets a new id, so that
    /// those who have read past it learn how it ended.
    pub(super) async fn settle_all(records: &[Self], tx: &Tx) -> Result<()> {
        const AMEND: Sql = sql!(
            "INSERT INTO audit_events (account_id, time, request_id, actor_id, actor, credential_kind, credential_id,
                                       app_name, session_id, mcp_tool, action, project_id, target, outcome)
             SELECT account_id, time, request_id, actor_id, actor, credential_kind, credential_id,
                    app_name, session_id, mcp_tool, action, project_id, target, $2
             FROM audit_events WHERE event_id = $1"
        );
        const REMOVE: Sql = sql!("DELETE FROM audit_events WHERE event_id = $1");
        let mut unstored = Vec::with_capacity(records.len());
        for record in records {
            match record.event_id {
                Some(event_id) => {
                    tx.execute(AMEND, params![event_id, record.outcome]).await?;
                    tx.execute(REMOVE, params![event_id]).await?;
                }
                None => unstored.extend(record.caller.as_deref().map(|caller| (record, caller))),
            }
        }
        Ok(tx.insert_all(insert!(""), unstored.into_iter().map(Self::row)).await?)
    }

    fn row((record, caller): (&Self, &Caller)) -> Params {
        let Place { account_id, project_id, .. } = &record.place;
        params![
            account_id.unwrap_or(caller.account_id),
            record.time,
            record.request_id,
            caller.user_id,
            caller.email,
            caller.kind,
            caller.credential_id,
            caller.app_name(),
            caller.session_id,
            record.mcp_tool,
            record.action,
            project_id,
            record.target.as_deref().or(record.place.session_or_project()),
            record.outcome,
        ]
    }
}
