use std::{collections::HashMap, sync::Arc};

use beeuni_api::ProjectId;
use parking_lot::Mutex;

const MAX_PROJECTS: usize = 1000;

/// For each project, the last value worked out and what it was worked out from. So none can be stale.
pub(crate) struct Latest<Source, T>(Mutex<HashMap<ProjectId, (Source, Arc<T>)>>);

impl<Source, T> Default for Latest<Source, T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<Source: PartialEq, T> Latest<Source, T> {
    pub(crate) fn get(&self, project_id: ProjectId, source: &Source) -> Option<Arc<T>> {
        self.0.lock().get(&project_id).filter(|(own, _)| own == source).map(|(_, value)| value.clone())
    }

    pub(crate) fn keep(&self, project_id: ProjectId, source: Source, value: T) -> Arc<T> {
        let (mut values, value) = (self.0.lock(), Arc::new(value));
        if values.len() >= MAX_PROJECTS {
            values.extract_if(|_, _| true).next();
        }
        values.insert(project_id, (source, value.clone()));
        value
    }
}
