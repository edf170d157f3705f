//! Commits a session's work and pushes its branch. Git runs in the sandbox, as the session.

use std::{sync::Arc, time::Duration};

use beeuni_api::{
    JobId, Problem, SessionId,
    changes::{PushSession, PushedSession},
    clip,
    sessions::branch_name,
};
use beeuni_core::{Call, Result, Routes};
use beeuni_manifest::is_env_file;
use beeuni_sandbox::{Command, Report};
use beeuni_sandboxes::problem;

use super::{Awake, Sandboxes};
use crate::row::Row;

const TIMEOUT: Duration = Duration::from_secs(300);
const MAX_MESSAGE_BYTES: usize = 20_000;

/// The changed files that could be a `.env`.
const SUSPECTS: &str = "git status --porcelain -z --no-renames --untracked-files=all -- ':(top,icase)*.env*'";

/// Only the suspects that were cleared are added, so a `.env` that has appeared since stays out too.
const PUSH: &str = r#"set -e
if [ -n "$(git ls-files --unmerged)" ] || [ -d "$(git rev-parse --git-path rebase-merge)" ]; then
    echo "A merge or a rebase is under way. Resolve its conflicts and finish it, or abort it." >&2
    exit 1
fi
git add --all -- . ':(exclude,icase)*.env*'
for name in ${!ADD_@}; do git --literal-pathspecs update-index --add --remove -- "${!name}"; done
for name in ${!OMIT_@}; do git --literal-pathspecs reset --quiet -- "${!name}"; done
if ! git diff --cached --quiet || git rev-parse --quiet --verify MERGE_HEAD >/dev/null; then
    git commit --quiet --message "$MESSAGE" >&2
    echo committed
fi
# Forced only over commits that this checkout has had, as after an amend or a rebase.
git push --quiet origin "HEAD:refs/heads/$BRANCH" 2>/dev/null ||
    git push --quiet --force-with-lease --force-if-includes origin "HEAD:refs/heads/$BRANCH"
"#;

pub(super) fn mount(routes: &mut Routes, sandboxes: &Arc<Sandboxes>) {
    routes.of(sandboxes).add(push_session);
}

fn not_pushed(cause: &str) -> Problem {
    Problem::conflict(format!("The session's work was not pushed. {cause}")).with_code("not_pushed")
}

impl Sandboxes {
    /// The script's whole output. A repository's hooks run, with what any command has.
    async fn git(
        &self,
        sandbox: &Awake,
        session_id: SessionId,
        script: &str,
        own: Vec<(String, String)>,
    ) -> Result<String> {
        let command = Command {
            job_id: JobId::generate().to_string(),
            script: script.into(),
            cwd: String::new(),
            timeout: TIMEOUT,
            environment: [self.environment(sandbox, session_id).await?, own].concat(),
            is_recorded: false,
        };
        let prepared = sandbox.guest.prepare(command, TIMEOUT).await.map_err(problem)?;
        match prepared.run().await.map_err(problem)? {
            Report { exit_code: Some(0), stdout, .. } if stdout.is_whole => {
                Ok(String::from_utf8_lossy(&stdout.tail).into())
            }
            Report { exit_code: Some(0), .. } => {
                Err(not_pushed("It has too many files under a name like `.env`. List them in .gitignore.").into())
            }
            Report { stderr, notes, .. } => {
                let said = format!("{} {}", String::from_utf8_lossy(&stderr.tail).trim(), notes.join(" "));
                Err(not_pushed(&format!("Settle this in its sandbox, and try again: {}", clip(said.trim(), 2000)))
                    .into())
            }
        }
    }
}

async fn push_session(sandboxes: Arc<Sandboxes>, call: Call<PushSession>) -> Result<PushedSession> {
    let Call { proof, input, writer, .. } = call;
    let (session_id, branch) = (proof.session_id, branch_name(proof.session_id));
    let message = match input.message.filter(|message| !message.trim().is_empty()) {
        Some(message) if message.len() > MAX_MESSAGE_BYTES || message.contains('\0') => {
            let detail = format!("A commit's message is text of up to {MAX_MESSAGE_BYTES} bytes. Shorten it.");
            return Err(Problem::invalid_input(detail).into());
        }
        Some(message) => message,
        None => Row::load(&sandboxes.core.db.by_key(), session_id).await?.title.unwrap_or("Work in progress".into()),
    };
    let message = sandboxes.projects.masker(proof.project_id).await?.mask(&message);
    writer.record_before_effect(&branch).await?;
    let sandbox = sandboxes.reach(session_id).await?;

    let suspects = sandboxes.git(&sandbox, session_id, SUSPECTS, Vec::new()).await?;
    let suspects = suspects.split('\0').filter_map(|entry| entry.split_at_checked(3));
    let (mut variables, mut left_out) =
        (vec![("BRANCH".into(), branch.clone()), ("MESSAGE".into(), message)], Vec::new());
    for (number, (status, path)) in suspects.enumerate() {
        let is_left_out = is_env_file(path) && !status.contains('D');
        // A staged removal stands, although the file may still be there.
        if !(status.starts_with('D') || is_left_out && status == "?? ") {
            variables.push((format!("{}_{number}", if is_left_out { "OMIT" } else { "ADD" }), path.into()));
        }
        left_out.extend(is_left_out.then(|| path.to_owned()));
    }
    let committed = sandboxes.git(&sandbox, session_id, PUSH, variables).await?.starts_with("committed");

    let commit = sandboxes.projects.branch_tip(proof.project_id, &branch).await?;
    let commit = commit.ok_or_else(|| not_pushed("Its `origin` is not this project. Mend that with `git remote`."))?;
    Ok(PushedSession { branch, commit, committed, left_out })
}
