//! All of a sandbox's jobs: starting, finding, reaping and pruning them.

use std::{
    collections::HashMap,
    fs,
    io::{self, Write},
    os::unix::process::CommandExt,
    path::{Path, PathBuf},
    process::Command as Bash,
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use rustix::process::{Pid, Resource, WaitOptions};
use tokio::{
    net::unix::pipe,
    signal::unix::{Signal, SignalKind},
    sync::oneshot,
};

use super::{
    THREADS, files,
    job::{Job, stored_report},
    processes::{self, Mark},
    watchdog::disk_use,
};
use crate::{Command, Error, HOME, Limits, Report};

const KEPT_JOBS: usize = 200;
const JOBS_BETWEEN_PRUNES: u64 = 20;
/// Of the sandbox's disk, the output of all jobs gets one part in this many.
const ALL_OUTPUT_SHARE: u64 = 10;
const ONE_STREAM_SHARE: u64 = 40;

// Before its command, bash runs the file that BASH_ENV names. That file is a pipe, so it waits there for one of these.
const GO: &[u8] = b"unset BASH_ENV; exec </dev/null";
const GIVE_UP: &[u8] = b"echo 'The call was withdrawn, and the command did not run.' >&2; exit 125";

pub(super) struct Jobs {
    limits: Limits,
    environment: Vec<(String, String)>,
    folder: PathBuf,
    child_exits: tokio::sync::Mutex<Signal>,
    state: Mutex<State>,
}

struct State {
    /// Until their end has been reported. The rest are only on disk.
    jobs: HashMap<String, Arc<Job>>,
    running: HashMap<Pid, oneshot::Sender<i32>>,
    /// Those of terminals, which are no jobs and do not keep the sandbox up.
    shells: HashMap<Pid, oneshot::Sender<i32>>,
    ended: u64,
    last_end: Instant,
}

impl Jobs {
    pub(super) fn new(limits: Limits, environment: Vec<(String, String)>) -> io::Result<Self> {
        let state = State {
            jobs: HashMap::new(),
            running: HashMap::new(),
            shells: HashMap::new(),
            ended: 0,
            last_end: Instant::now(),
        };
        let child_exits = tokio::signal::unix::signal(SignalKind::child())?.into();
        let folder = Path::new(HOME).join(".cache/beeuni-mcp/jobs");
        Ok(Self { limits, environment, folder, child_exits, state: Mutex::new(state) })
    }

    /// Bash starts at once, and runs the command if `is_confirmed` comes true.
    pub(super) async fn run(
        self: &Arc<Self>,
        command: Command,
        wait: Duration,
        is_confirmed: impl Future<Output = bool>,
    ) -> Result<Report, Error> {
        let job_id = command.job_id.clone();
        let (its_gate, mut gate) = io::pipe()?;
        self.start(command, |bash| bash.env("BASH_ENV", "/dev/stdin").env_remove("POSIXLY_CORRECT").stdin(its_gate))?;
        // The gate closes on a bash that has failed, whose report says so.
        let _ = gate.write_all(if is_confirmed.await { GO } else { GIVE_UP });
        drop(gate);
        self.follow(&job_id, wait).await
    }

    /// `connect` gives it a standard input, and may take its output away from the log.
    pub(super) fn start(
        self: &Arc<Self>,
        command: Command,
        connect: impl FnOnce(&mut Bash) -> &mut Bash,
    ) -> Result<Arc<Job>, Error> {
        let mark = Mark::of_job(&command.job_id);
        let cwd = files::resolve(&command.cwd);
        if !cwd.is_dir() {
            return Err(Error::NotFound(format!("There is no folder {cwd:?} to run in. Make it, or choose another.")));
        }
        let (pid, pipes) = self.spawn(&command, &cwd, mark, connect).map_err(|error| self.explain(&error))?;

        // Its files are made while bash starts.
        let log_cap = self.limits.disk_bytes / ONE_STREAM_SHARE;
        let job = Arc::new(Job::new(mark, command.is_recorded.then(|| self.folder.join(&command.job_id)), log_cap));
        let (exited, exit) = oneshot::channel();
        self.state.lock().running.insert(pid, exited);
        self.state.lock().jobs.insert(command.job_id.clone(), job.clone());

        let (jobs, started) = (self.clone(), job.clone());
        tokio::spawn(async move {
            job.run(&pipes, exit, command.timeout).await;
            // Those who wait for it are answered first.
            tokio::task::yield_now().await;
            jobs.prune_if_due(job.printed() > log_cap / JOBS_BETWEEN_PRUNES);
            job.collect(&pipes).await;
        });
        Ok(started)
    }

    fn spawn(
        &self,
        command: &Command,
        cwd: &Path,
        mark: Mark,
        connect: impl FnOnce(&mut Bash) -> &mut Bash,
    ) -> io::Result<(Pid, [pipe::Receiver; 2])> {
        let ((stdout, its_stdout), (stderr, its_stderr)) = (io::pipe()?, io::pipe()?);
        let pipes = [pipe::Receiver::from_owned_fd(stdout.into())?, pipe::Receiver::from_owned_fd(stderr.into())?];
        let mut bash = self.bash(cwd, &command.environment);
        bash.arg0("bash").args(["-c", "--", &command.script]);
        connect(bash.stdout(its_stdout).stderr(its_stderr).process_group(0));
        Ok((self.launch(bash, mark)?, pipes))
    }

    /// With the guest's own variables, and these.
    pub(super) fn bash(&self, cwd: &Path, environment: &[(String, String)]) -> Bash {
        let mut bash = Bash::new("/bin/bash");
        bash.current_dir(cwd).env_clear().envs(self.environment.iter().chain(environment).cloned());
        bash
    }

    /// Starts a terminal's shell, and gives what will receive its exit code.
    pub(super) fn start_shell(&self, bash: Bash, mark: Mark) -> io::Result<(Pid, oneshot::Receiver<i32>)> {
        let (pid, (exited, exit)) = (self.launch(bash, mark)?, oneshot::channel());
        self.state.lock().shells.insert(pid, exited);
        Ok((pid, exit))
    }

    fn launch(&self, mut bash: Bash, mark: Mark) -> io::Result<Pid> {
        // The child inherits these. Setting them in it would take a fork, where a vfork does.
        mark.hand_down()?;
        processes::set_limit(None, Resource::Nproc, self.limits.processes + 1)?;
        let child = bash.spawn();
        processes::set_limit(None, Resource::Nproc, self.limits.processes + 1 + THREADS)?;
        Ok(Pid::from_child(&child?))
    }

    pub(super) fn explain(&self, error: &io::Error) -> Error {
        match error.kind() {
            io::ErrorKind::WouldBlock => Error::Limit(format!(
                "The sandbox is at its limit of {} processes. Cancel the job that started them, or stop the session.",
                self.limits.processes
            )),
            io::ErrorKind::ArgumentListTooLong => Error::Invalid(
                "The command is over 128 KiB, or the secrets are too long. Write it to a file, and run that.".into(),
            ),
            io::ErrorKind::InvalidInput => Error::Invalid("A command cannot hold a NUL character. Remove it.".into()),
            _ => Error::Invalid(format!("The command could not start: {error}. Check the folder that it runs in.")),
        }
    }

    pub(super) async fn follow(&self, job_id: &str, wait: Duration) -> Result<Report, Error> {
        let Some(job) = self.find(job_id) else {
            let folder = self.folder.join(job_id);
            return folder.is_dir().then(|| stored_report(&folder)).ok_or_else(|| {
                Error::NotFound(format!(
                    "This sandbox has no job {job_id}. Check the id; the newest {KEPT_JOBS} are kept."
                ))
            });
        };
        if tokio::time::timeout(wait, job.exit_code.wait()).await.is_ok() {
            self.state.lock().jobs.remove(job_id);
        }
        Ok(job.report())
    }

    /// It also ends what a job that has exited left running.
    pub(super) async fn cancel(&self, job_id: &str) -> Result<Report, Error> {
        self.find(job_id).inspect(|job| job.note_cancelled());
        Mark::of_job(job_id).end().await;
        self.follow(job_id, Duration::from_secs(1)).await
    }

    fn find(&self, job_id: &str) -> Option<Arc<Job>> {
        self.state.lock().jobs.get(job_id).cloned()
    }

    pub(super) fn note_on_job_of(&self, pid: Pid, note: String) {
        let mark = Mark::of_process(pid);
        if let Some(job) = self.state.lock().jobs.values().find(|job| Some(job.mark) == mark) {
            job.note(note);
        }
    }

    pub(super) fn note_on_running(&self, note: &str) {
        let state = self.state.lock();
        state.jobs.values().filter(|job| !job.exit_code.initialized()).for_each(|job| job.note(note.into()));
    }

    pub(super) fn idle_time(&self) -> Duration {
        let state = self.state.lock();
        if state.running.is_empty() { state.last_end.elapsed() } else { Duration::ZERO }
    }

    /// Collects every process that ends: jobs, and the orphans that fall to process 1.
    pub(super) async fn reap(&self) {
        let mut child_exits = self.child_exits.lock().await;
        while child_exits.recv().await.is_some() {
            while let Ok(Some((pid, status))) = rustix::process::wait(WaitOptions::NOHANG) {
                let mut state = self.state.lock();
                if let Some(exited) = state.running.remove(&pid).or_else(|| state.shells.remove(&pid)) {
                    state.last_end = Instant::now();
                    let _ = exited.send(status.exit_status().unwrap_or(128 + status.terminating_signal().unwrap_or(0)));
                }
            }
        }
    }

    fn prune_if_due(&self, printed_much: bool) {
        let mut state = self.state.lock();
        state.ended += 1;
        if state.ended % JOBS_BETWEEN_PRUNES != 1 && !printed_much {
            return;
        }
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let mut job_ids: Vec<_> = entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
        job_ids.sort_unstable();
        let mut kept_bytes = 0;
        for (newer, job_id) in job_ids.iter().rev().enumerate() {
            let folder = self.folder.join(job_id);
            kept_bytes += disk_use(&folder);
            let is_surplus = newer >= KEPT_JOBS || kept_bytes > self.limits.disk_bytes / ALL_OUTPUT_SHARE;
            if is_surplus && state.jobs.get(job_id).is_none_or(|job| job.exit_code.initialized()) {
                state.jobs.remove(job_id);
                let _ = fs::remove_dir_all(folder);
            }
        }
    }
}
