//! What ties a folder to a project. The folder holds only a random key, and the user's own settings say what it stands
//! for. So a folder can be moved, but one from someone else names neither a server nor a project.

use std::collections::BTreeMap;

use beeuni_api::{ProjectId, projects::Project};
use beeuni_manifest::Files;
use rand::distr::{Alphanumeric, SampleString};
use serde::{Deserialize, Serialize};

use super::Folder;
use crate::{
    failure::Result,
    machine::Machine,
    saved::{Choices, Host, Saved},
};

pub(super) const FILE: &str = ".beeuni/local/link.json";
const MAX_BYTES: u64 = 1 << 20;

#[derive(Serialize, Deserialize)]
pub struct Link {
    key: String,
    pub shipped: BTreeMap<ProjectId, Shipped>,
}

/// The last `ship` from a folder to one project.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Shipped {
    /// The commit that holds the folder as it was.
    pub snapshot: String,
    /// The commit of the folder's own repository that it was made on.
    pub start: Option<String>,
    /// The branch that the folder was on.
    pub branch: Option<String>,
    /// The newest commit in it that came from the project, and not from this folder.
    pub pulled: Option<String>,
    /// The change request, if it did not go to the default branch.
    pub change: Option<u32>,
}

impl Link {
    /// A new one, unless this user has linked the folder before.
    pub fn of(folder: &Folder, saved: &Saved) -> Self {
        let text = folder.size(FILE).filter(|size| *size <= MAX_BYTES).and_then(|_| folder.read(FILE));
        let found = text.and_then(|text| serde_json::from_slice::<Self>(&text).ok());
        let new = || Self { key: Alphanumeric.sample_string(&mut rand::rng(), 24), shipped: BTreeMap::new() };
        found.filter(|link| saved.links.contains_key(&link.key)).unwrap_or_else(new)
    }

    pub fn on(&self, host: &Host, saved: &Saved) -> Option<Choices> {
        saved.links.get(&self.key)?.get(host).copied()
    }

    pub fn point_at(&self, project: &Project, folder: &Folder, machine: &Machine) -> Result {
        self.save(folder)?;
        let choices = Choices { account_id: Some(project.account_id), project_id: Some(project.project_id) };
        let point = |saved: &mut Saved| {
            saved.links.entry(self.key.clone()).or_default().insert(machine.host.clone(), choices);
        };
        machine.home.update(point)
    }

    pub fn save(&self, folder: &Folder) -> Result {
        folder.write(".beeuni/local/.gitignore", "*\n")?;
        folder.write(FILE, &format!("{:#}\n", serde_json::json!(self)))
    }
}
