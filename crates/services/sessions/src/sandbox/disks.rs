//! Sessions' disks, and the spares that make a new one quick.
//!
//! A spare is a running sandbox that holds a checkout and has run nothing else. Its disk is in `loose/`, and becomes a
//! session's by one rename, so a disk in `sessions/` is always whole. What is in `loose/` at a start is rubbish.

use std::{collections::VecDeque, fs, io, path::PathBuf, sync::Arc};

use beeuni_api::{Problem, ProjectId, RequestId, SessionId};
use beeuni_core::Result;
use beeuni_projects::{ProjectState, Projects};
use beeuni_sandbox::{
    Error, Guest, OBJECTS, Port,
    local::{Disk, Launcher, Plan},
};
use parking_lot::Mutex;
use tokio::{
    sync::{SetOnce, broadcast::error::RecvError},
    task::JoinHandle,
};

use super::{network::origin, problem};
use crate::outfit::Outfit;

/// Makes a checkout, or brings one to another commit.
const CHECK_OUT: &str = r#"set -e
cd /workspace
if [ ! -d .git ]; then
    git init --quiet --initial-branch="$BRANCH"
    echo "$OBJECTS" > .git/objects/info/alternates
    printf '[remote "origin"]\n\turl = %s\n\tfetch = +refs/heads/*:refs/remotes/origin/*\n' "$ORIGIN" >> .git/config
fi
git update-ref "refs/remotes/origin/$BRANCH" "$COMMIT"
exec git -c checkout.workers=0 checkout --quiet --force -B "$BRANCH" --track "refs/remotes/origin/$BRANCH"
"#;

pub(super) struct Disks {
    folder: PathBuf,
    projects: Arc<Projects>,
    launcher: SetOnce<Result<Launcher, Problem>>,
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
    pub(super) fn open(folder: PathBuf, plan: Option<Plan>, projects: &Arc<Projects>, most_spares: usize) -> Arc<Self> {
        let (launcher, spares) = (SetOnce::new(), Mutex::default());
        let disks = Arc::new(Self { folder, projects: projects.clone(), launcher, most_spares, spares });
        tokio::spawn(disks.clone().start_launcher(plan));
        tokio::spawn(disks.clone().follow_main());
        disks
    }

    async fn start_launcher(self: Arc<Self>, plan: Option<Plan>) {
        let rubbish: Vec<_> = fs::read_dir(self.folder.join("loose")).into_iter().flatten().flatten().collect();
        let launcher = match plan {
            Some(plan) => Launcher::start(plan).await.inspect_err(|fix| tracing::warn!("Sessions cannot start. {fix}")),
            None => Err(Error::Unavailable(
                "This server has no sandboxes, and so no sessions. Its operator can start it with `--sandbox local`."
                    .into(),
            )),
        };
        let _ = self.launcher.set(launcher.map_err(problem));
        for entry in rubbish {
            self.erase(entry.path()).await;
        }
    }

    pub(super) async fn launcher(&self) -> Result<&Launcher, Problem> {
        self.launcher.wait().await.as_ref().map_err(Clone::clone)
    }

    fn of_session(&self, session_id: SessionId) -> PathBuf {
        self.folder.join("sessions").join(session_id.as_str())
    }

    fn loose(&self) -> PathBuf {
        self.folder.join("loose").join(RequestId::generate().as_str())
    }

    async fn launch_on(&self, folder: PathBuf, project: &ProjectState) -> Result<Guest, Problem> {
        let disk = Disk { folder, objects: Some(project.repository.join("objects")) };
        self.launcher().await?.launch(&disk).await.map_err(problem)
    }

    /// Starts a session's sandbox, on a new disk if it has none.
    pub(super) async fn launch(self: &Arc<Self>, outfit: &Outfit) -> Result<Guest> {
        let Outfit { session_id, project, branch, base_commit, .. } = outfit;
        let own_folder = self.of_session(*session_id);
        if own_folder.try_exists()? {
            return Ok(self.launch_on(own_folder, project).await?);
        }
        let spare = arrival(self.take_spare(project.project_id)).await;
        let Spare { guest, folder, .. } = self.check_out(spare, project, base_commit).await?;

        // What `git switch --create` writes, without its look at every file.
        let (tip, head) = (format!("{base_commit}\n"), format!("ref: refs/heads/{branch}\n"));
        guest.write(format!(".git/refs/heads/{branch}"), tip.as_bytes(), false).await.map_err(problem)?;
        guest.write(".git/HEAD".into(), head.as_bytes(), false).await.map_err(problem)?;
        move_disk(folder, own_folder)?;
        self.refresh_spare(project.project_id);
        Ok(guest)
    }

    async fn check_out(&self, spare: Option<Spare>, project: &ProjectState, commit: &str) -> Result<Spare, Problem> {
        let spare = match spare {
            Some(spare) if spare.guest.idle_time().await.is_ok() => spare,
            dead => {
                self.discard(dead).await;
                let folder = self.loose();
                Spare { guest: self.launch_on(folder.clone(), project).await?, folder, commit: String::new() }
            }
        };
        if spare.commit != commit {
            let url = origin(Port::Api) + &project.git_path;
            let branch = &*project.default_branch;
            let variables = [("BRANCH", branch), ("COMMIT", commit), ("OBJECTS", OBJECTS), ("ORIGIN", &url)];
            if let Err(error) = spare.guest.run_chore(CHECK_OUT, &variables).await {
                self.discard(Some(spare)).await;
                let cause = problem(error);
                return Err(Problem { detail: format!("The project could not be checked out. {cause}"), ..cause });
            }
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
            self.erase(folder).await;
        }
    }

    pub(super) async fn remove(&self, session_id: SessionId) -> Result<()> {
        let (folder, loose) = (self.of_session(session_id), self.loose());
        if folder.try_exists()? {
            move_disk(folder, loose.clone())?;
            self.erase(loose).await;
        }
        Ok(())
    }

    /// What cannot be erased now is tried again at the next start.
    async fn erase(&self, loose: PathBuf) {
        if let Ok(launcher) = self.launcher().await
            && let Err(error) = launcher.erase(&loose).await
        {
            tracing::warn!("cannot delete {}: {error}", loose.display());
        }
    }
}

fn move_disk(from: PathBuf, to: PathBuf) -> io::Result<()> {
    to.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::rename(from, to)
}
