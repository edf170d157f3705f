use std::{path::Path, sync::Arc, time::Duration};

use beeuni_api::Timestamp;

/// The time that rules and records use.
#[derive(Clone, Default)]
pub struct Clock {
    offset_file: Option<Arc<Path>>,
}

impl Clock {
    /// Runs ahead of the machine by as many seconds as the file says, so that a test can reach next month.
    pub fn ahead_by_file(file: &Path) -> Self {
        Self { offset_file: Some(file.into()) }
    }

    pub fn now(&self) -> Timestamp {
        let offset = self.offset_file.as_ref().and_then(|file| std::fs::read_to_string(file).ok()?.parse().ok());
        Timestamp::now() + Duration::from_secs(offset.unwrap_or(0))
    }

    pub async fn sleep_until(&self, time: Timestamp) {
        // Nothing announces a change to the file.
        let longest_nap = if self.offset_file.is_some() { Duration::from_millis(100) } else { Duration::MAX };
        while self.now() < time {
            tokio::time::sleep(time.since(self.now()).min(longest_nap)).await;
        }
    }
}
