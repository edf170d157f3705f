//! The request pipeline: authentication, authorization, audit, jobs, and what all services share.

pub mod audit;
mod authenticate;
mod authorize;
mod call;
mod clock;
mod confinement;
pub mod credentials;
mod directory;
mod embedder;
mod error;
mod grants;
pub mod handing_out;
mod jobs;
mod meta;
mod openapi;
mod pipeline;
pub mod principals;
mod registry;
mod roles;
mod routes;
mod schema;
mod self_wakes;
mod sharing;
mod signals;
pub mod sites;
mod sockets;
mod transport;
mod vault;

use std::sync::{Arc, OnceLock};

pub use authenticate::Caller;
pub use authorize::Allowed;
use beeuni_db::Db;
use beeuni_net::Egress;
pub use call::{Call, PublicCall};
pub use clock::Clock;
pub use directory::Directory;
pub use embedder::{Embedder, ModelSource};
pub use error::{Error, Result};
pub use grants::Withheld;
pub use jobs::{APPROVAL_ANSWERED, Job, JobKind, Jobs};
pub use registry::Routes;
pub use roles::{ACCESS_CHANGED, ROLE_CHANGED};
pub use schema::MIGRATIONS;
pub use sharing::{Participant, admit_writer};
pub use signals::{Signals, Subscription};
pub use transport::Channel;
pub use vault::Vault;

use crate::{
    audit::AuditLog,
    registry::Registry,
    roles::Expiries,
    sites::{Sites, Tickets},
};

pub struct Core {
    pub db: Db,
    pub clock: Clock,
    pub vault: Vault,
    /// For every outbound request that a user can aim.
    pub egress: Egress,
    pub embedder: Embedder,
    pub signals: Signals,
    pub audit: Arc<AuditLog>,
    pub jobs: Arc<Jobs>,
    /// The origin that links and OAuth use, with no final slash.
    pub public_url: String,
    pub sites: Sites,
    tickets: Tickets,
    expiries: Expiries,
    registry: OnceLock<Registry>,
}

impl Core {
    pub fn new(
        db: Db,
        clock: Clock,
        vault: Vault,
        egress: Egress,
        model: ModelSource,
        public_url: String,
        sites: Sites,
    ) -> Arc<Self> {
        let audit = AuditLog::start(db.clone(), clock.clone());
        let jobs = Jobs::new(db.clone(), clock.clone());
        Arc::new(Self {
            embedder: Embedder::new(model, clock.clone()),
            db,
            clock,
            vault,
            egress,
            signals: Signals::default(),
            audit,
            jobs,
            public_url,
            sites,
            tickets: Tickets::default(),
            expiries: Expiries::default(),
            registry: OnceLock::new(),
        })
    }

    /// Starts answering requests, with the services' operations and the core's own.
    pub fn open(self: &Arc<Self>, mut routes: Routes) -> Result<()> {
        meta::mount(&mut routes, self);
        audit::mount(&mut routes, self);
        routes::mount(&mut routes, self);
        self.registry.set(routes.into_registry()?).map_err(|_| Error::internal("the routes are already open"))
    }
}
