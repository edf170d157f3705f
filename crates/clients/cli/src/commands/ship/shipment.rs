//! Brings a folder's snapshot into its project, beside whatever has landed there meanwhile.

use std::path::Path;

use beeuni_api::{
    Permission,
    changes::{Change, ChangeStatus, GetChange, OpenChange},
    projects::{GetProject, Project},
};

use super::{Report, Ship, joined};
use crate::{
    context::Cli,
    failure::{Failure, Result},
    folder::{Contents, Remote, Shipped, Store},
};

/// Only another change of the default branch can overtake a ship.
const MAX_TRIES: usize = 10;

pub(super) fn title(message: &Option<String>) -> Option<String> {
    Some(message.as_deref()?.trim().lines().next()?.chars().take(200).collect())
}

pub(super) struct Shipment<'a> {
    pub cli: &'a Cli,
    pub store: &'a Store,
    pub project: Project,
    pub remote: Remote,
    pub arguments: Ship,
}

impl Shipment<'_> {
    /// Also returns what the next ship starts from, unless nothing was sent.
    pub(super) async fn send(
        &self,
        contents: &Contents<'_>,
        mut last: Option<Shipped>,
    ) -> Result<(Option<Shipped>, Report)> {
        let (project_id, main) = (self.project.project_id, self.fetch(&self.project.default_branch, "main")?);
        // One that the project no longer has, as after a force-push, must not come back through this folder.
        if let Some(Shipped { snapshot, change, .. }) = &last
            && !self.store.holds(&main, snapshot)?
            && (change.is_none() || self.store.fetch(&self.remote, snapshot, "proposed").is_err())
        {
            last = None;
        }
        let last_change = last.as_ref().and_then(|last| last.change);
        let message = self.arguments.message.as_deref().filter(|message| !message.trim().is_empty());
        let snapshot = contents.commit(&main, last, message.unwrap_or("Ship the local folder"))?;

        let mut shipped = Some(snapshot.shipped.clone());
        let (files_changed, change_request) = if self.project.permissions.contains(&Permission::MoveMain) {
            (self.land(main, &snapshot.shipped.snapshot)?, None)
        } else {
            let (files_changed, change) = self.propose(&main, &snapshot.shipped.snapshot, last_change).await?;
            shipped = change.as_ref().map(|change| Shipped { change: Some(change.number), ..snapshot.shipped });
            (files_changed, change)
        };
        let (project, left_out) = (self.cli.call(GetProject { project_id }).await?, contents.left_out.clone());
        let history_held_back = snapshot.held_back;
        Ok((shipped, Report { project, is_new: false, files_changed, left_out, history_held_back, change_request }))
    }

    fn fetch(&self, branch: &str, name: &str) -> Result<String> {
        self.store.fetch(&self.remote, &format!("refs/heads/{branch}"), name)
    }

    /// Returns how many files changed.
    fn land(&self, mut main: String, snapshot: &str) -> Result<usize> {
        let (branch, mut tries) = (&self.project.default_branch, 1);
        loop {
            let merged = self.merge(branch, &main, snapshot)?;
            let refusal = if merged == main { None } else { self.store.push(&self.remote, &merged, branch)? };
            let Some(refusal) = refusal else { return self.store.count_changes(&main, &merged) };
            let now = self.fetch(branch, "main")?;
            if now == main || tries == MAX_TRIES {
                return Err(refused(&refusal));
            }
            (main, tries) = (now, tries + 1);
        }
    }

    /// Adds to the folder's last change request while that is open.
    async fn propose(&self, main: &str, snapshot: &str, last: Option<u32>) -> Result<(usize, Option<Change>)> {
        let project_id = self.project.project_id;
        let mut merged = self.merge(&self.project.default_branch, main, snapshot)?;
        let mut branch = format!("ship/{}", &merged[..12]);
        let last = match last {
            Some(number) => Some(self.cli.call(GetChange { project_id, number, peek: Some(true) }).await?.change),
            None => None,
        };
        match last.filter(|change| change.status == ChangeStatus::Open) {
            Some(open) => {
                branch = open.branch;
                let tip = self.fetch(&branch, "proposed")?;
                merged = if self.store.holds(&tip, snapshot)? { tip } else { self.merge(&branch, &tip, &merged)? };
            }
            None if self.store.count_changes(main, &merged)? == 0 => return Ok((0, None)),
            None => {}
        }
        if let Some(refusal) = self.store.push(&self.remote, &merged, &branch)? {
            return Err(refused(&refusal));
        }
        let open =
            OpenChange { project_id, branch: Some(branch), title: title(&self.arguments.message), description: None };
        Ok((self.store.count_changes(main, &merged)?, Some(self.cli.call(open).await?.change)))
    }

    fn merge(&self, branch: &str, theirs: &str, mine: &str) -> Result<String> {
        let kept =
            self.arguments.keep_mine.iter().map(|kept| Path::new(kept).strip_prefix(".").unwrap_or(kept.as_ref()));
        let mine_wins = |path: &str| kept.clone().any(|kept| Path::new(path).starts_with(kept));
        self.store.merge(theirs, mine, mine_wins)?.map_err(|paths| {
            Failure::Failed(format!(
                "Nothing was sent. These files were changed both here and on {branch}:\n  {}\n\
                 In a clone, commit and `git pull`. Otherwise read each with `beeuni files cat <path> --ref {branch}`, \
                 work its changes into yours, and ship with `--keep-mine <path>`.",
                joined(&paths, "\n  ")
            ))
        })
    }
}

fn refused(reason: &str) -> Failure {
    Failure::Failed(format!("The project refused the folder, and nothing changed. {reason}"))
}
