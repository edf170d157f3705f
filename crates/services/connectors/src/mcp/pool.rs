//! Keeps a session open for each account of each server, from its first use until it has been idle for long.

use std::{
    collections::HashMap,
    ops::Deref,
    sync::Arc,
    time::{Duration, Instant},
};

use beeuni_manifest::Risk;
use beeuni_sandboxes::SandboxHost;
use parking_lot::Mutex;
use tokio::sync::{Notify, OnceCell, SetOnce, watch};
use tokio_util::sync::CancellationToken;

use super::{
    disks::Disks,
    message::Fault,
    session::Session,
    upstream::{Key, Target, Upstream},
};
use crate::{Connectors, exchange::Failure};

const MAX_REMOTE_SESSIONS: usize = 1024;

pub(crate) struct Pool {
    pub(super) host: Arc<SandboxHost>,
    pub(super) disks: Disks,
    pub(super) sweep_is_due: Notify,
    kept: Mutex<HashMap<Key, Arc<Kept>>>,
}

pub(super) struct Kept {
    pub(super) upstream: Upstream,
    pub(super) session: SetOnce<Result<Session, Fault>>,
    /// Of its tools, as this very server gives them.
    pub(super) risks: OnceCell<HashMap<String, Risk>>,
    usage: watch::Sender<Usage>,
    /// It takes no new calls, and closes when its last has ended.
    retired: CancellationToken,
}

#[derive(Clone, Copy)]
struct Usage {
    leases: usize,
    last: Instant,
}

/// Keeps a session from closing.
pub(super) struct Lease(Arc<Kept>);

impl Lease {
    fn new(kept: &Arc<Kept>) -> Self {
        kept.usage.send_modify(|usage| usage.leases += 1);
        Self(kept.clone())
    }
}

impl Clone for Lease {
    fn clone(&self) -> Self {
        Self::new(&self.0)
    }
}

impl Deref for Lease {
    type Target = Kept;

    fn deref(&self) -> &Kept {
        &self.0
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.0.usage.send_modify(|usage| *usage = Usage { leases: usage.leases - 1, last: Instant::now() });
    }
}

impl Pool {
    pub(crate) fn new(host: &Arc<SandboxHost>) -> Self {
        let disks = Disks::new(host.folder.join("connectors"));
        Self { host: host.clone(), disks, sweep_is_due: Notify::new(), kept: Mutex::default() }
    }

    pub(super) fn all(&self) -> Vec<Arc<Kept>> {
        self.kept.lock().values().cloned().collect()
    }

    /// The session opens in a task of its own, so that a slow start is not lost when its caller gives up.
    pub(super) fn lease(&self, connectors: &Arc<Connectors>, target: Target) -> Result<Lease, Failure> {
        let (mut all, key) = (self.kept.lock(), target.key());
        if let Some(kept) = all.get(&key).filter(|kept| kept.upstream.serves(target)) {
            return Ok(Lease::new(kept));
        }
        if let Some(outdated) = all.remove(&key) {
            outdated.retired.cancel();
        }
        self.make_room(&mut all, target.url().is_none())?;
        let kept = Arc::new(Kept {
            upstream: Upstream::new(connectors, target),
            session: SetOnce::new(),
            risks: OnceCell::new(),
            usage: watch::Sender::new(Usage { leases: 0, last: Instant::now() }),
            retired: CancellationToken::new(),
        });
        let lease = Lease::new(&kept);
        all.insert(key, kept.clone());
        tokio::spawn(kept.live(Duration::from_secs(self.host.settings.sandbox_idle_seconds.into())));
        Ok(lease)
    }

    /// At the cost of the one that has been idle for longest.
    fn make_room(&self, all: &mut HashMap<Key, Arc<Kept>>, is_command: bool) -> Result<(), Failure> {
        let most = if is_command { self.host.settings.max_stdio_servers } else { MAX_REMOTE_SESSIONS };
        let alike = all.iter().filter(|(_, kept)| kept.upstream.target().url().is_none() == is_command);
        if alike.clone().count() < most {
            return Ok(());
        }
        let idle = alike.map(|(key, kept)| (key, *kept.usage.borrow())).filter(|(_, usage)| usage.leases == 0);
        let oldest = idle.min_by_key(|(_, usage)| usage.last).map(|(key, _)| key.clone());
        let full = || {
            let what = if is_command { "stdio servers (--max-stdio-servers)" } else { "MCP sessions" };
            Failure::Unreachable(format!("Beeuni is at its limit of {most} busy {what}."))
        };
        oldest.and_then(|key| all.remove(&key)).map(|oldest| oldest.retired.cancel()).ok_or_else(full)
    }
}

impl Kept {
    /// The next call gets a new session.
    pub(super) fn retire(&self) {
        let mut all = self.upstream.connectors.mcp.kept.lock();
        if !self.retired.is_cancelled() {
            self.retired.cancel();
            all.remove(&self.upstream.target().key());
        }
    }

    async fn live(self: Arc<Self>, idle_limit: Duration) {
        let serving = async {
            let opened = self.upstream.open().await;
            if opened.is_err() {
                self.retire();
            }
            let _ = self.session.set(opened);
            if let Ok(session) = self.session.wait().await {
                tokio::select! {
                    () = session.ended() => {}
                    () = self.idle_for(idle_limit) => {}
                }
            }
            self.retire();
            self.drained().await;
        };
        tokio::select! {
            () = serving => {}
            () = self.drained() => {}
        }
        if let Some(Ok(session)) = self.session.get() {
            session.hang_up().await;
        }
        if let Some(sandbox) = self.upstream.sandbox.get() {
            sandbox.stop().await;
            self.upstream.connectors.sweep_mcp_soon();
        }
    }

    async fn drained(&self) {
        self.retired.cancelled().await;
        let _ = self.usage.subscribe().wait_for(|usage| usage.leases == 0).await;
    }

    async fn idle_for(&self, limit: Duration) {
        let mut idle = Duration::ZERO;
        while idle < limit {
            tokio::time::sleep(limit - idle).await;
            let Usage { leases, last } = *self.usage.borrow();
            idle = if leases > 0 { Duration::ZERO } else { last.elapsed() };
        }
    }
}
