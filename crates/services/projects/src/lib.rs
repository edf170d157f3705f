//! Hosted git repositories, their configuration, skills and secrets.

mod agents;
mod browse;
mod cache;
mod changes;
mod connectors;
mod create;
mod deletion;
mod diff;
mod edits;
mod file_edits;
mod files;
mod grants;
mod hosting;
mod locks;
mod main_branch;
mod repository;
mod secrets;
mod settings;
mod skills;
mod state;
mod upstream;

use std::{path::Path, sync::Arc};

use beeuni_api::ProjectId;
use beeuni_core::{Core, Result, Routes};
use beeuni_manifest::Config;
pub use changes::CHANGES_REQUESTED;
pub use connectors::{duplicate, require_policy_intact};
pub use deletion::{PROJECT_DELETED, PROJECT_PURGED, RESTORABLE_FOR};
pub use diff::DiffRequest;
pub use edits::Edit;
pub use grants::GRANTS_CHANGED;
pub use secrets::{Masker, TOKEN_VARIABLE};
pub use state::ProjectState;
use tokio::sync::{Mutex, broadcast};

use crate::{cache::Latest, changes::Trial, locks::Locks, repository::Repositories};

#[derive(Clone, Copy, clap::Args)]
pub struct Limits {
    /// The most that one git push may send
    #[arg(long, env = "BEEUNI_MAX_PUSH_MIB", default_value_t = 1024, value_name = "MIB")]
    max_push_mib: u32,

    /// The most that one project's repository may hold
    #[arg(long, env = "BEEUNI_MAX_REPOSITORY_MIB", default_value_t = 10_240, value_name = "MIB")]
    max_repository_mib: u32,
}

impl Limits {
    fn repository_bytes(self) -> u64 {
        u64::from(self.max_repository_mib) << 20
    }
}

pub struct Projects {
    core: Arc<Core>,
    limits: Limits,
    repositories: Repositories,
    /// By the commit that they were read from.
    configs: Latest<String, Config>,
    /// By the revision of the project's secrets.
    maskers: Latest<i64, Masker>,
    main_moves: broadcast::Sender<ProjectId>,
    /// Held while a default branch's ref is brought in line with its row.
    following: Mutex<()>,
    /// Held through an edit or a merge, so that they queue up in place of racing.
    landing: Locks,
    /// By the two commits that were merged.
    trials: Latest<[String; 2], Trial>,
}

impl Projects {
    pub fn mount(routes: &mut Routes, core: &Arc<Core>, data_dir: &Path, limits: Limits) -> Result<Arc<Self>> {
        let projects = Arc::new(Self {
            core: core.clone(),
            limits,
            repositories: Repositories::open(data_dir)?,
            configs: Latest::default(),
            maskers: Latest::default(),
            main_moves: broadcast::Sender::new(256),
            following: Mutex::default(),
            landing: Locks::default(),
            trials: Latest::default(),
        });
        agents::mount(routes, &projects);
        browse::mount(routes, &projects);
        changes::mount(routes, &projects);
        create::mount(routes, &projects);
        deletion::mount(routes, &projects);
        diff::mount(routes, &projects);
        file_edits::mount(routes, &projects);
        files::mount(routes, &projects);
        grants::mount(routes, &projects);
        hosting::mount(routes, &projects);
        secrets::mount(routes, &projects);
        settings::mount(routes, &projects);
        skills::mount(routes, &projects);
        upstream::mount(routes, &projects);
        Ok(projects)
    }

    /// Names each project whose default branch has just moved, or has just been made.
    pub fn main_moves(&self) -> broadcast::Receiver<ProjectId> {
        self.main_moves.subscribe()
    }
}
