//! Sessions' sandboxes: when they start and stop, and the operations on them.

mod commands;
mod disks;
mod files;
mod life;
mod network;
mod settings;

use std::{collections::HashMap, path::Path, sync::Arc, time::Duration};

use beeuni_api::{Problem, ProjectId, SessionId};
use beeuni_core::{Core, Result, Routes};
use beeuni_projects::Projects;
use beeuni_sandbox::Error;
pub(crate) use life::Awake;
use parking_lot::Mutex;
pub use settings::SandboxSettings;

use self::{disks::Disks, life::Life, network::Network};
use crate::outfit::{Outfit, Outfitter};

/// Leaves time to answer within the limit of an MCP request.
const START_WAIT: Duration = Duration::from_secs(45);

pub(crate) struct Sandboxes {
    core: Arc<Core>,
    outfitter: Outfitter,
    settings: SandboxSettings,
    disks: Arc<Disks>,
    network: Network,
    lives: Mutex<HashMap<SessionId, Arc<Life>>>,
    /// Why each last failed to start.
    failures: Mutex<HashMap<SessionId, String>>,
}

impl Sandboxes {
    pub fn mount(
        routes: &mut Routes,
        core: &Arc<Core>,
        projects: &Arc<Projects>,
        outfitter: Outfitter,
        SandboxHost { settings, data_dir, key_file }: SandboxHost,
    ) -> Arc<Self> {
        let folder = data_dir.join("sandboxes");
        let plan = settings.plan(folder.join("root"), &[data_dir, key_file], network::git_config(&core.public_url));
        let sandboxes = Arc::new(Self {
            core: core.clone(),
            outfitter,
            disks: Disks::open(folder, plan, projects, settings.sandbox_spares),
            network: Network::new(&settings.sandbox_allow_private_host),
            settings,
            lives: Mutex::default(),
            failures: Mutex::default(),
        });
        commands::mount(routes, &sandboxes);
        files::mount(routes, &sandboxes);
        sandboxes
    }

    /// The error says how to fix it.
    pub async fn can_isolate(&self) -> Result<(), Problem> {
        self.disks.launcher().await.map(drop)
    }

    /// Starts a new session's sandbox in the background.
    pub fn start_new(self: &Arc<Self>, outfit: Outfit) {
        self.lives.lock().entry(outfit.session_id).or_insert_with(|| self.begin(outfit.session_id, Some(outfit)));
    }

    /// Starts it if it is stopped. It does not stop by itself until the guard is dropped.
    pub async fn keep_awake(self: &Arc<Self>, session_id: SessionId) -> Result<Awake> {
        loop {
            let life = self.lives.lock().entry(session_id).or_insert_with(|| self.begin(session_id, None)).clone();
            if let Some(awake) = life.enter().await? {
                return Ok(awake);
            }
        }
    }

    /// The same for a caller, who must have an answer in time.
    async fn reach(self: &Arc<Self>, session_id: SessionId) -> Result<Awake> {
        tokio::time::timeout(START_WAIT, self.keep_awake(session_id)).await.unwrap_or_else(|_| {
            Err(Problem::unavailable("The sandbox is still checking out the project. Call again.").into())
        })
    }

    /// Returns when none of its processes is left.
    pub async fn stop(&self, session_id: SessionId) {
        let life = self.lives.lock().get(&session_id).cloned();
        if let Some(life) = life {
            life.end().await;
        }
    }

    pub fn is_running(&self, session_id: SessionId) -> bool {
        self.lives.lock().contains_key(&session_id)
    }

    pub fn failure(&self, session_id: SessionId) -> Option<String> {
        self.failures.lock().get(&session_id).cloned()
    }

    /// Stops it, and deletes its disk.
    pub async fn remove(&self, session_id: SessionId) -> Result<()> {
        self.stop(session_id).await;
        self.failures.lock().remove(&session_id);
        self.disks.remove(session_id).await
    }

    pub async fn forget_project(&self, project_id: ProjectId) {
        self.disks.drop_spare(project_id).await;
    }
}

/// What sandboxes need to know of the server.
pub struct SandboxHost<'a> {
    pub settings: SandboxSettings,
    pub data_dir: &'a Path,
    pub key_file: &'a Path,
}

fn problem(error: Error) -> Problem {
    let detail = error.to_string();
    match error {
        Error::NotFound(_) => Problem::not_found(detail),
        Error::Invalid(_) => Problem::invalid_input(detail),
        Error::Limit(_) => Problem::conflict(detail).with_code("sandbox_limit"),
        Error::Unavailable(_) => Problem::unavailable(detail).with_code("sandbox_unavailable"),
        Error::Lost(_) => Problem::unavailable(detail).with_code("sandbox_stopped"),
    }
}
