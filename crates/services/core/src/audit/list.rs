use std::sync::Arc;

use beeuni_api::{
    audit::{AuditPage, ListAudit, Outcome},
    page_size,
};
use beeuni_db::{Listing, Sql, params, sql};

use crate::{Call, Core, Result, Routes};

pub(crate) fn mount(routes: &mut Routes, core: &Arc<Core>) {
    routes.of(core).add(list_audit);
}

async fn list_audit(core: Arc<Core>, Call { proof, input, .. }: Call<ListAudit>) -> Result<AuditPage> {
    const EVENTS: Sql = sql!("SELECT * FROM audit_events WHERE account_id = $1");
    // Spelled out, or the index of these few records would not be chosen.
    const MISHAPS: Sql = sql!("SELECT * FROM audit_events WHERE account_id = $1 AND outcome <> 'ok'");
    core.audit.flush().await?;
    let events = if input.outcome.is_some_and(|outcome| outcome != Outcome::Ok) { MISHAPS } else { EVENTS };
    let page = Listing::new(events, params![proof.account_id])
        .filter("action =", input.action)
        .filter("actor_id =", input.actor_id)
        .filter("project_id =", input.project_id)
        .filter("outcome =", input.outcome)
        .newest(&core.db, "event_id", input.cursor, page_size(input.limit, 50, 1000))
        .await?;
    Ok(AuditPage { events: page.items, next_cursor: page.next })
}
