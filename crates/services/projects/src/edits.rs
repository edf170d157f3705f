//! Edits through the API. Each is a commit by the caller, which moves the default branch as a push does, or else
//! becomes a change request.

use std::sync::Arc;

use beeuni_api::{Problem, can, changes::Edited};
use beeuni_core::{Allowed, Error, Result, audit::Writer};
use beeuni_manifest::{Config, Connector, Declaration, Files, rewrite};

use crate::{
    ProjectState, Projects,
    main_branch::{Move, until_not_overtaken},
    repository::{Author, Commit, FileChange, Incoming, Tree},
};

/// An edit in the making.
pub struct Edit<'a> {
    /// What is changed here is written back to `beeuni.yaml`.
    pub config: Config,
    /// As they stand on the default branch.
    pub files: &'a dyn Files,
    /// Makes it a change request even where the caller could land it.
    pub propose: bool,
    changes: Vec<(String, Option<Vec<u8>>)>,
}

impl Edit<'_> {
    pub fn write(&mut self, path: &str, content: impl Into<Vec<u8>>) {
        self.changes.push((path.into(), Some(content.into())));
    }

    pub fn remove(&mut self, path: &str) {
        self.changes.push((path.into(), None));
    }
}

struct Planned {
    message: String,
    files: Vec<FileChange>,
    propose: bool,
}

type Change = Arc<dyn Fn(&mut Edit<'_>) -> Result<String, Problem> + Send + Sync>;

fn plan(tree: &Tree<'_>, before: &Config, change: &Change) -> Result<Planned> {
    tree.as_files(|files| {
        let mut edit = Edit { config: before.clone(), files, propose: false, changes: Vec::new() };
        let message = change(&mut edit)?;
        if edit.config != *before {
            let rewritten = rewrite(files, &edit.config).map_err(|fault| Problem::conflict(fault.to_string()))?;
            rewritten.into_iter().for_each(|(path, text)| edit.write(&path, text));
        }
        let changes =
            edit.changes.into_iter().filter(|(path, content)| content.is_none() || *content != files.read(path));
        let changes = changes.map(|(path, content)| match content {
            Some(content) => tree.writing(&path, content),
            None => tree.removal(&path),
        });
        Ok(Planned { message, files: changes.collect::<Result<_>>()?, propose: edit.propose })
    })?
}

impl Projects {
    /// Checks a connector that is not declared yet, against the files of the default branch.
    pub async fn draft_connector(
        &self,
        project: &ProjectState,
        slug: String,
        declared: Declaration,
    ) -> Result<Connector> {
        let repository = self.repositories.of(project.project_id);
        let check = move |files: &dyn Files| Connector::new(&slug, declared, files);
        let checking = repository.at_commit(&project.main_commit, |tree| tree.as_files(check));
        Ok(checking.await?.map_err(Problem::invalid_input)?)
    }

    /// Commits what `change` does, under the message that it returns. It may be run again, on a newer commit. If it
    /// changes nothing, nothing is committed.
    pub async fn edit(
        &self,
        proof: &Allowed<can::ProposeChanges>,
        writer: &Writer,
        change: impl Fn(&mut Edit<'_>) -> Result<String, Problem> + Send + Sync + 'static,
    ) -> Result<Edited> {
        let change: Change = Arc::new(change);
        let _turn = self.landing.of(proof.project_id).await;
        until_not_overtaken(|| self.try_edit(proof, writer, change.clone())).await
    }

    async fn try_edit(&self, proof: &Allowed<can::ProposeChanges>, writer: &Writer, change: Change) -> Result<Edited> {
        let (caller, project_id) = (proof.caller(), proof.project_id);
        let ProjectState { main_commit: parent, default_branch: main, config, .. } = self.state(project_id).await?;
        let repository = self.repositories.of(project_id);
        let planning = repository.at_commit(&parent, move |tree| plan(tree, &config, &change));
        let Planned { message, files, propose } = planning.await?;
        if files.is_empty() {
            return Ok(Edited::default());
        }

        let objects = Incoming::new(self.repositories.draft()?, repository)?;
        let (author, signed) = (Author { email: &caller.email, time: self.core.clock.now() }, signed(&message, writer));
        let commit = objects.commit(Commit { parent: Some(&parent), author, message: &signed, files: &files }).await?;
        let reason = match self.core.check::<can::MoveMain>(caller, project_id.as_str()).await {
            Err(Error::Problem(refusal)) if refusal.status == 403 => match caller.session_id {
                Some(_) => format!("A session cannot change {main}."),
                None => format!("Only a manager changes {main}."),
            },
            Err(error) => return Err(error),
            Ok(_) if propose => "It needs a review.".into(),
            Ok(mover) => {
                match self.move_main(&mover, writer, Move { from: &parent, to: &commit, objects: &objects }).await {
                    Err(Error::Problem(refusal)) if refusal.code == "needs_a_person" => {
                        "Only a person changes the policy, or a connector that it names.".into()
                    }
                    moved => {
                        moved?;
                        self.tidy_later(project_id).await;
                        return Ok(Edited { commit: Some(commit), change_request: None });
                    }
                }
            }
        };
        objects.config_at(&commit).await?;
        let proposal = self.propose(proof, writer, &objects, &commit, &message, &reason).await?;
        Ok(Edited { commit: None, change_request: Some(proposal) })
    }
}

/// A commit's message, which says so if no person made it themselves.
pub(crate) fn signed(message: &str, writer: &Writer) -> String {
    let through = writer.via().map(|via| format!("\nMade through {via}.\n"));
    format!("{}\n{}", message.trim(), through.unwrap_or_default())
}
