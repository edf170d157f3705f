//! The sandbox's other processes, as its own `/proc` shows them.

use std::{
    collections::HashSet,
    fs,
    hash::{DefaultHasher, Hash, Hasher},
    io,
    os::unix::fs::MetadataExt,
    time::Duration,
};

use rustix::process::{Pid, Resource, Rlimit, Signal, getrlimit, kill_process, prlimit};

use crate::sys;

pub(super) fn others() -> io::Result<Vec<Pid>> {
    let pids =
        fs::read_dir("/proc")?.filter_map(|entry| Pid::from_raw(entry.ok()?.file_name().to_str()?.parse().ok()?));
    Ok(pids.filter(|pid| !pid.is_init()).collect())
}

/// As the limit on processes counts: every thread, this process's too.
pub(super) fn count() -> io::Result<u64> {
    // A folder has two links, and one more for each folder in it.
    let threads =
        |pid: Pid| Some(fs::metadata(format!("/proc/{}/task", pid.as_raw_pid())).ok()?.nlink().saturating_sub(2));
    Ok(others()?.into_iter().chain([Pid::INIT]).filter_map(threads).sum())
}

/// Changes a soft limit of another process, or of this one, within this one's hard limit.
pub(super) fn set_limit(pid: Option<Pid>, resource: Resource, limit: u64) -> io::Result<()> {
    let maximum = getrlimit(resource).maximum;
    Ok(prlimit(pid, resource, Rlimit { current: Some(limit.min(maximum.unwrap_or(limit))), maximum }).map(drop)?)
}

/// Tells a job's processes from all others, even those that have left its group or outlived their parents.
///
/// It is kept as their limit on file locks, which every child inherits and which Linux no longer applies.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Mark(u64);

impl Mark {
    pub(super) fn of_job(job_id: &str) -> Self {
        let mut hasher = DefaultHasher::new();
        job_id.hash(&mut hasher);
        Self(hasher.finish() >> 2)
    }

    pub(super) fn of_process(pid: Pid) -> Option<Self> {
        sys::limit_of(pid, Resource::Locks).ok().map(Self)
    }

    /// Marks the children that this process starts from now on.
    pub(super) fn hand_down(self) -> io::Result<()> {
        set_limit(None, Resource::Locks, self.0)
    }

    fn bearers(self) -> impl Iterator<Item = Pid> {
        others().unwrap_or_default().into_iter().filter(move |pid| Self::of_process(*pid) == Some(self))
    }

    pub(super) fn signal(self, signal: Signal) -> Vec<Pid> {
        self.bearers().filter(|pid| kill_process(*pid, signal).is_ok()).collect()
    }

    /// Asks them to end, and kills those that are still there after a second.
    pub(super) async fn end(self) {
        self.signal(Signal::TERM);
        if self.are_gone_within(Duration::from_secs(1)).await {
            return;
        }
        // Stopped first, so that none forks into the room that another's death makes.
        let mut stopped = HashSet::new();
        while self.signal(Signal::STOP).into_iter().filter(|pid| stopped.insert(*pid)).count() > 0 {}
        self.signal(Signal::KILL);
        self.are_gone_within(Duration::from_secs(3)).await;
    }

    async fn are_gone_within(self, patience: Duration) -> bool {
        // Only their parents are told when they end.
        let gone = async {
            while self.bearers().next().is_some() {
                tokio::time::sleep(Duration::from_millis(5)).await;
            }
        };
        tokio::time::timeout(patience, gone).await.is_ok()
    }
}
