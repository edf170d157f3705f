//! What the launcher is told.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::{HOME, Limits, OBJECTS, WORKSPACE};

/// What all of a launcher's sandboxes have in common.
#[derive(Clone, Serialize, Deserialize)]
pub struct Plan {
    /// An empty folder, on which the sandboxes' root is put together. The host sees nothing appear in it.
    pub scratch: PathBuf,
    /// The `beeuni` binary.
    pub program: PathBuf,
    /// Host folders to show, read-only, at their own paths.
    pub mounts: Vec<PathBuf>,
    /// Host files and folders to cover, should they lie under something that is shown.
    pub hidden: Vec<PathBuf>,
    /// The content of `/etc/gitconfig`.
    pub git_config: String,
    pub limits: Limits,
}

/// Checks that a folder can be one of a plan's `mounts`, and gives its real path.
pub fn mountable(folder: &str) -> Result<PathBuf, String> {
    let real = Path::new(folder).canonicalize().ok().filter(|real| real.is_dir());
    let real = real.ok_or("there is no such folder")?;
    let covers_own = [WORKSPACE, HOME, OBJECTS, "/tmp", "/etc"].iter().any(|own| Path::new(own).starts_with(&real));
    if covers_own || real.starts_with("/proc") || real.starts_with("/dev") {
        return Err("sandboxes have a folder of their own there. Name one inside it, or another".into());
    }
    Ok(real)
}

/// What is one sandbox's own.
#[derive(Clone, Serialize, Deserialize)]
pub struct Disk {
    /// Holds a folder for each place that the sandbox can write. The sandbox cannot see or change this one, and it
    /// may be renamed while the sandbox runs.
    pub folder: PathBuf,
    /// Its project's git objects. Without them it is a bare sandbox, for chores, which also lacks the plan's mounts.
    pub objects: Option<PathBuf>,
    pub workspace: Workspace,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Workspace {
    Writable,
    ReadOnly,
}

/// Who sandboxes' processes are on the host.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum HostIds {
    /// Under root: an id that no user has.
    Unused(u32),
    /// The first of the user's subordinate ids.
    Subordinate { uid: u32, gid: u32 },
    /// The user's own.
    Own,
}
