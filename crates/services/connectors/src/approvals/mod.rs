//! Approvals: a call that policy holds runs once a person has agreed to exactly that call, and only once.
//!
//! ```text
//! pending ──► approved ──► ran        An answer counts for 15 minutes. Within them, a repeat of the call
//!    │  └───► denied  │               runs it, gets its stored result, or gets the denial.
//!    └──► expired ◄───┘
//! ```

mod answer;
mod asked;
mod gate;
mod hold;
mod inbox;
mod shown;
mod upkeep;

use std::{sync::Arc, time::Duration};

pub(crate) use asked::Asked;
use beeuni_api::ApprovalId;
use beeuni_core::{Result, Routes};
pub(crate) use gate::Turns;
use serde::{Serialize, de::DeserializeOwned};

use crate::Connectors;

/// How long a call waits for an answer.
const PATIENCE: Duration = Duration::from_secs(24 * 3600);
/// How long an answer counts.
const WINDOW: Duration = Duration::from_secs(15 * 60);
/// How long an approval can be read after that.
const KEPT_FOR: Duration = Duration::from_secs(30 * 24 * 3600);

pub(crate) fn mount(routes: &mut Routes, connectors: &Arc<Connectors>) {
    inbox::mount(routes, connectors);
    answer::mount(routes, connectors);
    upkeep::mount(connectors);
}

impl Connectors {
    /// For the unmasked parts of a call, which may hold secrets: its arguments, and its result.
    fn seal(&self, approval_id: &ApprovalId, part: &str, value: &impl Serialize) -> Result<Vec<u8>> {
        self.core.vault.seal(&[approval_id.as_str(), part], &serde_json::to_string(value)?.into())
    }

    fn unseal<T: DeserializeOwned>(&self, approval_id: &ApprovalId, part: &str, sealed: &[u8]) -> Result<T> {
        Ok(serde_json::from_str(self.core.vault.open(&[approval_id.as_str(), part], sealed)?.expose())?)
    }
}
