use std::{collections::HashMap, sync::Arc};

use beeuni_api::ProjectId;
use tokio::sync::{Mutex, OwnedMutexGuard};

/// A lock for each project, so that work on one never waits for another's.
#[derive(Default)]
pub(crate) struct Locks(parking_lot::Mutex<HashMap<ProjectId, Arc<Mutex<()>>>>);

impl Locks {
    pub(crate) fn of(&self, project_id: ProjectId) -> impl Future<Output = OwnedMutexGuard<()>> + use<> {
        let mut locks = self.0.lock();
        locks.retain(|_, lock| Arc::strong_count(lock) > 1);
        locks.entry(project_id).or_default().clone().lock_owned()
    }
}
