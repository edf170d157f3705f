use std::io;

use serde::{Deserialize, Serialize};

/// All but `Lost` are whole sentences, for whoever made the call.
#[derive(Clone, Debug, Serialize, Deserialize, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    NotFound(String),
    #[error("{0}")]
    Invalid(String),
    /// A file is not as the caller expected, and was left alone.
    #[error("{0}")]
    Changed(String),
    /// The sandbox is out of processes or disk.
    #[error("{0}")]
    Limit(String),
    /// The machine cannot make a sandbox. It ends with the fix.
    #[error("{0}")]
    Unavailable(String),
    /// The guest has ended, or makes no sense.
    #[error("The sandbox stopped before it answered ({0}). Call again to start it.")]
    Lost(String),
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::Lost(error.to_string())
    }
}
