//! Sandboxes on this machine, made of Linux's namespaces.
//!
//! The server starts a *zygote*: its own binary again, with no environment, descriptor or memory of the server's.
//! The zygote forks each guest, which confines itself. The zygote is process 1 of a namespace that holds them all, and
//! exits when the server's socket closes, so no sandbox outlives the server.

mod confine;
mod diagnose;
mod ids;
mod launcher;
mod plan;
mod root;
mod seccomp;
mod socket;
mod zygote;

use std::{fmt::Display, io};

pub use launcher::Launcher;
pub use plan::{Disk, HostIds, Plan, Workspace, mountable};
pub use zygote::become_zygote_if_asked;

use crate::{HOME, WORKSPACE};

/// The folders of a disk, and where the sandbox sees them.
const WRITABLE: [(&str, &str); 3] = [("workspace", WORKSPACE), ("home", HOME), ("tmp", "/tmp")];

/// Names the step that failed, which an error number alone does not.
trait Step<T> {
    fn step(self, doing: impl Display) -> io::Result<T>;
}

impl<T, E: Display> Step<T> for Result<T, E> {
    fn step(self, doing: impl Display) -> io::Result<T> {
        self.map_err(|error| io::Error::other(format!("cannot {doing}: {error}")))
    }
}
