//! One record for each authenticated call. That of a change commits with it; the others are stored in batches.

mod list;
mod log;
mod record;
mod writer;

pub(crate) use list::mount;
pub use log::AuditLog;
pub use writer::{AuditedTx, Writer};
