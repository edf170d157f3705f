//! Carries a file or a folder between two machines, as a tar stream with one name at its top.

mod pack;
#[cfg(test)]
#[cfg(unix)]
mod tests;
mod unpack;

use std::{io, path::PathBuf};

pub use pack::Source;
pub use unpack::{Copied, Target};

#[derive(Debug, thiserror::Error)]
#[error("{path}: {cause}")]
pub struct Error {
    pub path: PathBuf,
    pub cause: io::Error,
}

fn at(path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Error {
    |cause| Error { path: path.into(), cause }
}
