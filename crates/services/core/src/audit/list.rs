use std::sync::Arc;

use beeuni_api::{
    audit::{AuditPage, ListAudit},
    page_size,
};

use super::selection::{Order, Selection};
use crate::{Call, Core, Result};

pub(super) async fn list_audit(core: Arc<Core>, Call { proof, input, .. }: Call<ListAudit>) -> Result<AuditPage> {
    core.audit.flush().await?;
    let selection = Selection::new(&core.db, proof.account_id, input.filter()).await?;
    let (ids, limit) = (0..input.cursor.unwrap_or(i64::MAX), page_size(input.limit, 50, 1000) as usize);
    let mut events = selection.read(&core.db, ids, Order::Newest, limit + 1).await?;
    let next_cursor = events.get(limit).map(|_| events[limit - 1].event_id);
    events.truncate(limit);
    Ok(AuditPage { events, next_cursor })
}
