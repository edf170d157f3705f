//! One job, from its start to its record on disk.

use std::{
    fs::{self, File},
    future::pending,
    io::{self, Read, Write},
    path::{Path, PathBuf},
    sync::OnceLock,
    time::Duration,
};

use parking_lot::Mutex;
use tokio::{
    net::unix::pipe,
    sync::{SetOnce, oneshot},
};

use super::{
    files,
    output::{Log, stored_output},
    processes::Mark,
};
use crate::Report;

const STREAMS: [&str; 2] = ["stdout", "stderr"];
/// The exit code, and then a note a line. It is empty until the job has ended.
const RECORD: &str = "exit";
const TIMED_OUT: i32 = 124;
const CANCELLED: i32 = 130;
const KILLED: i32 = 137;

pub(super) struct Job {
    pub(super) mark: Mark,
    record: Option<File>,
    logs: [Mutex<Log>; 2],
    notes: Mutex<Vec<String>>,
    /// Stands in for the exit code of a job that the guest ended.
    verdict: OnceLock<i32>,
    pub(super) exit_code: SetOnce<i32>,
}

impl Job {
    pub(super) fn new(mark: Mark, folder: Option<PathBuf>, log_cap: u64) -> Self {
        let folder = folder.filter(|folder| fs::create_dir_all(folder).is_ok());
        let logs =
            STREAMS.map(|stream| Mutex::new(Log::create(folder.as_ref().map(|folder| folder.join(stream)), log_cap)));
        let record = folder.and_then(|folder| File::create_new(folder.join(RECORD)).ok());
        Self { mark, record, logs, notes: Mutex::default(), verdict: OnceLock::new(), exit_code: SetOnce::new() }
    }

    pub(super) fn note(&self, note: String) {
        let mut notes = self.notes.lock();
        if !notes.contains(&note) {
            notes.push(note);
        }
    }

    pub(super) fn printed(&self) -> u64 {
        self.logs.iter().map(|log| log.lock().printed()).sum()
    }

    pub(super) fn note_cancelled(&self) {
        self.judge(CANCELLED, "It was cancelled.".into());
    }

    fn judge(&self, exit_code: i32, note: String) {
        if !self.exit_code.initialized() && self.verdict.set(exit_code).is_ok() {
            self.note(note);
        }
    }

    /// Returns when its process has exited, whoever still holds its pipes.
    pub(super) async fn run(&self, pipes: &[pipe::Receiver; 2], mut exit: oneshot::Receiver<i32>, timeout: Duration) {
        let ending = async {
            if let Ok(exit_code) = tokio::time::timeout(timeout, &mut exit).await {
                return exit_code.unwrap_or(KILLED);
            }
            let seconds = timeout.as_secs();
            self.judge(TIMED_OUT, format!("It timed out after {seconds} s. If it needs longer, raise the timeout."));
            self.mark.end().await;
            TIMED_OUT
        };
        let exit_code = tokio::select! {
            exit_code = ending => *self.verdict.get().unwrap_or(&exit_code),
            never = async { self.collect(pipes).await; pending().await } => never,
        };

        for ((pipe, log), stream) in pipes.iter().zip(&self.logs).zip(STREAMS) {
            // Only what is there already: a child that it left behind may never stop printing.
            let mut rest = vec![0; rustix::io::ioctl_fionread(pipe).unwrap_or(0) as usize];
            let length = rustix::io::read(pipe, &mut rest).unwrap_or(0);
            log.lock().push(&rest[..length]);
            if log.lock().close() {
                self.note(format!("Its {stream} was too long to keep whole: the file has the start and the end."));
            }
        }
        if let Some(mut file) = self.record.as_ref() {
            let record = format!("{exit_code}\n{}", self.notes.lock().join("\n"));
            let _ = file.write_all(record.as_bytes());
        }
        let _ = self.exit_code.set(exit_code);
    }

    /// Keeps what is printed until the pipes close. It is safe to cancel.
    pub(super) async fn collect(&self, pipes: &[pipe::Receiver; 2]) {
        let _ = tokio::join!(collect(&pipes[0], &self.logs[0]), collect(&pipes[1], &self.logs[1]));
    }

    pub(super) fn report(&self) -> Report {
        let [stdout, stderr] = self.logs.each_ref().map(|log| log.lock().output());
        Report { exit_code: self.exit_code.get().copied(), stdout, stderr, notes: self.notes.lock().clone() }
    }
}

async fn collect(pipe: &pipe::Receiver, log: &Mutex<Log>) -> io::Result<()> {
    let mut chunk = Vec::with_capacity(64 << 10);
    loop {
        pipe.readable().await?;
        match pipe.try_read_buf(&mut chunk) {
            Ok(0) => return Ok(()),
            Ok(_) => log.lock().push(&chunk),
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
            Err(error) => return Err(error),
        }
        chunk.clear();
        // Else a command that prints without pause would keep the guest to itself.
        tokio::task::coop::consume_budget().await;
    }
}

/// The report of a job that is no longer in memory.
pub(super) fn stored_report(folder: &Path) -> Report {
    let [stdout, stderr] = STREAMS.map(|stream| stored_output(&folder.join(stream)).unwrap_or_default());
    let record = files::open_regular(&folder.join(RECORD)).and_then(|(file, _)| io::read_to_string(file.take(4096)));
    let record = record.ok().filter(|record| !record.is_empty());
    let record = record.unwrap_or_else(|| format!("{KILLED}\nIt ended when the sandbox stopped. Run it again."));
    let mut lines = record.lines();
    let exit_code = lines.next().and_then(|line| line.parse().ok()).unwrap_or(KILLED);
    Report { exit_code: Some(exit_code), stdout, stderr, notes: lines.map(String::from).collect() }
}
