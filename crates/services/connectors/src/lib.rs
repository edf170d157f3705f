//! Connectors: their actions, accounts, approvals and catalogue.

pub mod credential;
pub mod exchange;
mod json;

use std::sync::Arc;

use beeuni_core::Core;

pub struct Connectors {
    core: Arc<Core>,
}
