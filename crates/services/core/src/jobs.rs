//! Work that must happen even if the server dies: rows that a server claims under a lease.
//!
//! A job runs at least once, on one server at a time, and may be dropped at any await. So a handler must be safe to
//! run again, and calls [`Job::fence`] in each transaction that must not come from a server that lost the lease.

use std::{panic::AssertUnwindSafe, path::Path, sync::Arc, time::Duration};

use beeuni_api::{RequestId, Timestamp};
use beeuni_db::{Db, Query, Sql, Tx, params, sql};
use futures_util::{FutureExt, future::BoxFuture};
use parking_lot::Mutex;
use tokio::sync::Semaphore;
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use crate::{Clock, Error, Result, Signals};

const LEASE: Duration = Duration::from_secs(60);
const RENEWAL: Duration = Duration::from_secs(20);
const DATABASE_RETRY: Duration = Duration::from_secs(1);
const LONGEST_BACKOFF: Duration = Duration::from_secs(3600);

/// Names a kind of job. There is at most one job for each kind and key.
#[derive(Clone, Copy, Debug)]
pub struct JobKind(pub &'static str);

/// Scheduled by connectors and worked by sessions. The key is the session whose held call a person has answered.
pub const APPROVAL_ANSWERED: JobKind = JobKind("approval.answered");

/// A job that this server has claimed.
#[derive(Clone, Debug)]
pub struct Job {
    pub key: String,
    /// 1, and one more for each run that failed or that a crash cut off.
    pub attempt: u32,
    kind: &'static str,
    lease: RequestId,
}

impl Job {
    /// Fails unless the lease is still held, and keeps others from taking it until the transaction ends.
    pub async fn fence(&self, tx: &Tx) -> Result<()> {
        const HOLD: Sql = sql!("UPDATE jobs SET lease = $3 WHERE kind = $1 AND key = $2 AND lease = $3");
        match tx.execute(HOLD, params![self.kind, self.key, self.lease]).await? {
            0 => Err(Error::internal(format!("the lease on the job {} {} was lost", self.kind, self.key))),
            _ => Ok(()),
        }
    }
}

struct Worker {
    kind: &'static str,
    at_once: usize,
    handler: Box<dyn Fn(Job) -> BoxFuture<'static, Result<()>> + Send + Sync>,
}

pub struct Jobs {
    db: Db,
    clock: Clock,
    signals: Signals,
    workers: Mutex<Vec<Worker>>,
    stopping: CancellationToken,
    tasks: TaskTracker,
}

impl Jobs {
    pub(crate) fn new(db: Db, clock: Clock) -> Arc<Self> {
        let (signals, workers, stopping, tasks) = Default::default();
        Arc::new(Self { db, clock, signals, workers, stopping, tasks })
    }

    /// Makes a job due at `run_at`, if the transaction commits. One that is running now runs again afterwards.
    pub async fn schedule(&self, tx: &Tx, JobKind(kind): JobKind, key: &str, run_at: Timestamp) -> Result<()> {
        const SCHEDULE: Sql = sql!(
            "INSERT INTO jobs (kind, key, run_at, due_at, attempt) VALUES ($1, $2, $3, $3, 0)
             ON CONFLICT (kind, key) DO UPDATE
             SET run_at = $3, due_at = CASE WHEN jobs.lease IS NULL THEN $3 ELSE jobs.due_at END"
        );
        tx.execute(SCHEDULE, params![kind, key, run_at]).await?;
        let signals = self.signals.clone();
        tx.on_commit(move || signals.notify(kind));
        Ok(())
    }

    /// Removes a job. One that is running loses its lease.
    pub async fn cancel(&self, tx: &Tx, JobKind(kind): JobKind, key: &str) -> Result<()> {
        const CANCEL: Sql = sql!("DELETE FROM jobs WHERE kind = $1 AND key = $2");
        Ok(tx.execute(CANCEL, params![kind, key]).await.map(drop)?)
    }

    /// Names the handler of a kind, and how many may run at once. A job that fails is tried again, ever later.
    pub fn work<S, F>(&self, JobKind(kind): JobKind, at_once: usize, service: &Arc<S>, handler: fn(Arc<S>, Job) -> F)
    where
        S: Send + Sync + 'static,
        F: Future<Output = Result<()>> + Send + 'static,
    {
        let service = service.clone();
        let handler = Box::new(move |job| handler(service.clone(), job).boxed());
        self.workers.lock().push(Worker { kind, at_once, handler });
    }

    /// Starts working. Only one server uses a data folder at a time, so the leases held in its name are free at once.
    pub async fn start(self: &Arc<Self>, data_dir: &Path) -> Result<()> {
        const TAKE_BACK: Sql = sql!("UPDATE jobs SET holder = NULL, lease = NULL, due_at = $2 WHERE holder = $1");
        let holder = server_id(&data_dir.join("server-id"))?;
        let tx = self.db.begin().await?;
        tx.execute(TAKE_BACK, params![holder, self.clock.now()]).await?;
        tx.commit().await?;
        for worker in self.workers.lock().drain(..) {
            let dispatching = self.clone().dispatch(Arc::new(worker), holder);
            self.tasks.spawn(self.stopping.clone().run_until_cancelled_owned(dispatching));
        }
        Ok(())
    }

    /// Drops the jobs that are running, and leaves them due, with no attempt counted.
    pub async fn stop(&self) {
        self.stopping.cancel();
        self.tasks.close();
        self.tasks.wait().await;
    }

    async fn dispatch(self: Arc<Self>, worker: Arc<Worker>, holder: RequestId) {
        let mut scheduled = self.signals.subscribe(worker.kind);
        let room = Arc::new(Semaphore::new(worker.at_once));
        while let Ok(permit) = room.clone().acquire_owned().await {
            match self.claim_next(worker.kind, holder).await {
                Ok(Next::Claimed(job)) => {
                    let running = self.clone().run(worker.clone(), job);
                    self.tasks.spawn(running.map(|()| drop(permit)));
                }
                Ok(Next::LookAgainAt(time)) => tokio::select! {
                    () = scheduled.changed() => {}
                    () = self.clock.sleep_until(time) => {}
                },
                Err(error) => {
                    tracing::warn!("cannot look for {} jobs, and will try again: {error}", worker.kind);
                    tokio::time::sleep(DATABASE_RETRY).await;
                }
            }
        }
    }

    async fn claim_next(&self, kind: &'static str, holder: RequestId) -> Result<Next> {
        // Never this server's own, whose leases run out too when the machine sleeps.
        const FIRST: Sql = sql!(
            "SELECT key, due_at FROM jobs WHERE kind = $1 AND (holder IS NULL OR holder <> $2) ORDER BY due_at LIMIT 1"
        );
        const CLAIM: Sql = sql!(
            "UPDATE jobs SET holder = $3, lease = $4, due_at = $6, run_at = NULL, attempt = attempt + 1
             WHERE kind = $1 AND key = $2 AND due_at <= $5 RETURNING attempt"
        );
        let first: Option<(String, Timestamp)> = self.db.by_key().optional(FIRST, params![kind, holder]).await?;
        let now = self.clock.now();
        // No signal tells of a job that another server took up and then died with.
        let key = match first {
            Some((key, due_at)) if due_at <= now => key,
            Some((_, due_at)) => return Ok(Next::LookAgainAt(due_at.min(now + LEASE))),
            None => return Ok(Next::LookAgainAt(now + LEASE)),
        };
        let lease = RequestId::generate();
        let tx = self.db.begin().await?;
        let attempt = tx.optional(CLAIM, params![kind, key, holder, lease, now, now + LEASE]).await?;
        tx.commit().await?;
        Ok(attempt.map_or(Next::LookAgainAt(now), |attempt| Next::Claimed(Job { key, attempt, kind, lease })))
    }

    async fn run(self: Arc<Self>, worker: Arc<Worker>, job: Job) {
        let ending = tokio::select! {
            biased;
            () = self.stopping.cancelled() => Ending::Again { after: Duration::ZERO, attempt: job.attempt - 1 },
            () = self.keep_lease(&job) => return,
            result = AssertUnwindSafe((worker.handler)(job.clone())).catch_unwind() => {
                match result.unwrap_or_else(|_| Err(Error::internal("it panicked"))) {
                    Ok(()) => Ending::Done,
                    Err(error) => {
                        tracing::error!("the job {} {} failed, and will be tried again: {error}", job.kind, job.key);
                        let after = Duration::from_secs(4u64.saturating_pow(job.attempt - 1)).min(LONGEST_BACKOFF);
                        Ending::Again { after, attempt: job.attempt }
                    }
                }
            }
        };
        while let Err(error) = self.release(&job, ending).await {
            tracing::warn!("cannot release the job {} {}: {error}", job.kind, job.key);
            if self.stopping.run_until_cancelled(tokio::time::sleep(DATABASE_RETRY)).await.is_none() {
                return;
            }
        }
        self.signals.notify(job.kind);
    }

    /// Returns once the lease is lost.
    async fn keep_lease(&self, job: &Job) {
        const RENEW: Sql = sql!("UPDATE jobs SET due_at = $4 WHERE kind = $1 AND key = $2 AND lease = $3");
        let renew = || async {
            let tx = self.db.begin().await?;
            let renewed = tx.execute(RENEW, params![job.kind, job.key, job.lease, self.clock.now() + LEASE]).await?;
            tx.commit().await.map(|()| renewed)
        };
        loop {
            tokio::time::sleep(RENEWAL).await;
            match renew().await {
                Ok(0) => return,
                Ok(_) => {}
                Err(error) => tracing::warn!("cannot renew the lease on the job {} {}: {error}", job.kind, job.key),
            }
        }
    }

    async fn release(&self, job: &Job, ending: Ending) -> Result<()> {
        const REMOVE: Sql = sql!("DELETE FROM jobs WHERE kind = $1 AND key = $2 AND lease = $3 AND run_at IS NULL");
        const LEAVE_DUE: Sql = sql!(
            "UPDATE jobs SET holder = NULL, lease = NULL, due_at = coalesce($4, run_at), attempt = $5
             WHERE kind = $1 AND key = $2 AND lease = $3"
        );
        let tx = self.db.begin().await?;
        let (due_at, attempt) = match ending {
            Ending::Again { after, attempt } => (Some(self.clock.now() + after), attempt),
            Ending::Done => {
                tx.execute(REMOVE, params![job.kind, job.key, job.lease]).await?;
                (None, 0)
            }
        };
        tx.execute(LEAVE_DUE, params![job.kind, job.key, job.lease, due_at, attempt]).await?;
        Ok(tx.commit().await?)
    }
}

enum Next {
    Claimed(Job),
    LookAgainAt(Timestamp),
}

#[derive(Clone, Copy)]
enum Ending {
    Done,
    Again { after: Duration, attempt: u32 },
}

/// If the file is lost, the old id's leases only take longer to come free.
fn server_id(file: &Path) -> Result<RequestId> {
    if let Some(id) = std::fs::read_to_string(file).ok().and_then(|text| text.parse().ok()) {
        return Ok(id);
    }
    let id = RequestId::generate();
    std::fs::write(file, id.as_str())?;
    Ok(id)
}
