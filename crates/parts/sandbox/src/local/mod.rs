//! Sandboxes on this machine, made of Linux's namespaces.
//!
//! The server starts a *zygote*: its own binary again, with no environment, descriptor or memory of the server's.
//! The zygote forks each guest, which confines itself. The zygote is process 1 of a namespace that holds them all, and
//! exits when the server's socket closes, so no sandbox outlives the server.

mod confine;
mod copy;
mod diagnose;
mod ids;
mod launcher;
mod plan;
mod root;
mod seccomp;
mod socket;
mod zygote;

use std::{fmt::Display, io, path::PathBuf};

pub use launcher::Launcher;
pub use plan::{Disk, HostIds, Plan, Workspace, mountable};
use serde::{Deserialize, Serialize};
pub use zygote::become_zygote_if_asked;

use crate::{HOME, OBJECTS, WORKSPACE};

/// The folders of a disk, and where the sandbox sees them.
const WRITABLE: [(&str, &str); 3] = [("workspace", WORKSPACE), ("home", HOME), ("tmp", "/tmp")];

/// Where a sandbox that copies a disk sees the original. It is bare, so the place is free.
const ORIGINAL: &str = OBJECTS;

/// What the zygote is asked to fork.
#[derive(Serialize, Deserialize)]
struct Order {
    disk: Disk,
    /// With it, the fork fills its disk from this one and exits, and never becomes a guest.
    original: Option<PathBuf>,
}

/// Names the step that failed, which an error number alone does not.
trait Step<T> {
    fn step(self, doing: impl Display) -> io::Result<T>;
}

impl<T, E: Display> Step<T> for Result<T, E> {
    fn step(self, doing: impl Display) -> io::Result<T> {
        self.map_err(|error| io::Error::other(format!("cannot {doing}: {error}")))
    }
}
