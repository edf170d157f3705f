//! The records of one account that pass a filter.

use std::ops::Range;

use beeuni_api::{
    AccountId, Problem, ProjectId, Timestamp, UserId,
    audit::{AuditEvent, AuditFilter, Outcome},
};
use beeuni_db::{Db, Listing, Query, Sql, params, sql};

use super::{blocks, lanes};
use crate::Result;

/// Sorts after every action and id.
const HIGHEST_TEXT: &str = "~";

#[derive(Clone, Copy)]
pub(super) enum Order {
    Newest,
    Oldest,
}

pub(super) struct Selection {
    pub(super) account_id: AccountId,
    pub(super) actor_id: Option<UserId>,
    pub(super) project_id: Option<ProjectId>,
    /// The lowest and the highest.
    pub(super) actions: (String, String),
    pub(super) outcome: Option<Outcome>,
    pub(super) since: Option<Timestamp>,
    pub(super) until: Option<Timestamp>,
    has_lanes: bool,
    is_empty: bool,
}

impl Selection {
    pub(super) async fn new(db: &Db, account_id: AccountId, filter: AuditFilter) -> Result<Self> {
        const USER: Sql = sql!(
            "SELECT user_id FROM users WHERE email = $1
             UNION ALL SELECT user_id FROM service_accounts WHERE account_id = $2 AND 'service:' || name = $1
             UNION ALL SELECT actor_id FROM scim_tokens WHERE account_id = $2 AND lower(name) || ' (scim)' = $1"
        );
        let AuditFilter { action, actor, mut actor_id, project_id, outcome, since, until } = filter;
        if since.zip(until).is_some_and(|(since, until)| since > until) {
            return Err(Problem::invalid_input("`since` is later than `until`. Swap them.").into());
        }
        // An unknown address is no error, which would tell who has a user here.
        let mut is_empty = false;
        if let Some(email) = actor {
            let found = db.by_key().optional(USER, params![email.trim().to_lowercase(), account_id]).await?;
            is_empty = found.is_none() || actor_id.is_some_and(|id| Some(id) != found);
            actor_id = found;
        }
        let has_lanes = action.is_some() || actor_id.is_some() || project_id.is_some() || outcome.is_some();
        let action = action.as_deref().unwrap_or("*").trim().to_lowercase();
        let actions = match action.strip_suffix('*') {
            Some(start) => (start.to_owned(), format!("{start}{HIGHEST_TEXT}")),
            None => (action.clone(), action),
        };
        Ok(Self { account_id, actor_id, project_id, actions, outcome, since, until, has_lanes, is_empty })
    }

    /// The first `limit` records, in that order, of those with these ids.
    pub(super) async fn read(&self, db: &Db, ids: Range<i64>, order: Order, limit: usize) -> Result<Vec<AuditEvent>> {
        const ALL: Sql = sql!("SELECT * FROM audit_events INDEXED BY audit_events_by_account WHERE account_id = $1");
        let ids = blocks::narrow(db, ids, self.since, self.until).await?;
        if self.is_empty || ids.is_empty() {
            Ok(Vec::new())
        } else if self.has_lanes {
            lanes::merge(db, self, ids, order, limit).await
        } else {
            order.first(db, self.bound(Listing::new(ALL, params![self.account_id]), ids), limit).await
        }
    }

    /// Adds the conditions on ids and times.
    pub(super) fn bound(&self, listing: Listing, ids: Range<i64>) -> Listing {
        listing
            .require("event_id >= $", ids.start)
            .require("event_id < $", ids.end)
            .filter("time >=", self.since)
            .filter("time <", self.until)
    }
}

impl Order {
    pub(super) async fn first(self, db: &Db, listing: Listing, limit: usize) -> Result<Vec<AuditEvent>> {
        let (from, limit) = (None::<i64>, limit as u32);
        Ok(match self {
            Self::Newest => listing.newest(db, "event_id", from, limit).await?.items,
            Self::Oldest => listing.ascending(db, "event_id", from, limit).await?.items,
        })
    }
}
