//! Reads a filtered page at a cost that does not grow with the log.
//!
//! A lane is a run of one index: the records with the same action and outcome, and where the filter has an actor or a
//! project, the same actor and project. One statement hops from each lane that passes the filter to the next, and notes
//! its first record. A page is a merge of the lanes that start earliest. So three indexes serve every mix of filters,
//! where an index for each mix would slow every call.

use std::ops::Range;

use beeuni_api::audit::{AuditEvent, Outcome};
use beeuni_db::{Db, Listing, Query, Sql, params, sql};
use serde::Deserialize;

use super::selection::{Order, Selection};
use crate::Result;

#[derive(Deserialize)]
struct Lane {
    /// A project's id, or empty.
    scope: String,
    name: String,
    ending: Outcome,
    head: i64,
}

/// `scopes` selects the projects to look in, and `within` is the index that leads to one, with its first conditions.
macro_rules! lanes {
    ($order:expr, scopes: $scopes:literal, within: $within:literal) => {
        match $order {
            Order::Newest => lanes!(@ "DESC", $scopes, $within),
            Order::Oldest => lanes!(@ "ASC", $scopes, $within),
        }
    };
    (@ $direction:literal, $scopes:literal, $within:literal) => {
        sql!(concat!(
            "WITH RECURSIVE scopes (scope) AS (", $scopes, "),
             actions (scope, name) AS (
                 SELECT scope, (SELECT action FROM audit_events ", $within, "
                                AND action >= $4 AND action <= $5 ORDER BY action LIMIT 1)
                 FROM scopes WHERE scope IS NOT NULL
                 UNION ALL
                 SELECT scope, (SELECT action FROM audit_events ", $within, "
                                AND action > name AND action <= $5 ORDER BY action LIMIT 1)
                 FROM actions WHERE name IS NOT NULL),
             endings (ending) AS (VALUES ('ok'), ('denied'), ('failed')),
             lanes AS MATERIALIZED (
                 SELECT scope, name, ending,
                        (SELECT event_id FROM audit_events ", $within, "
                         AND action = name AND outcome = ending
                           AND event_id >= $7 AND event_id < $8
                           AND time >= coalesce($9, time) AND time < coalesce($10, time + 1)
                         ORDER BY event_id ", $direction, " LIMIT 1) AS head
                 FROM actions, endings WHERE name IS NOT NULL AND ending = coalesce($6, ending))
             SELECT * FROM lanes WHERE head IS NOT NULL ORDER BY head ", $direction, " LIMIT $11"
        ))
    };
}

fn statement(selection: &Selection, order: Order) -> Sql {
    match (selection.actor_id, selection.project_id) {
        (None, None) => lanes!(order,
            scopes: "SELECT '' WHERE CAST($2 AS TEXT) IS NULL AND CAST($3 AS TEXT) IS NULL",
            within: "INDEXED BY audit_events_by_action WHERE account_id = $1"),
        (None, Some(_)) => lanes!(order,
            scopes: "SELECT CAST($3 AS TEXT) WHERE CAST($2 AS TEXT) IS NULL",
            within: "INDEXED BY audit_events_by_project WHERE account_id = $1 AND project_id = scope"),
        (Some(_), Some(_)) => lanes!(order,
            // Not a cast, whose affinity would keep SQLite from the index's expression.
            scopes: "SELECT coalesce($3, '')",
            within: "INDEXED BY audit_events_by_actor
                     WHERE account_id = $1 AND actor_id = $2 AND coalesce(project_id, '') = scope"),
        (Some(_), None) => lanes!(order,
            scopes: "SELECT (SELECT coalesce(project_id, '') FROM audit_events INDEXED BY audit_events_by_actor
                             WHERE account_id = $1 AND actor_id = $2 ORDER BY 1 LIMIT 1)
                     WHERE CAST($3 AS TEXT) IS NULL
                     UNION ALL
                     SELECT (SELECT coalesce(project_id, '') FROM audit_events INDEXED BY audit_events_by_actor
                             WHERE account_id = $1 AND actor_id = $2 AND coalesce(project_id, '') > scope
                             ORDER BY 1 LIMIT 1)
                     FROM scopes WHERE scope IS NOT NULL",
            within: "INDEXED BY audit_events_by_actor
                     WHERE account_id = $1 AND actor_id = $2 AND coalesce(project_id, '') = scope"),
    }
}

pub(super) async fn merge(
    db: &Db,
    selection: &Selection,
    mut ids: Range<i64>,
    order: Order,
    limit: usize,
) -> Result<Vec<AuditEvent>> {
    const BY_ACTION: Sql = sql!("SELECT * FROM audit_events INDEXED BY audit_events_by_action WHERE account_id = $1");
    const BY_PROJECT: Sql =
        sql!("SELECT * FROM audit_events INDEXED BY audit_events_by_project WHERE account_id = $1 AND project_id = $2");
    const BY_ACTOR: Sql = sql!(
        "SELECT * FROM audit_events INDEXED BY audit_events_by_actor
         WHERE account_id = $1 AND actor_id = $3 AND coalesce(project_id, '') = $2"
    );
    let Selection { account_id, actor_id, project_id, actions, outcome, since, until, .. } = selection;
    let arguments = params![
        account_id,
        actor_id,
        project_id,
        actions.0,
        actions.1,
        outcome,
        ids.start,
        ids.end,
        since,
        until,
        limit as u32
    ];
    let lanes: Vec<Lane> = db.all(statement(selection, order), arguments).await?;

    // Once `limit` records are known, none that comes after the last of them can be on the page.
    let end_at = |ids: &mut Range<i64>, last: i64| match order {
        Order::Newest => ids.start = ids.start.max(last),
        Order::Oldest => ids.end = ids.end.min(last + 1),
    };
    if let Some(last) = lanes.get(limit - 1) {
        end_at(&mut ids, last.head);
    }
    let mut page = Vec::new();
    for Lane { scope, name, ending, head } in lanes {
        if !ids.contains(&head) {
            break;
        }
        let lane = match (actor_id, project_id) {
            (None, None) => Listing::new(BY_ACTION, params![account_id]),
            (None, Some(_)) => Listing::new(BY_PROJECT, params![account_id, scope]),
            (Some(_), _) => Listing::new(BY_ACTOR, params![account_id, scope, actor_id]),
        };
        let lane = selection.bound(lane, ids.clone()).require("action = $", name).require("outcome = $", ending);
        page.extend(order.first(db, lane, limit).await?);
        page.sort_by_key(|event| match order {
            Order::Newest => -event.event_id,
            Order::Oldest => event.event_id,
        });
        page.truncate(limit);
        if let Some(last) = page.get(limit - 1) {
            end_at(&mut ids, last.event_id);
        }
    }
    Ok(page)
}
