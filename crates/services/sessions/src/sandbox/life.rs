//! One run of a session's sandbox, from its start to its stop.

use std::{ops::Deref, sync::Arc, time::Duration};

use beeuni_api::{Problem, RequestId, SessionId};
use beeuni_core::Result;
use beeuni_sandbox::Guest;
use beeuni_sandboxes::answer_callers;
use parking_lot::Mutex;
use tokio::{
    sync::SetOnce,
    time::{Instant, sleep},
};
use tokio_util::sync::CancellationToken;

use super::{Sandboxes, network::identity};
use crate::outfit::Outfit;

pub(super) struct Life {
    started: SetOnce<Result<Arc<Running>, Problem>>,
    usage: Mutex<Usage>,
    stopping: CancellationToken,
    stopped: CancellationToken,
}

struct Usage {
    users: usize,
    last: Instant,
}

pub(crate) struct Running {
    pub(super) guest: Arc<Guest>,
    /// The variables that sign its commands in.
    pub(super) identity: Vec<(String, String)>,
}

/// Keeps a sandbox from stopping by itself.
pub(crate) struct Awake {
    running: Arc<Running>,
    _use: Use,
}

struct Use(Arc<Life>);

impl Deref for Awake {
    type Target = Running;

    fn deref(&self) -> &Running {
        &self.running
    }
}

impl Drop for Use {
    fn drop(&mut self) {
        let mut usage = self.0.usage.lock();
        *usage = Usage { users: usage.users - 1, last: Instant::now() };
    }
}

impl Life {
    /// Gives nothing if this run is over, and by then another can begin.
    pub(super) async fn enter(self: Arc<Self>) -> Result<Option<Awake>, Problem> {
        self.usage.lock().users += 1;
        let this_use = Use(self.clone());
        if self.stopping.is_cancelled() {
            self.stopped.cancelled().await;
            return Ok(None);
        }
        Ok(Some(Awake { running: self.started.wait().await.clone()?, _use: this_use }))
    }

    /// The sandbox if it is up, without counting as a use of it.
    pub(super) fn running(&self) -> Option<Arc<Running>> {
        self.started.get()?.clone().ok().filter(|_| !self.stopping.is_cancelled())
    }

    pub(super) fn users(&self) -> usize {
        self.usage.lock().users
    }

    pub(super) async fn end(&self) {
        self.stopping.cancel();
        self.stopped.cancelled().await;
    }

    async fn stop_when_idle(&self, guest: &Guest, limit: Duration) {
        let mut idle = Duration::ZERO;
        while idle < limit {
            sleep(limit - idle).await;
            // A guest that does not answer is of no use running.
            let without_jobs = Box::pin(guest.idle_time()).await.unwrap_or(limit);
            let usage = self.usage.lock();
            idle = if usage.users > 0 { Duration::ZERO } else { usage.last.elapsed().min(without_jobs) };
            // Under the lock, so that a new user either counts or sees that it is too late.
            if idle >= limit {
                self.stopping.cancel();
            }
        }
    }
}

impl Sandboxes {
    pub(super) fn begin(self: &Arc<Self>, session_id: SessionId, outfit: Option<Outfit>) -> Arc<Life> {
        let life = Arc::new(Life {
            started: SetOnce::new(),
            usage: Mutex::new(Usage { users: 0, last: Instant::now() }),
            stopping: CancellationToken::new(),
            stopped: CancellationToken::new(),
        });
        tokio::spawn(self.clone().live(session_id, outfit, life.clone()));
        life
    }

    async fn live(self: Arc<Self>, session_id: SessionId, outfit: Option<Outfit>, life: Arc<Life>) {
        self.failures.lock().remove(&session_id);
        self.core.signals.notify(session_id.as_str());
        // Boxed, or each idle sandbox would hold on to the room that starting takes.
        match Box::pin(self.start(session_id, outfit)).await {
            Ok(running) => {
                let _ = life.started.set(Ok(running.clone()));
                let idle_limit = Duration::from_secs(self.host.settings.sandbox_idle_seconds.into());
                let sandboxes = self.clone();
                let answer = move |port, caller| sandboxes.answer_caller(session_id, port, caller);
                tokio::select! {
                    () = life.stopping.cancelled() => {}
                    () = life.stop_when_idle(&running.guest, idle_limit) => {}
                    () = answer_callers(&running.guest, answer) => {}
                }
                life.stopping.cancel();
                running.guest.stop().await;
                self.lives.lock().remove(&session_id);
            }
            Err(error) => {
                let problem = error.into_problem(RequestId::generate());
                self.failures.lock().insert(session_id, problem.detail.clone());
                self.lives.lock().remove(&session_id);
                let _ = life.started.set(Err(problem));
            }
        }
        life.stopped.cancel();
        self.core.signals.notify(session_id.as_str());
    }

    async fn start(&self, session_id: SessionId, outfit: Option<Outfit>) -> Result<Arc<Running>> {
        let most = self.host.settings.max_sandboxes;
        if self.lives.lock().len() > most {
            let detail =
                format!("The server is at its limit of {most} running sandboxes. Stop a session, and try again.");
            return Err(Problem::conflict(detail).with_code("sandbox_limit").into());
        }
        let outfit = match outfit {
            Some(outfit) => outfit,
            None => self.outfitter.outfit(session_id).await?,
        };
        Ok(Arc::new(Running { guest: self.disks.launch(&outfit).await?.into(), identity: identity(&outfit) }))
    }
}
