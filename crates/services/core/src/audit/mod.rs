//! One record for each authenticated call. That of a change commits with it; the others are stored in batches.

mod blocks;
mod delivery;
mod export;
mod follow;
mod lanes;
mod list;
mod log;
mod record;
mod retention;
mod selection;
mod webhooks;
mod writer;

use std::sync::Arc;

pub use log::AuditLog;
pub use writer::{AuditedTx, Writer};

use crate::{Core, Routes};

pub(crate) fn mount(routes: &mut Routes, core: &Arc<Core>) {
    routes.of(core).add(list::list_audit).add(follow::follow_audit).add(export::export_audit);
    webhooks::mount(routes, core);
    retention::mount(routes, core);
}
