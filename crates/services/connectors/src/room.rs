//! Bounds the memory of all the replies that are arriving at once. Past it, services are simply read more slowly.

use tokio::sync::{Semaphore, SemaphorePermit};

/// A reply of up to this size never waits, whatever other services do.
pub(crate) const FREE_BYTES: usize = 256 << 10;

static BYTES: Semaphore = Semaphore::const_new(128 << 20);
/// Each lets one reply go on to its end. Otherwise those that fill the room would all wait for each other.
static PASSES: Semaphore = Semaphore::const_new(2);

/// What one reply holds, until this is dropped.
#[derive(Default)]
pub(crate) struct Room {
    bytes: Option<SemaphorePermit<'static>>,
    pass: Option<SemaphorePermit<'static>>,
}

impl Room {
    pub(crate) async fn grow_to(&mut self, bytes: usize) {
        let held = FREE_BYTES + self.bytes.as_ref().map_or(0, SemaphorePermit::num_permits);
        if bytes <= held || self.pass.is_some() {
            return;
        }
        tokio::select! {
            biased;
            Ok(more) = BYTES.acquire_many((bytes - held) as u32) => match &mut self.bytes {
                Some(permit) => permit.merge(more),
                none => *none = Some(more),
            },
            pass = PASSES.acquire() => self.pass = pass.ok(),
        }
    }
}
