//! Opens a change request: from a pushed branch, or for an edit that its caller may not land.

use std::sync::Arc;

use beeuni_api::{
    Problem, ProjectId, SessionId, can,
    changes::{OpenChange, OpenedChange, Proposal, change_url},
    excerpt, keep_start,
    sessions::{BRANCH_FOLDER, branch_name},
};
use beeuni_core::{Allowed, Call, Caller, Result, Routes, audit::Writer};
use beeuni_db::{Query, Sql, params, sql};

use super::{Row, text};
use crate::{Projects, repository::Incoming, state::ProjectRow};

const MAX_OPEN: u32 = 500;
/// Starts the name of an edit's branch.
pub(super) const EDIT_PREFIX: &str = "edit-";

pub(super) fn mount(routes: &mut Routes, projects: &Arc<Projects>) {
    routes.of(projects).add(open_change);
}

async fn open_change(service: Arc<Projects>, call: Call<OpenChange>) -> Result<OpenedChange> {
    let Call { proof, input: OpenChange { branch, title, description, .. }, writer, .. } = call;
    let typed = branch.as_deref().map(|name| name.trim().trim_start_matches("refs/heads/"));
    let branch = match typed.filter(|name| !name.is_empty()) {
        Some(name) => name.parse().map_or_else(|_| name.into(), branch_name),
        None => proof.caller().session_id.map(branch_name).ok_or_else(|| {
            Problem::invalid_input("Name the `branch` to merge. `beeuni files branches` lists those that are pushed.")
        })?,
    };
    service.open_change(&proof, &writer, &branch, title.as_deref(), &description.unwrap_or_default()).await
}

impl Projects {
    /// Where a branch stands, and where it left the default one, if there is anything on it to merge.
    pub(super) async fn mergeable_ends(&self, project_id: ProjectId, branch: &str) -> Result<(String, String)> {
        let (repository, name) = (self.repositories.of(project_id), excerpt(branch));
        let ProjectRow { default_branch: main, main_commit, .. } = self.row(project_id).await?;
        if branch == main {
            let detail = format!("{main} is the branch that changes are merged into. Push yours to another.");
            return Err(Problem::invalid_input(detail).into());
        }
        let head = repository.branch_tip(branch).await?.ok_or_else(|| {
            Problem::not_found(format!("There is no branch {name}. Push it first; `beeuni files branches` lists them."))
        })?;
        let refusal = match repository.merge_base(&main_commit, &head).await? {
            Some(base) if base != head => return Ok((head, base)),
            Some(_) => Problem::conflict(format!("{name} has nothing that {main} lacks. Change some files first."))
                .with_code("nothing_to_merge"),
            None => unrelated(&main),
        };
        Err(refusal.into())
    }

    /// Asking for changes writes to the session, so only its owner can lay it open to that.
    async fn own_session(&self, caller: &Caller, branch: &str) -> Result<Option<SessionId>> {
        const OWN: Sql = sql!("SELECT session_id FROM sessions WHERE session_id = $1 AND owner_id = $2");
        let named = branch.strip_prefix(BRANCH_FOLDER).and_then(|rest| rest.strip_prefix('/'));
        let named = named.filter(|named| caller.session_id.is_none_or(|own| own.as_str() == *named));
        Ok(self.core.db.by_key().optional(OWN, params![named, caller.user_id]).await?)
    }

    /// Without a title, it takes the subject of the branch's last commit.
    pub(crate) async fn open_change(
        &self,
        proof: &Allowed<can::ProposeChanges>,
        writer: &Writer,
        branch: &str,
        title: Option<&str>,
        description: &str,
    ) -> Result<OpenedChange> {
        const LINK: Sql = sql!(
            "UPDATE change_requests SET session_id = coalesce($3, session_id)
             WHERE project_id = $1 AND branch = $2 AND status = 'open' RETURNING number"
        );
        const INSERT: Sql = sql!(
            "INSERT INTO change_requests (project_id, number, title, description, status, branch, head_commit,
                                          base_commit, session_id, author_id, via, created_at, updated_at)
             VALUES ($1, (SELECT coalesce(max(number), 0) + 1 FROM change_requests WHERE project_id = $1), $2, $3,
                     'open', $4, $5, $6, $7, $8, $9, $10, $10)
             RETURNING number"
        );
        let (caller, project_id) = (proof.caller(), proof.project_id);
        let (head, base) = self.mergeable_ends(project_id, branch).await?;
        let masker = self.masker(project_id).await?;
        let title = match title {
            Some(typed) => text::title(&masker, typed)?,
            None => {
                let subject = self.repositories.of(project_id).describe(&head).await?.subject;
                title_from(&masker.mask(if subject.is_empty() { branch } else { &subject }))
            }
        };
        let description = text::markdown(&masker, "description", description)?;
        let session_id = self.own_session(caller, branch).await?;

        let tx = writer.begin().await?;
        tx.lock(project_id.as_str()).await?;
        let (number, is_new) = match tx.optional(LINK, params![project_id, branch, session_id]).await? {
            Some(number) => (number, false),
            None => {
                require_room(&*tx, project_id).await?;
                let (author, via, now) = (caller.user_id, writer.via(), self.core.clock.now());
                let values = params![project_id, title, description, branch, head, base, session_id, author, via, now];
                (tx.one(INSERT, values).await?, true)
            }
        };
        tx.commit(format!("#{number}")).await?;
        Ok(OpenedChange { change: self.change(caller, project_id, number).await?, is_new })
    }

    /// Puts an edit's commit on a branch of its own. The very same edit, made again, gives the same change request.
    pub(crate) async fn propose(
        &self,
        proof: &Allowed<can::ProposeChanges>,
        writer: &Writer,
        objects: &Incoming,
        commit: &str,
        message: &str,
        reason: &str,
    ) -> Result<Proposal> {
        let (project_id, repository) = (proof.project_id, self.repositories.of(proof.project_id));
        let tree_of = async |commit: &str| objects.at_commit(commit, |tree| Ok(tree.id())).await;
        let tree = tree_of(commit).await?;
        let mut branch = format!("{EDIT_PREFIX}{}", tree.to_hex_with_len(10));
        let mut tip = repository.branch_tip(&branch).await?;
        if let Some(earlier) = &tip
            && tree_of(earlier).await? != tree
        {
            (branch, tip) = (format!("{EDIT_PREFIX}{commit:.12}"), None);
        }
        if Row::open_on(&self.core.db.by_key(), project_id, &branch).await?.is_none() {
            require_room(&self.core.db, project_id).await?;
            if repository.packed_bytes() + objects.packed_bytes() > self.limits.repository_bytes() {
                return Err(self.repository_is_full().into());
            }
            writer.record_before_effect(&branch).await?;
            objects.admit().await?;
            let (name, old) = (format!("refs/heads/{branch}"), tip.unwrap_or_default());
            repository.update_refs(&[[&name, &old, commit]]).await?.map_err(|_| {
                Problem::conflict(format!("The branch {branch} is in the way. Delete it, and try again."))
            })?;
            self.tidy_later(project_id).await;
        }

        let (subject, body) = message.trim().split_once('\n').unwrap_or((message, ""));
        let title = title_from(&self.masker(project_id).await?.mask(subject));
        let number = self.open_change(proof, writer, &branch, Some(&title), body).await?.change.number;
        let url = change_url(&self.core.public_url, project_id, number);
        let detail = format!("Nothing has changed yet. {reason} Change request #{number} waits for a manager: {url}");
        Ok(Proposal { number, url, detail })
    }
}

fn title_from(subject: &str) -> String {
    let mut title = text::one_line(subject);
    if keep_start(&mut title, text::MAX_TITLE_CHARS - 1) {
        title.push('…');
    }
    title
}

pub(super) fn unrelated(main: &str) -> Problem {
    Problem::conflict(format!("The branch has no history in common with {main}. Rebase it onto {main}, and push it."))
}

pub(super) async fn require_room(db: &impl Query, project_id: ProjectId) -> Result<()> {
    const OPEN: Sql = sql!("SELECT count(*) FROM change_requests WHERE project_id = $1 AND status = 'open'");
    if db.one::<u32>(OPEN, params![project_id]).await? < MAX_OPEN {
        return Ok(());
    }
    let detail = format!("This project has {MAX_OPEN} open change requests, which is the limit. Merge or close some.");
    Err(Problem::conflict(detail).with_code("cap_reached").into())
}
