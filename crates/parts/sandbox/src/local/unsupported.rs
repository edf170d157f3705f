//! Only Linux has local sandboxes.

#[path = "plan.rs"]
mod plan;

pub use plan::{Disk, HostIds, Plan, Workspace, mountable};

use crate::{Error, Guest};

pub fn become_zygote_if_asked() {}

pub enum Launcher {}

impl Launcher {
    pub async fn start(_: Plan) -> Result<Self, Error> {
        Err(Error::Unavailable("Sandboxes need Linux. Run the server in a Linux VM, or in WSL.".into()))
    }

    pub fn host_ids(&self) -> HostIds {
        match *self {}
    }

    pub async fn launch(&self, _: &Disk) -> Result<Guest, Error> {
        match *self {}
    }

    pub async fn copy(&self, _: &std::path::Path, _: &std::path::Path) -> Result<(), Error> {
        match *self {}
    }

    pub async fn erase(&self, _: &std::path::Path) -> Result<(), Error> {
        match *self {}
    }
}
