//! Connectors: their actions, accounts, approvals and catalogue.

mod accounts;
mod approvals;
mod attachments;
mod call;
mod catalogue;
mod composio;
mod credential;
mod declarations;
mod detours;
mod digest;
mod exchange;
mod graphql;
mod index;
mod listing;
mod mcp;
mod names;
mod policy;
mod preview;
mod provider;
mod resync;
mod room;
mod run;
mod select;
mod shelf;
mod sync;
mod synced;

use std::sync::Arc;

use beeuni_core::{Core, Result, Routes};
use beeuni_projects::Projects;
use beeuni_sandboxes::SandboxHost;
use tokio::sync::Semaphore;

pub use crate::catalogue::CatalogueSettings;
use crate::shelf::Shelf;

/// Each may hold a tree of some hundred megabytes.
const HEAVY_AT_ONCE: usize = 2;

pub struct Connectors {
    core: Arc<Core>,
    projects: Arc<Projects>,
    mcp: mcp::Pool,
    shelf: Shelf,
    catalogue: CatalogueSettings,
    /// The operator's.
    composio_key: Option<credential::Credential>,
    accounts: accounts::Accounts,
    approval_turns: approvals::Turns,
    heavy_work: Arc<Semaphore>,
}

impl Connectors {
    pub fn mount(
        routes: &mut Routes,
        core: &Arc<Core>,
        projects: &Arc<Projects>,
        catalogue: CatalogueSettings,
        host: &Arc<SandboxHost>,
    ) -> Result<Arc<Self>> {
        let connectors = Arc::new(Self {
            core: core.clone(),
            projects: projects.clone(),
            mcp: mcp::Pool::new(host),
            shelf: Shelf::default(),
            composio_key: composio::operators_key(&catalogue)?,
            catalogue,
            accounts: Default::default(),
            approval_turns: approvals::Turns::default(),
            heavy_work: Arc::new(Semaphore::new(HEAVY_AT_ONCE)),
        });
        accounts::mount(routes, &connectors);
        approvals::mount(routes, &connectors);
        attachments::mount(routes, &connectors);
        call::mount(routes, &connectors);
        catalogue::mount(routes, &connectors);
        declarations::mount(routes, &connectors);
        policy::mount(routes, &connectors);
        listing::mount(routes, &connectors);
        tokio::spawn(connectors.clone().keep_sweeping_mcp());
        tokio::spawn(connectors.clone().follow_main());
        Ok(connectors)
    }

    /// Parses something large, away from the threads that answer requests.
    async fn heavy<T: Send + 'static>(&self, work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
        let permit = self.heavy_work.clone().acquire_owned().await;
        Ok(tokio::task::spawn_blocking(move || (work(), drop(permit)).0).await?)
    }
}
