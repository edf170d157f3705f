//! The sandbox of a `command`. It has the repository's files, a home and the network, and of Beeuni's only its own key.

use std::{fmt::Display, path::Path, sync::Arc, time::Duration};

use beeuni_api::{Problem, RequestId};
use beeuni_net::Reach;
use beeuni_projects::ProjectState;
use beeuni_sandbox::{Command, Connection, Guest, Port, Report, WORKSPACE, local::Workspace};
use beeuni_sandboxes::{SandboxHost, answer_callers, check_out};
use parking_lot::Mutex;
use tokio_util::task::AbortOnDropHandle;

use super::{
    disks::{Claim, DiskName},
    link::Stdio,
    upstream::Target,
};
use crate::{Connectors, credential::Credential, exchange::Failure};

const JOB_ID: &str = "server";
const SHOWN_ERROR_CHARS: usize = 2000;
/// How long a command that has closed its output gets to exit, and one that has lost its input.
const EXIT_WAIT: Duration = Duration::from_secs(2);

pub(super) struct Sandbox {
    /// That of its files.
    pub(super) commit: String,
    job: Job,
    environment: Vec<(String, String)>,
    _network: AbortOnDropHandle<()>,
    /// Until it has stopped.
    disk: Mutex<Option<Claim>>,
}

#[derive(Clone)]
struct Job {
    guest: Arc<Guest>,
    credential: Option<Credential>,
}

fn cannot_start(cause: impl Display) -> Failure {
    Failure::Unreachable(format!("The command could not start. {cause}"))
}

fn internal(error: beeuni_core::Error) -> Failure {
    cannot_start(error.into_problem(RequestId::generate()).detail)
}

impl Sandbox {
    pub(super) async fn launch(connectors: &Connectors, target: Target<'_>, command: &str) -> Result<Self, Failure> {
        let host = &connectors.mcp.host;
        host.can_isolate().await.map_err(|problem| Failure::Refused(problem.detail))?;
        let disk = connectors.mcp.disks.claim(DiskName::of(target, command)).await;
        let project = connectors.projects.state(target.project_id).await.map_err(internal)?;
        // Else whoever can move the default branch could change the code that is given a person's key.
        let commit = match target.account_id() {
            Some(account_id) => connectors.connected_commit(account_id).await.map_err(internal)?,
            None => project.main_commit.clone(),
        };
        lay_out_files(host, &disk.folder, &project, &commit).await.map_err(cannot_start)?;
        let guest = Arc::new(host.launch(&disk.folder, &project, Workspace::ReadOnly).await.map_err(cannot_start)?);

        let (callers, egress) = (guest.clone(), host.network.egress.clone());
        let answer = move |port, caller: Connection| async move {
            // It has no token, and so no business with the API.
            if let Port::Proxy = port {
                egress.serve_proxy(caller, &Reach::Public).await;
            }
        };
        let network = tokio::spawn(async move { answer_callers(&callers, answer).await });

        let key = target.credential.and_then(Credential::variable).map(|(name, key)| (name, key.expose()));
        // uv would make its environment in the workspace, which is read-only.
        let own = [("UV_PROJECT_ENVIRONMENT", "/tmp/venv")].into_iter().chain(key);
        let own = own.map(|(name, value)| (name.to_owned(), value.to_owned()));
        let environment = host.network.variables.iter().cloned().chain(own).collect();
        let job = Job { guest, credential: target.credential.cloned() };
        Ok(Self { commit, job, environment, _network: AbortOnDropHandle::new(network), disk: Mutex::new(Some(disk)) })
    }

    pub(super) async fn run(&self, script: &str) -> Result<Stdio, Failure> {
        let command = Command {
            job_id: JOB_ID.into(),
            script: script.into(),
            cwd: WORKSPACE.into(),
            timeout: Duration::MAX,
            environment: self.environment.clone(),
            is_recorded: false,
        };
        let connection = self.job.guest.attach(command).await.map_err(cannot_start)?;
        Ok(Stdio::open(connection, self.job.clone().why_ended()))
    }

    pub(super) async fn errors_so_far(&self) -> String {
        let report = self.job.guest.follow(JOB_ID.into(), Duration::ZERO).await;
        report.map(|report| self.job.errors(&report)).unwrap_or_default()
    }

    /// Gives the command a moment to end by itself.
    pub(super) async fn stop(&self) {
        let _ = self.job.guest.follow(JOB_ID.into(), EXIT_WAIT).await;
        self.job.guest.stop().await;
        self.disk.lock().take();
    }
}

/// In a sandbox that can write them, and that runs nothing else.
async fn lay_out_files(host: &SandboxHost, folder: &Path, project: &ProjectState, commit: &str) -> Result<(), Problem> {
    let guest = host.launch(folder, project, Workspace::Writable).await?;
    let mut laid_out = check_out(&guest, project, commit).await;
    if laid_out.is_err() {
        // One that was cut off leaves locks behind.
        let _ = guest.run_chore(&format!("/usr/bin/find {WORKSPACE} -mindepth 1 -delete"), &[]).await;
        laid_out = check_out(&guest, project, commit).await;
    }
    guest.stop().await;
    laid_out
}

impl Job {
    async fn why_ended(self) -> String {
        let Ok(report) = self.guest.follow(JOB_ID.into(), EXIT_WAIT).await else {
            return "The command's sandbox stopped.".into();
        };
        let how = report.exit_code.map_or("closed its output".into(), |code| format!("exited with the code {code}"));
        let notes: String = report.notes.iter().map(|note| format!(" {note}")).collect();
        format!("The command {how}.{notes}{}", self.errors(&report))
    }

    /// Masked before it is cut, which could leave half of a key.
    fn errors(&self, report: &Report) -> String {
        let printed = String::from_utf8_lossy(&report.stderr.tail);
        let printed = self.credential.as_ref().map_or_else(|| printed.to_string(), |key| key.mask(&printed));
        let start = printed.char_indices().nth_back(SHOWN_ERROR_CHARS).map_or(0, |(start, _)| start);
        match printed[start..].trim() {
            "" => String::new(),
            end => format!(" Its standard error ends:\n{end}\n"),
        }
    }
}
