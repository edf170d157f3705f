//! Edits of the manifest through the API. Each is a commit by the caller, which moves the default branch as a push does.

use beeuni_api::{Problem, can};
use beeuni_core::{Allowed, Error, Result, audit::Writer};
use beeuni_manifest::{Config, Connector, Declaration, rewrite};

use crate::{
    ProjectState, Projects,
    main_branch::Move,
    repository::{Commit, Incoming},
};

/// Only a push can overtake an edit.
const MAX_TRIES: usize = 10;

impl Projects {
    /// Checks a connector that is not declared yet, against the files of the default branch.
    pub async fn draft_connector(
        &self,
        project: &ProjectState,
        slug: String,
        declared: Declaration,
    ) -> Result<Connector> {
        let repository = self.repositories.of(project.project_id);
        let check = move |files: &dyn beeuni_manifest::Files| Connector::new(&slug, declared, files);
        let checking = repository.at_commit(&project.main_commit, |tree| tree.as_files(check));
        Ok(checking.await?.map_err(Problem::invalid_input)?)
    }

    /// Commits what `change` does to the connectors and the policy, under the subject that it returns. It may be run
    /// again, on a newer commit. If it changes nothing, nothing is committed.
    pub async fn edit_manifest(
        &self,
        proof: &Allowed<can::MoveMain>,
        writer: &Writer,
        change: impl Fn(&mut Config) -> Result<String, Problem>,
    ) -> Result<()> {
        let _editing = self.editing.lock().await;
        let mut tries = 1;
        loop {
            let project = self.state(proof.project_id).await?;
            let mut wanted = Config::clone(&project.config);
            let subject = change(&mut wanted)?;
            if wanted == *project.config {
                return Ok(());
            }
            match self.commit_manifest(proof, writer, &project.main_commit, wanted, &subject).await {
                Err(Error::Problem(problem)) if problem.code == "main_moved" && tries < MAX_TRIES => tries += 1,
                outcome => return outcome,
            }
        }
    }

    async fn commit_manifest(
        &self,
        proof: &Allowed<can::MoveMain>,
        writer: &Writer,
        parent: &str,
        wanted: Config,
        subject: &str,
    ) -> Result<()> {
        let repository = self.repositories.of(proof.project_id);
        let rewriting = repository.at_commit(parent, move |tree| {
            let rewritten = tree.as_files(|files| rewrite(files, &wanted))?;
            let rewritten = rewritten.map_err(|fault| Problem::conflict(fault.to_string()))?;
            rewritten.into_iter().map(|(path, text)| Ok((tree.behind_links(path)?, text))).collect()
        });
        let rewritten: Vec<(String, String)> = rewriting.await?;
        let files: Vec<_> = rewritten.iter().map(|(path, text)| (&**path, &**text)).collect();

        let (caller, objects) = (proof.caller(), Incoming::new(self.repositories.draft()?, repository)?);
        let message = match caller.app_name() {
            _ if writer.is_by_person() => format!("{subject}\n"),
            app => format!("{subject}\n\nMade through {}.\n", app.unwrap_or("MCP")),
        };
        let (email, time, files) = (&caller.email, self.core.clock.now(), &files);
        let commit = objects.commit(Commit { parent: Some(parent), email, time, message: &message, files }).await?;
        self.move_main(proof, writer, Move { from: parent, to: &commit, objects: &objects }).await?;
        self.tidy_later(proof.project_id).await;
        Ok(())
    }
}
