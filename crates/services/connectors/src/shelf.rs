//! The connectors that are in memory. One that has been put aside is read again from its stored description.

use std::{collections::HashMap, sync::Arc, time::Instant};

use beeuni_api::ProjectId;
use parking_lot::Mutex;

use crate::synced::Synced;

const MAX_CONNECTORS: usize = 2000;
const MAX_ACTIONS: usize = 200_000;

#[derive(Default)]
pub(crate) struct Shelf(Mutex<HashMap<(ProjectId, String), Slot>>);

struct Slot {
    synced: Option<Arc<Synced>>,
    used_at: Instant,
    turn: Arc<tokio::sync::Mutex<()>>,
}

impl Slot {
    fn is_busy(&self) -> bool {
        Arc::strong_count(&self.turn) > 1
    }

    fn actions(&self) -> usize {
        self.synced.as_ref().map_or(0, |synced| synced.description.actions.len())
    }
}

/// Held while a connector is synced or read, so that this is done once for all who wait.
pub(crate) type Turn = tokio::sync::OwnedMutexGuard<()>;

impl Shelf {
    fn with_slot<T>(&self, project_id: ProjectId, slug: &str, work: impl FnOnce(&mut Slot) -> T) -> T {
        let (mut slots, used_at) = (self.0.lock(), Instant::now());
        let empty = || Slot { synced: None, used_at, turn: Arc::default() };
        let slot = slots.entry((project_id, slug.to_owned())).or_insert_with(empty);
        slot.used_at = used_at;
        work(slot)
    }

    /// It may be out of date.
    pub(crate) fn get(&self, project_id: ProjectId, slug: &str) -> Option<Arc<Synced>> {
        self.with_slot(project_id, slug, |slot| slot.synced.clone())
    }

    pub(crate) async fn turn(&self, project_id: ProjectId, slug: &str) -> Turn {
        let turn = self.with_slot(project_id, slug, |slot| slot.turn.clone());
        self.make_room();
        turn.lock_owned().await
    }

    pub(crate) fn put(&self, _: &Turn, synced: Synced) -> Arc<Synced> {
        let synced = Arc::new(synced);
        self.with_slot(synced.project_id, synced.slug(), |slot| slot.synced.replace(synced.clone()));
        synced
    }

    /// Forgets those of a project's connectors that it no longer has.
    pub(crate) fn keep_only(&self, project_id: ProjectId, is_declared: impl Fn(&str) -> bool) {
        self.0.lock().retain(|(project, slug), slot| *project != project_id || is_declared(slug) || slot.is_busy());
    }

    fn make_room(&self) {
        let mut slots = self.0.lock();
        while slots.len() > MAX_CONNECTORS || slots.values().map(Slot::actions).sum::<usize>() > MAX_ACTIONS {
            let idle = slots.iter().filter(|(_, slot)| !slot.is_busy());
            let Some(oldest) = idle.min_by_key(|(_, slot)| slot.used_at).map(|(key, _)| key.clone()) else { return };
            slots.remove(&oldest);
        }
    }
}
