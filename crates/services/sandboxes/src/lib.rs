//! What the sandboxes of sessions and of connectors share: the launcher, its settings, disks and the network.

mod checkout;
mod network;
mod settings;

use std::{
    fs, io,
    path::{Path, PathBuf},
    sync::Arc,
};

use beeuni_api::{Problem, RequestId};
use beeuni_projects::ProjectState;
use beeuni_sandbox::{
    Error, Guest,
    local::{Disk, Launcher, Plan, Workspace},
};
pub use checkout::{check_out, take_branch};
pub use network::{Network, answer_callers, origin};
pub use settings::SandboxSettings;
use tokio::sync::SetOnce;

pub struct SandboxHost {
    pub settings: SandboxSettings,
    pub network: Network,
    /// Holds a folder of disks for each kind of owner. What is in `loose/` at a start is rubbish.
    pub folder: PathBuf,
    launcher: SetOnce<Result<Launcher, Problem>>,
}

impl SandboxHost {
    /// The launcher starts in the background.
    pub fn start(settings: SandboxSettings, data_dir: &Path, key_file: &Path, public_url: &str) -> Arc<Self> {
        let folder = data_dir.join("sandboxes");
        let plan = settings.plan(folder.join("root"), &[data_dir, key_file], network::git_config(public_url));
        let network = Network::new(&settings.sandbox_allow_private_host);
        let host = Arc::new(Self { settings, network, folder, launcher: SetOnce::new() });
        tokio::spawn(host.clone().start_launcher(plan));
        host
    }

    async fn start_launcher(self: Arc<Self>, plan: Option<Plan>) {
        let rubbish: Vec<_> = fs::read_dir(self.folder.join("loose")).into_iter().flatten().flatten().collect();
        let launcher = match plan {
            Some(plan) => Launcher::start(plan).await.inspect_err(|fix| tracing::warn!("Sessions cannot start. {fix}")),
            None => Err(Error::Unavailable(
                "This server has no sandboxes, and so no sessions or stdio connectors. Its operator can start it with \
                 `--sandbox local`."
                    .into(),
            )),
        };
        let _ = self.launcher.set(launcher.map_err(problem));
        for entry in rubbish {
            self.erase(entry.path()).await;
        }
    }

    async fn launcher(&self) -> Result<&Launcher, Problem> {
        self.launcher.wait().await.as_ref().map_err(Clone::clone)
    }

    /// The error says how to fix it.
    pub async fn can_isolate(&self) -> Result<(), Problem> {
        self.launcher().await.map(drop)
    }

    /// Starts a sandbox of this project, on an empty disk if `folder` holds none yet.
    pub async fn launch(&self, folder: &Path, project: &ProjectState, workspace: Workspace) -> Result<Guest, Problem> {
        let disk = Disk { folder: folder.into(), objects: Some(project.repository.join("objects")), workspace };
        self.launcher().await?.launch(&disk).await.map_err(problem)
    }

    /// Makes a new disk in `folder`, with all that is on `original` now.
    pub async fn copy(&self, original: &Path, folder: &Path) -> Result<(), Problem> {
        self.launcher().await?.copy(original, folder).await.map_err(problem)
    }

    /// A place for a disk that is nobody's.
    pub fn loose(&self) -> PathBuf {
        self.folder.join("loose").join(RequestId::generate().as_str())
    }

    /// Deletes a disk, if there is one, on which no sandbox runs.
    pub async fn remove(&self, folder: &Path) -> io::Result<()> {
        if folder.try_exists()? {
            let loose = self.loose();
            move_disk(folder, &loose)?;
            self.erase(loose).await;
        }
        Ok(())
    }

    /// What cannot be erased now is tried again at the next start.
    pub async fn erase(&self, loose: PathBuf) {
        if let Ok(launcher) = self.launcher().await
            && let Err(error) = launcher.erase(&loose).await
        {
            tracing::warn!("cannot delete {}: {error}", loose.display());
        }
    }
}

pub fn move_disk(from: &Path, to: &Path) -> io::Result<()> {
    to.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::rename(from, to)
}

pub fn problem(error: Error) -> Problem {
    let detail = error.to_string();
    match error {
        Error::NotFound(_) => Problem::not_found(detail),
        Error::Invalid(_) => Problem::invalid_input(detail),
        Error::Changed(_) => Problem::conflict(detail).with_code(beeuni_api::sandbox_files::FILE_CHANGED),
        Error::Limit(_) => Problem::conflict(detail).with_code("sandbox_limit"),
        Error::Unavailable(_) => Problem::unavailable(detail).with_code("sandbox_unavailable"),
        Error::Lost(_) => Problem::unavailable(detail).with_code("sandbox_stopped"),
    }
}
