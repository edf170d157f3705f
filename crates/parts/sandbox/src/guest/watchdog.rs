//! Holds a sandbox to its limits on memory and disk, by sampling it while it is busy.

use std::{
    collections::HashSet,
    fs, io,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use rustix::{
    fs::{AtFlags, CWD, FileType, StatxAttributes, StatxFlags},
    process::{Pid, Resource, Signal, kill_process},
};
use tokio::sync::watch;

use super::{blocking, jobs::Jobs, processes};
use crate::{HOME, Limits, Report, WORKSPACE};

const TICK: Duration = Duration::from_millis(100);
const MIB: u64 = 1 << 20;

pub(super) struct Watchdog {
    limits: Limits,
    work: watch::Sender<()>,
    disk: Mutex<Disk>,
}

/// Adding up the files is slow. So it waits until the host's free space, which is quick to read, has moved by enough
/// that the sandbox could have crossed its limit.
struct Disk {
    free: u64,
    slack: u64,
    is_over_limit: bool,
    is_frozen: bool,
}

impl Watchdog {
    pub(super) fn new(limits: Limits) -> io::Result<Self> {
        let slack = limits.disk_bytes / 100;
        let disk = Disk { free: free_bytes()?, slack, is_over_limit: false, is_frozen: false };
        processes::set_limit(None, Resource::Fsize, limits.disk_bytes)?;
        Ok(Self { limits, work: watch::Sender::new(()), disk: Mutex::new(disk) })
    }

    /// Call it before a job or a write starts.
    pub(super) async fn before_work(&self) -> io::Result<()> {
        self.work.send_replace(());
        if self.disk.lock().is_over_limit {
            self.measure_disk().await?;
        }
        self.enforce_disk()
    }

    pub(super) fn why_frozen(&self) -> Option<String> {
        let disk = self.disk.lock();
        let cause = match (disk.is_frozen, disk.is_over_limit) {
            (false, _) => return None,
            (_, true) => format!("The sandbox went over its disk limit of {} MiB", self.limits.disk_bytes / MIB),
            (_, false) => format!("The server's free disk fell below {} MiB", self.limits.reserve_bytes / MIB),
        };
        Some(format!(
            "{cause}. While that lasts, no file can be written, but reading and deleting work: delete some files."
        ))
    }

    /// Also for a file that reached the limit by itself, between two samples.
    pub(super) fn explain_failed_writes(&self, report: &mut Report) {
        let one_file = || {
            // Node writes the first letter small.
            let is_named = String::from_utf8_lossy(&report.stderr.tail).contains("ile too large");
            let limit = self.limits.disk_bytes / MIB;
            (is_named && report.notes.is_empty())
                .then(|| format!("No file can outgrow the sandbox's disk limit of {limit} MiB."))
        };
        let note = self.why_frozen().or_else(one_file).filter(|note| !report.notes.contains(note));
        report.notes.extend(note);
    }

    /// Returns only if sampling fails.
    pub(super) async fn watch(&self, jobs: &Jobs) -> io::Result<()> {
        let memory = self.while_busy(async || {
            self.note_process_limit(jobs)?;
            self.enforce_memory(jobs)
        });
        let disk = self.while_busy(async || {
            self.why_frozen().inspect(|why| jobs.note_on_running(why));
            if self.disk.lock().slack == 0 {
                let started = Instant::now();
                self.measure_disk().await?;
                self.enforce_disk()?;
                tokio::time::sleep(started.elapsed()).await;
            }
            self.enforce_disk()
        });
        tokio::try_join!(memory, disk).map(drop)
    }

    async fn while_busy(&self, sample: impl AsyncFn() -> io::Result<()>) -> io::Result<()> {
        let mut work = self.work.subscribe();
        while work.changed().await.is_ok() {
            // The last sample acts on what the one before it saw.
            let mut quiet_ticks = 0;
            while quiet_ticks < 2 {
                tokio::time::sleep(TICK).await;
                sample().await?;
                quiet_ticks = if processes::others()?.is_empty() { quiet_ticks + 1 } else { 0 };
            }
        }
        Ok(())
    }

    async fn measure_disk(&self) -> io::Result<()> {
        let free = free_bytes()?;
        let used: u64 = blocking(|| [WORKSPACE, HOME, "/tmp"].map(Path::new).map(disk_use).iter().sum()).await?;
        let mut disk = self.disk.lock();
        disk.is_over_limit = used >= self.limits.disk_bytes;
        (disk.free, disk.slack) = (free, used.abs_diff(self.limits.disk_bytes).max(MIB));
        Ok(())
    }

    /// A frozen sandbox's processes may make no file longer than nothing, which leaves reading and deleting alone.
    fn enforce_disk(&self) -> io::Result<()> {
        let (mut disk, free) = (self.disk.lock(), free_bytes()?);
        (disk.free, disk.slack) = (free, disk.slack.saturating_sub(free.abs_diff(disk.free)));
        let is_frozen = disk.is_over_limit || free < self.limits.reserve_bytes;
        if std::mem::replace(&mut disk.is_frozen, is_frozen) || is_frozen {
            let longest_file = if is_frozen { 0 } else { self.limits.disk_bytes };
            processes::set_limit(None, Resource::Fsize, longest_file)?;
            for pid in processes::others()? {
                let _ = processes::set_limit(Some(pid), Resource::Fsize, longest_file);
            }
        }
        Ok(())
    }

    /// The kernel enforces this limit, and tells only the process that it refuses.
    fn note_process_limit(&self, jobs: &Jobs) -> io::Result<()> {
        let limit = self.limits.processes;
        if processes::count()? > limit {
            jobs.note_on_running(&format!(
                "The sandbox reached its limit of {limit} processes and threads. Start fewer at once."
            ));
        }
        Ok(())
    }

    /// Kills the largest processes until the rest fit.
    fn enforce_memory(&self, jobs: &Jobs) -> io::Result<()> {
        let shared = rustix::fs::statvfs("/dev/shm")?;
        let room = self.limits.memory_bytes.saturating_sub((shared.f_blocks - shared.f_bfree) * shared.f_frsize);
        let resident = |pid| (memory(pid, "status", ["RssAnon", "RssShmem", "VmSwap"]).unwrap_or(0), pid);
        let mut sizes: Vec<_> = processes::others()?.into_iter().map(resident).collect();
        if sizes.iter().map(|(size, _)| size).sum::<u64>() <= room {
            return Ok(());
        }
        // Slower to read, but it counts once the pages that forked processes share.
        for (size, pid) in &mut sizes {
            *size = memory(*pid, "smaps_rollup", ["Pss_Anon", "Pss_Shmem", "SwapPss"]).unwrap_or(*size);
        }
        sizes.sort_unstable_by_key(|(size, _)| *size);
        let mut total = 0;
        for (size, pid) in sizes {
            total += size;
            if total > room {
                let limit = self.limits.memory_bytes / MIB;
                let note = format!("A process was killed: the sandbox went over its memory limit of {limit} MiB.");
                jobs.note_on_job_of(pid, note);
                let _ = kill_process(pid, Signal::KILL);
            }
        }
        Ok(())
    }
}

fn memory(pid: Pid, table: &str, rows: [&str; 3]) -> Option<u64> {
    let table = fs::read(format!("/proc/{}/{table}", pid.as_raw_pid())).ok()?;
    let table = String::from_utf8_lossy(&table);
    let wanted = table.lines().filter_map(|line| line.split_once(':')).filter(|(row, _)| rows.contains(row));
    wanted.map(|(_, size)| Some(size.trim_end_matches("kB").trim().parse::<u64>().ok()? << 10)).sum()
}

fn free_bytes() -> io::Result<u64> {
    let disk = rustix::fs::statvfs(WORKSPACE)?;
    Ok(disk.f_bavail * disk.f_frsize)
}

/// What the files under a folder take, leaving out whatever is mounted there.
pub(super) fn disk_use(folder: &Path) -> u64 {
    let (mut used, mut linked, mut folders) = (0, HashSet::new(), vec![PathBuf::from(folder)]);
    while let Some(folder) = folders.pop() {
        for path in fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()) {
            let Ok(file) = rustix::fs::statx(CWD, &path, AtFlags::SYMLINK_NOFOLLOW, StatxFlags::BASIC_STATS) else {
                continue;
            };
            let is_folder = FileType::from_raw_mode(file.stx_mode.into()).is_dir();
            let is_counted_already = !is_folder && file.stx_nlink > 1 && !linked.insert(file.stx_ino);
            if !is_counted_already && !file.stx_attributes.contains(StatxAttributes::MOUNT_ROOT) {
                // Even an empty file takes room.
                used += file.stx_blocks.max(1) * 512;
                folders.extend(is_folder.then_some(path));
            }
        }
    }
    used
}
