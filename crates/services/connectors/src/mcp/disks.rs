//! The disks of commands' sandboxes. They last, so that what a command has installed is there at its next start.

use std::{collections::HashSet, fs, path::PathBuf};

use beeuni_api::{ConnectorAccountId, ProjectId};
use tokio::sync::watch;

use super::upstream::Target;
use crate::digest::short_digest;

/// `<project id>.<owner>`. The owner is an account, or else the connector with this very command.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct DiskName(String);

impl DiskName {
    pub(super) fn of(target: Target, command: &str) -> Self {
        let owner = match target.account_id() {
            Some(account_id) => account_id.to_string(),
            None => short_digest(&format!("{} {command}", target.connector.slug)),
        };
        Self(format!("{}.{owner}", target.project_id))
    }

    pub(super) fn ids(&self) -> Option<(ProjectId, Option<ConnectorAccountId>)> {
        let (project_id, owner) = self.0.split_once('.')?;
        Some((project_id.parse().ok()?, owner.parse().ok()))
    }
}

pub(super) struct Disks {
    folder: PathBuf,
    claimed: watch::Sender<HashSet<DiskName>>,
}

/// The sole use of a disk.
pub(super) struct Claim {
    pub(super) folder: PathBuf,
    name: DiskName,
    claimed: watch::Sender<HashSet<DiskName>>,
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.claimed.send_if_modified(|claimed| claimed.remove(&self.name));
    }
}

impl Disks {
    pub(super) fn new(folder: PathBuf) -> Self {
        Self { folder, claimed: watch::Sender::default() }
    }

    pub(super) fn names(&self) -> Vec<DiskName> {
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        entries.filter_map(|entry| entry.file_name().into_string().ok()).map(DiskName).collect()
    }

    pub(super) fn try_claim(&self, name: &DiskName) -> Option<Claim> {
        let claim = || Claim { folder: self.folder.join(&name.0), name: name.clone(), claimed: self.claimed.clone() };
        self.claimed.send_if_modified(|claimed| claimed.insert(name.clone())).then(claim)
    }

    /// Waits until the sandbox that is on it has stopped.
    pub(super) async fn claim(&self, name: DiskName) -> Claim {
        let mut claimed = self.claimed.subscribe();
        loop {
            if let Some(claim) = self.try_claim(&name) {
                return claim;
            }
            let _ = claimed.changed().await;
        }
    }
}
