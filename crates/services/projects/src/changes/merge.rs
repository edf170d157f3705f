//! Merging a change request, and what that would come to.

use std::sync::Arc;

use beeuni_api::{
    Problem, can,
    changes::{Change, MergeChange, MergePreview},
    excerpt,
};
use beeuni_core::{Allowed, Call, Caller, Error, Result, Routes, audit::Writer};

use super::{
    Landed, Row,
    follow::branch_moved,
    open::{EDIT_PREFIX, unrelated},
    text,
};
use crate::{
    ProjectState, Projects,
    edits::signed,
    main_branch::{Move, until_not_overtaken},
    repository::{Author, Incoming, Merge},
    require_policy_intact,
};

const MAX_CONFLICTS_LISTED: usize = 1000;
const MAX_CONFLICTS_NAMED: usize = 30;

pub(super) fn mount(routes: &mut Routes, projects: &Arc<Projects>) {
    routes.of(projects).add(merge_change);
}

/// The outcome of merging two commits, for any caller.
#[derive(Default)]
pub(crate) struct Trial {
    conflicts: Vec<String>,
    fault: Option<String>,
    needs_a_person: bool,
}

struct Merged {
    objects: Incoming,
    base: String,
    /// Or the paths that conflict.
    commit: Result<String, Vec<String>>,
}

fn conflicting(Row { number, target_branch: main, .. }: &Row, paths: &[String]) -> Problem {
    let quoted =
        |path: &String| if path.chars().all(|c| c.is_ascii_graphic()) { path.clone() } else { format!("{path:?}") };
    let mut named: Vec<_> = paths.iter().take(MAX_CONFLICTS_NAMED).map(quoted).collect();
    named.extend((paths.len() > named.len()).then(|| format!("and {} more", paths.len() - named.len())));
    let place = if named.is_empty() { "over a renamed folder".into() } else { format!("in {}", named.join(", ")) };
    Problem::conflict(format!(
        "Nothing was merged: #{number} conflicts with {main} {place}. Merge {main} into its branch and push that, or \
         have its agent do so with `beeuni cr request-changes {number}`."
    ))
    .with_code("merge_conflict")
}

impl Projects {
    async fn merged(&self, project: &ProjectState, row: &Row, email: &str, message: &str) -> Result<Merged> {
        let (ours, theirs, main) = (&*project.main_commit, &*row.head_commit, &project.default_branch);
        let repository = self.repositories.of(project.project_id);
        let base = repository.merge_base(ours, theirs).await?.ok_or_else(|| unrelated(main))?;
        if base == theirs {
            let detail = format!("{main} already holds all of {}. Close this change request.", excerpt(&row.branch));
            return Err(Problem::conflict(detail).with_code("nothing_to_merge").into());
        }
        let objects = Incoming::new(self.repositories.draft()?, repository)?;
        let author = Author { email, time: self.core.clock.now() };
        Ok(Merged { commit: objects.merge(Merge { ours, theirs, author, message }).await?, objects, base })
    }

    async fn try_out(&self, project: &ProjectState, row: &Row) -> Result<Trial> {
        let Merged { objects, commit, .. } = self.merged(project, row, &row.author, "Preview\n").await?;
        match commit {
            Ok(commit) => {
                let after = objects.config_at(&commit).await?;
                Ok(Trial {
                    needs_a_person: require_policy_intact(&project.config, &after).is_err(),
                    ..Trial::default()
                })
            }
            Err(paths) if paths.is_empty() => Err(conflicting(row, &paths).into()),
            Err(paths) => {
                Ok(Trial { conflicts: paths.into_iter().take(MAX_CONFLICTS_LISTED).collect(), ..Trial::default() })
            }
        }
    }

    pub(super) async fn preview(&self, caller: &Arc<Caller>, writer: &Writer, row: &Row) -> Result<MergePreview> {
        let project = self.state(row.project_id).await?;
        let commits = [project.main_commit.clone(), row.head_commit.clone()];
        let trial = match self.trials.get(row.project_id, &commits) {
            Some(trial) => trial,
            None => {
                let trial = match self.try_out(&project, row).await {
                    Err(Error::Problem(problem)) if problem.status < 500 => {
                        Trial { fault: Some(problem.detail), ..Trial::default() }
                    }
                    tried => tried?,
                };
                self.trials.keep(row.project_id, commits, trial)
            }
        };
        let Trial { conflicts, fault, needs_a_person } = &*trial;
        let mergeable = conflicts.is_empty() && fault.is_none();
        let may_merge = self.may_move_main(caller, row.project_id).await && (writer.is_by_person() || !needs_a_person);
        Ok(MergePreview {
            mergeable,
            conflicts: conflicts.clone(),
            fault: fault.clone(),
            needs_a_person: *needs_a_person,
            can_merge: mergeable && may_merge,
        })
    }

    async fn try_merge(&self, proof: &Allowed<can::MoveMain>, writer: &Writer, row: &Row) -> Result<()> {
        let Row { number, title, branch, description, .. } = row;
        let project = self.state(row.project_id).await?;
        let message = signed(&format!("{title} (#{number})\n\nMerges {branch}.\n\n{description}"), writer);
        let Merged { objects, base, commit } = self.merged(&project, row, &proof.caller().email, &message).await?;
        let commit = commit.map_err(|paths| conflicting(row, &paths))?;
        objects.pack_merge(&commit).await?;

        // Other merges may have been ahead in the queue for a while.
        self.core.recheck(proof).await?;
        let landed = Landed { number: *number, head: row.head_commit.clone(), base, is_asked_for: true };
        let step = Move { from: &project.main_commit, to: &commit, objects: &objects };
        match self.move_main_merging(proof, writer, step, vec![landed]).await {
            Err(Error::Problem(problem)) if problem.code == "invalid_manifest" => {
                let detail = format!("Nothing was merged: the result would be invalid. {problem}");
                Err(Problem { detail, ..problem }.into())
            }
            moved => moved.map(drop),
        }
    }
}

async fn merge_change(service: Arc<Projects>, Call { proof, input, writer, .. }: Call<MergeChange>) -> Result<Change> {
    let (caller, project_id) = (proof.caller(), proof.project_id);
    let named = input.commit.as_deref().map(text::commit).transpose()?;
    let row = service.current_row(project_id, input.number).await?;
    writer.name_target(row.target());
    let reviewed = named.or(service.last_seen(caller, &writer, &row).await?).unwrap_or(row.head_commit);

    let turn = service.landing.of(project_id).await;
    let row = service.current_row(project_id, input.number).await?;
    row.require_open()?;
    if !row.head_commit.starts_with(&reviewed) {
        return Err(branch_moved(&row, &reviewed).into());
    }
    until_not_overtaken(|| service.try_merge(&proof, &writer, &row)).await?;
    // An edit's branch was made only for this. It stays if someone has just pushed to it.
    if row.branch.strip_prefix(EDIT_PREFIX).is_some_and(|id| id.len() >= 10 && text::commit(id).is_ok()) {
        let (name, nothing) = (format!("refs/heads/{}", row.branch), "0".repeat(40));
        let _ = service.repositories.of(project_id).update_refs(&[[&name, &row.head_commit, &nothing]]).await;
    }
    drop(turn);
    service.tidy_later(project_id).await;
    service.change(caller, project_id, row.number).await
}
