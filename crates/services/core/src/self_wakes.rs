//! Saves a system call on each request that has a body.
//!
//! hyper hands a body to its handler by waking the task that they share. Tokio takes a task that wakes itself to be
//! yielding, and rouses another thread to take it over. Polling again at once costs far less.

use std::{
    future::poll_fn,
    pin::pin,
    sync::{
        Arc,
        atomic::{AtomicU8, Ordering::AcqRel},
    },
    task::{Context, Poll, Wake, Waker},
};

use futures_util::task::AtomicWaker;

/// Past this, the future really is yielding.
const MAX_POLLS_IN_A_ROW: usize = 4;

const IDLE: u8 = 0;
const POLLING: u8 = 1;
const WOKEN: u8 = 2;

#[derive(Default)]
struct Relay {
    state: AtomicU8,
    task: AtomicWaker,
}

impl Wake for Relay {
    fn wake(self: Arc<Self>) {
        if self.state.swap(WOKEN, AcqRel) == IDLE {
            self.task.wake();
        }
    }
}

pub(crate) async fn absorb<T>(future: impl Future<Output = T>) -> T {
    let (mut future, relay) = (pin!(future), Arc::new(Relay::default()));
    let waker = Waker::from(relay.clone());
    poll_fn(|task| {
        relay.task.register(task.waker());
        for _ in 0..MAX_POLLS_IN_A_ROW {
            relay.state.swap(POLLING, AcqRel);
            let polled = future.as_mut().poll(&mut Context::from_waker(&waker));
            if polled.is_ready() || relay.state.swap(IDLE, AcqRel) == POLLING {
                return polled;
            }
        }
        task.waker().wake_by_ref();
        Poll::Pending
    })
    .await
}
