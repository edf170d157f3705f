//! The model that search ranks by meaning with. Nothing is fetched, read or started before it is first needed.

mod hub;
mod source;

use std::{
    sync::{Arc, OnceLock},
    thread,
    time::Duration,
};

use beeuni_api::Timestamp;
use beeuni_search::{Document, Model, Vector};
use parking_lot::Mutex;
pub use source::ModelSource;
use tokio::sync::{Semaphore, oneshot};

use crate::{Clock, Error, Result};

const RETRY_AFTER: Duration = Duration::from_secs(600);

pub struct Embedder {
    source: ModelSource,
    clock: Clock,
    model: OnceLock<Arc<Model>>,
    /// Held while the model is fetched and read, so that this is done once for all who wait.
    loading: tokio::sync::Mutex<()>,
    failed_at: Mutex<Option<Timestamp>>,
    /// Permits go in order of asking, so a large connector does not hold up a small one.
    workers: Semaphore,
}

impl Embedder {
    pub(crate) fn new(source: ModelSource, clock: Clock) -> Self {
        let workers = Semaphore::new(Self::workers());
        Self {
            source,
            clock,
            model: OnceLock::new(),
            loading: Default::default(),
            failed_at: Mutex::new(None),
            workers,
        }
    }

    /// How many batches are embedded at once. Half of the cores are always left to requests.
    pub fn workers() -> usize {
        thread::available_parallelism().map_or(1, |cores| cores.get().div_ceil(2))
    }

    /// False where it is switched off, and for a while after a failure.
    pub fn is_worth_trying(&self) -> bool {
        let has_just_failed = self.failed_at.lock().is_some_and(|time| self.clock.now() < time + RETRY_AFTER);
        !matches!(self.source, ModelSource::Off) && !has_just_failed
    }

    /// Whether [`Self::model`] needs no download.
    pub fn is_at_hand(&self) -> bool {
        self.model.get().is_some() || self.source.folder().is_some()
    }

    /// Fetches and reads the model at the first call. A failure is logged here, and leaves search to words.
    pub async fn model(&self) -> Option<Arc<Model>> {
        let _turn = self.loading.lock().await;
        if self.model.get().is_none() && self.is_worth_trying() {
            match self.source.load().await {
                Ok(model) => _ = self.model.set(model.into()),
                Err(cause) => {
                    tracing::warn!("Search goes on by words alone. {cause}");
                    *self.failed_at.lock() = Some(self.clock.now());
                }
            }
        }
        self.model.get().cloned()
    }

    /// A query's vector, if the model has been read. It blocks for some milliseconds.
    pub fn meaning(&self, query: &str) -> Option<Vector> {
        self.model.get()?.embed_query(query).inspect_err(|cause| tracing::warn!("cannot embed a query: {cause}")).ok()
    }

    /// Works on a thread that gives way to all others.
    pub async fn embed(&self, model: Arc<Model>, documents: Vec<Document>) -> Result<Vec<Vector>> {
        let _permit = self.workers.acquire().await;
        let (answer, answered) = oneshot::channel();
        // A thread cannot take back its priority, so this is none of the runtime's.
        thread::Builder::new().name("embedder".into()).spawn(move || {
            #[cfg(target_os = "linux")]
            let _ = rustix::process::nice(5);
            let _ = answer.send(model.embed_documents(&documents));
        })?;
        answered.await.map_err(Error::internal)?.map_err(Error::internal)
    }
}
