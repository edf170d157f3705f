//! Sessions' disks, and the spares that make a new one quick.
//!
//! A spare is a running sandbox that holds a checkout and has run nothing else. Its disk is in `loose/`, and becomes a
//! session's by one rename, so a disk in `sessions/` is always whole.

use std::{collections::VecDeque, path::PathBuf, sync::Arc};

use beeuni_api::{Problem, ProjectId, SessionId, sessions::branch_name};
use beeuni_core::Result;
use beeuni_projects::{ProjectState, Projects};
use beeuni_sandbox::{Guest, local::Workspace};
use beeuni_sandboxes::{SandboxHost, check_out, move_disk, problem, take_branch};
use parking_lot::Mutex;
use tokio::{sync::broadcast::error::RecvError, task::JoinHandle};

use crate::outfit::Outfit;

pub(super) struct Disks {
    host: Arc<SandboxHost>,
    projects: Arc<Projects>,
    most_spares: usize,
    /// Ready or on their way, with the least recently wanted first.
    spares: Mutex<VecDeque<(ProjectId, Coming)>>,
}

type Coming = JoinHandle<Option<Spare>>;

struct Spare {
    guest: Guest,
    folder: PathBuf,
    commit: String,
}

async fn arrival(coming: Option<Coming>) -> Option<Spare> {
    coming?.await.ok()?
}

impl Disks {
    pub(super) fn open(host: &Arc<SandboxHost>, projects: &Arc<Projects>) -> Arc<Self> {
        let (most_spares, spares) = (host.settings.sandbox_spares, Mutex::default());
        let disks = Arc::new(Self { host: host.clone(), projects: projects.clone(), most_spares, spares });
        tokio::spawn(disks.clone().follow_main());
        disks
    }

    fn of_session(&self, session_id: SessionId) -> PathBuf {
        self.host.folder.join("sessions").join(session_id.as_str())
    }

    /// Starts a session's sandbox, on a new disk if it has none.
    pub(super) async fn launch(self: &Arc<Self>, outfit: &Outfit) -> Result<Guest> {
        let Outfit { session_id, project, branch, base_commit, .. } = outfit;
        let own_folder = self.of_session(*session_id);
        if own_folder.try_exists()? {
            return Ok(self.host.launch(&own_folder, project, Workspace::Writable).await?);
        }
        let spare = arrival(self.take_spare(project.project_id)).await;
        let Spare { guest, folder, .. } = self.check_out(spare, project, base_commit).await?;

        // What `git switch --create` writes, without its look at every file.
        let (tip, head) = (format!("{base_commit}\n"), format!("ref: refs/heads/{branch}\n"));
        guest.write(format!(".git/refs/heads/{branch}"), tip.as_bytes(), false).await.map_err(problem)?;
        guest.write(".git/HEAD".into(), head.as_bytes(), false).await.map_err(problem)?;
        move_disk(&folder, &own_folder)?;
        self.refresh_spare(project.project_id);
        Ok(guest)
    }

    /// A session that has never started has no disk, and its fork then gets a checkout as it would have.
    pub(super) async fn copy(&self, original: SessionId, fork: SessionId, project: &ProjectState) -> Result<()> {
        let (original_folder, folder) = (self.of_session(original), self.host.loose());
        if !original_folder.try_exists()? {
            return Ok(());
        }
        let copied = async {
            self.host.copy(&original_folder, &folder).await?;
            let guest = self.host.launch(&folder, project, Workspace::Writable).await?;
            take_branch(&guest, &branch_name(original), &branch_name(fork)).await?;
            Ok(move_disk(&folder, &self.of_session(fork))?)
        };
        let copied = copied.await;
        if copied.is_err() {
            self.host.erase(folder).await;
        }
        copied
    }

    async fn check_out(&self, spare: Option<Spare>, project: &ProjectState, commit: &str) -> Result<Spare, Problem> {
        let spare = match spare {
            Some(spare) if spare.guest.idle_time().await.is_ok() => spare,
            dead => {
                self.discard(dead).await;
                let folder = self.host.loose();
                let guest = self.host.launch(&folder, project, Workspace::Writable).await?;
                Spare { guest, folder, commit: String::new() }
            }
        };
        if spare.commit != commit
            && let Err(problem) = check_out(&spare.guest, project, commit).await
        {
            self.discard(Some(spare)).await;
            return Err(problem);
        }
        Ok(Spare { commit: commit.into(), ..spare })
    }

    fn take_spare(&self, project_id: ProjectId) -> Option<Coming> {
        let mut spares = self.spares.lock();
        let position = spares.iter().position(|(owner, _)| *owner == project_id)?;
        spares.remove(position).map(|(_, coming)| coming)
    }

    /// Sees that the project has a spare at its `main`, at the cost of the least recently wanted.
    fn refresh_spare(self: &Arc<Self>, project_id: ProjectId) {
        if self.most_spares == 0 {
            return;
        }
        let (disks, earlier) = (self.clone(), self.take_spare(project_id));
        let coming = tokio::spawn(async move {
            let earlier = arrival(earlier).await;
            let Ok(project) = disks.projects.state(project_id).await else { return earlier };
            // The session that wants it will try again, and be told why.
            disks.check_out(earlier, &project, &project.main_commit).await.ok()
        });
        let mut spares = self.spares.lock();
        spares.push_back((project_id, coming));
        if spares.len() > self.most_spares {
            let (disks, oldest) = (self.clone(), spares.pop_front().map(|(_, coming)| coming));
            tokio::spawn(async move { disks.discard(arrival(oldest).await).await });
        }
    }

    async fn follow_main(self: Arc<Self>) {
        let mut moves = self.projects.main_moves();
        loop {
            match moves.recv().await {
                Ok(project_id) if self.has_room_for(project_id) => self.refresh_spare(project_id),
                Ok(_) | Err(RecvError::Lagged(_)) => {}
                Err(RecvError::Closed) => return,
            }
        }
    }

    /// A push does not take the place of a project in which sessions start.
    fn has_room_for(&self, project_id: ProjectId) -> bool {
        self.spares.lock().iter().filter(|(owner, _)| *owner != project_id).count() < self.most_spares
    }

    pub(super) async fn drop_spare(&self, project_id: ProjectId) {
        self.discard(arrival(self.take_spare(project_id)).await).await;
    }

    async fn discard(&self, spare: Option<Spare>) {
        if let Some(Spare { guest, folder, .. }) = spare {
            guest.stop().await;
            self.host.erase(folder).await;
        }
    }

    pub(super) async fn remove(&self, session_id: SessionId) -> Result<()> {
        Ok(self.host.remove(&self.of_session(session_id)).await?)
    }
}
