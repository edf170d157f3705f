//! Sessions' sandboxes: when they start and stop, and the operations on them.

mod blank;
mod commands;
mod diff;
mod disks;
mod editing;
mod files;
mod folders;
mod life;
mod network;
mod ports;
mod push;
mod terminals;

use std::{collections::HashMap, sync::Arc, time::Duration};

use beeuni_api::{Problem, ProjectId, SessionId};
use beeuni_core::{Core, Result, Routes};
use beeuni_projects::{ProjectState, Projects};
use beeuni_sandboxes::SandboxHost;
pub(crate) use life::Awake;
use parking_lot::Mutex;

use self::{disks::Disks, life::Life};
use crate::outfit::{Outfit, Outfitter};

/// Leaves time to answer within the limit of an MCP request.
const START_WAIT: Duration = Duration::from_secs(45);

pub(crate) struct Sandboxes {
    core: Arc<Core>,
    projects: Arc<Projects>,
    outfitter: Outfitter,
    host: Arc<SandboxHost>,
    disks: Arc<Disks>,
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
        host: &Arc<SandboxHost>,
    ) -> Arc<Self> {
        let sandboxes = Arc::new(Self {
            core: core.clone(),
            projects: projects.clone(),
            outfitter,
            host: host.clone(),
            disks: Disks::open(host, projects),
            lives: Mutex::default(),
            failures: Mutex::default(),
        });
        commands::mount(routes, &sandboxes);
        diff::mount(routes, &sandboxes);
        files::mount(routes, &sandboxes);
        push::mount(routes, &sandboxes);
        ports::mount(routes, &sandboxes);
        terminals::mount(routes, &sandboxes);
        editing::mount(routes, &sandboxes);
        folders::mount(routes, &sandboxes);
        sandboxes
    }

    /// The error says how to fix it.
    pub async fn can_isolate(&self) -> Result<(), Problem> {
        self.host.can_isolate().await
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

    /// Like [`Self::keep_awake`], but a sandbox that is stopped stays so.
    async fn if_running(&self, session_id: SessionId) -> Result<Option<Awake>> {
        let Some(life) = self.life(session_id) else { return Ok(None) };
        Ok(life.enter().await?)
    }

    /// The variables that a command gets: its way out, its identity, and the secrets as they are now.
    async fn environment(&self, sandbox: &Awake, session_id: SessionId) -> Result<Vec<(String, String)>> {
        let secrets = self.outfitter.secrets(session_id).await?;
        let secrets = secrets.into_iter().map(|(name, value)| (name, value.expose().to_owned()));
        Ok(self.host.network.variables.iter().chain(&sandbox.identity).cloned().chain(secrets).collect())
    }

    /// Returns when none of its processes is left.
    pub async fn stop(&self, session_id: SessionId) {
        if let Some(life) = self.life(session_id) {
            life.end().await;
        }
    }

    fn life(&self, session_id: SessionId) -> Option<Arc<Life>> {
        self.lives.lock().get(&session_id).cloned()
    }

    /// Gives a session that has no disk yet a copy of another's.
    pub async fn copy_disk(&self, original: SessionId, fork: SessionId, project: &ProjectState) -> Result<()> {
        self.disks.copy(original, fork, project).await
    }

    pub fn is_running(&self, session_id: SessionId) -> bool {
        self.lives.lock().contains_key(&session_id)
    }

    pub fn failure(&self, session_id: SessionId) -> Option<String> {
        self.failures.lock().get(&session_id).cloned()
    }

    pub fn forget_failure(&self, session_id: SessionId) {
        self.failures.lock().remove(&session_id);
    }

    /// Stops it, and deletes its disk.
    pub async fn remove(&self, session_id: SessionId) -> Result<()> {
        self.stop(session_id).await;
        self.forget_failure(session_id);
        self.disks.remove(session_id).await
    }

    pub async fn forget_project(&self, project_id: ProjectId) {
        self.disks.drop_spare(project_id).await;
    }
}
