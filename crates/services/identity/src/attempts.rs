//! A limit on guessing.

use std::{collections::HashMap, time::Duration};

use beeuni_api::{Problem, Timestamp};
use parking_lot::Mutex;

const WINDOW: Duration = Duration::from_secs(5 * 60);
const ATTEMPTS_PER_WINDOW: u32 = 10;
const MAX_TRACKED: usize = 20_000;

pub(crate) struct Attempts {
    /// What there can be too many of.
    what: String,
    most: u32,
    window: Duration,
    /// For each guesser, when their window ends, and how many attempts it holds.
    windows: Mutex<HashMap<String, (Timestamp, u32)>>,
}

impl Attempts {
    /// `guessed` is in the plural.
    pub fn at(guessed: &str) -> Self {
        Self::limited(format!("wrong {guessed}"), ATTEMPTS_PER_WINDOW, WINDOW)
    }

    pub fn limited(what: String, most: u32, window: Duration) -> Self {
        Self { what, most, window, windows: Mutex::default() }
    }

    /// Comes before the guess is checked, so that many at once cannot pass the limit.
    pub fn count(&self, guesser: &str, now: Timestamp) -> Result<(), Problem> {
        let mut windows = self.windows.lock();
        if windows.len() >= MAX_TRACKED {
            windows.retain(|_, (window_end, _)| *window_end > now);
        }
        if windows.len() >= MAX_TRACKED {
            return Err(Problem::rate_limited("The server has too many sign-in attempts. Try again in a few minutes."));
        }
        let (window_end, count) = windows.entry(guesser.to_owned()).or_insert((now, 0));
        if *window_end <= now {
            (*window_end, *count) = (now + self.window, 0);
        }
        if *count == self.most {
            let seconds = window_end.since(now).as_secs() + 1;
            return Err(Problem::rate_limited(format!("Too many {}. Try again in {seconds} seconds.", self.what)));
        }
        *count += 1;
        Ok(())
    }

    /// Takes back the last attempt alone, where a guesser could always supply a right answer of their own.
    pub fn refund(&self, guesser: &str) {
        if let Some((_, count)) = self.windows.lock().get_mut(guesser) {
            *count = count.saturating_sub(1);
        }
    }

    pub fn forget(&self, guesser: &str) {
        self.windows.lock().remove(guesser);
    }
}
