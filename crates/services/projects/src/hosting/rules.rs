//! Who may push to which ref.

use beeuni_api::{
    Problem, can,
    sessions::{BRANCH_FOLDER, branch_name},
};
use beeuni_core::{Allowed, Result};
use beeuni_db::{Query, Sql, params, sql};

use super::wire::Update;
use crate::Projects;

/// How an update that the caller may make is carried out.
pub(super) enum Route {
    Main(Allowed<can::MoveMain>),
    PlainRef,
}

impl Projects {
    pub(super) async fn route(&self, proof: &Allowed<can::PushBranches>, main: &str, update: &Update) -> Result<Route> {
        let (caller, project_id) = (proof.caller(), proof.project_id);
        let refused = |detail: String| Err(Problem::forbidden(detail).into());
        let (branch, tag) = (update.name.strip_prefix("refs/heads/"), update.name.strip_prefix("refs/tags/"));

        if let Some(own) = caller.session_id.map(branch_name) {
            if branch == Some(&own) {
                return Ok(Route::PlainRef);
            }
            return refused(format!("A session pushes only its own branch. Run `git push origin HEAD:{own}`."));
        }
        match branch.or(tag) {
            None => {
                refused("Only branches and tags can be pushed. Push to a name under refs/heads or refs/tags.".into())
            }
            _ if branch == Some(main) && update.deletes() => {
                refused(format!("{main} is the default branch, and cannot be deleted. Push a commit to it instead."))
            }
            _ if branch == Some(main) => Ok(Route::Main(self.core.check(caller, project_id.as_str()).await?)),
            // Git would take each of these for another ref, or could not store that ref beside it.
            Some(name) if !update.deletes() && (is_reserved(name, main) || tag.is_some_and(is_for_sessions)) => {
                refused(format!("The name {name} would be confused with another ref's. Choose another."))
            }
            _ if branch.is_some_and(is_for_sessions) => self.require_own_session(proof, update).await,
            _ => Ok(Route::PlainRef),
        }
    }

    async fn require_own_session(&self, proof: &Allowed<can::PushBranches>, update: &Update) -> Result<Route> {
        const IS_OWN: Sql =
            sql!("SELECT EXISTS (SELECT 1 FROM sessions WHERE session_id = $1 AND project_id = $2 AND owner_id = $3)");
        let (caller, project_id) = (proof.caller(), proof.project_id);
        let session_id = update.name.splitn(4, '/').nth(3).unwrap_or_default();
        let is_own = self.core.db.by_key().one(IS_OWN, params![session_id, project_id, caller.user_id]).await?;
        let is_cleaning_up =
            update.deletes() && self.core.check::<can::ManageProject>(caller, project_id.as_str()).await.is_ok();
        if is_own || is_cleaning_up {
            return Ok(Route::PlainRef);
        }
        let detail =
            format!("A branch under {BRANCH_FOLDER}/ belongs to whoever started that session. Choose another name.");
        Err(Problem::forbidden(detail).into())
    }
}

fn is_for_sessions(name: &str) -> bool {
    name.split('/').next() == Some(BRANCH_FOLDER)
}

fn is_reserved(name: &str, main: &str) -> bool {
    let holds = |outer: &str, inner: &str| inner.strip_prefix(outer).is_some_and(|rest| rest.starts_with('/'));
    let looks_like_a_commit = gix::ObjectId::from_hex(name.as_bytes()).is_ok();
    [main, "HEAD"].contains(&name)
        || holds(name, main)
        || holds(main, name)
        || holds("refs", name)
        || looks_like_a_commit
}
