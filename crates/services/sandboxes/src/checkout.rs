//! A project's files, in a sandbox's workspace.

use beeuni_api::Problem;
use beeuni_projects::ProjectState;
use beeuni_sandbox::{Guest, OBJECTS, Port};

use crate::{origin, problem};

const CHECK_OUT: &str = r#"set -e
cd /workspace
if [ ! -d .git ]; then
    git init --quiet --initial-branch="$BRANCH"
    echo "$OBJECTS" > .git/objects/info/alternates
    printf '[remote "origin"]\n\turl = %s\n\tfetch = +refs/heads/*:refs/remotes/origin/*\n' "$ORIGIN" >> .git/config
fi
git update-ref "refs/remotes/origin/$BRANCH" "$COMMIT"
exec git -c checkout.workers=0 checkout --quiet --force -B "$BRANCH" --track "refs/remotes/origin/$BRANCH"
"#;

/// A lock in a copy has no holder. Whatever state the session has left its repository in is no reason to fail.
const TAKE_BRANCH: &str = r#"cd /workspace/.git || exit 0
for lock in *.lock "refs/heads/$OLD.lock"; do [ ! -e "$lock" ] || rm -f "$lock"; done
for name in rebase-*/head-name; do [ ! -f "$name" ] || sed -i "s|$OLD|$NEW|" "$name"; done
git branch --unset-upstream "$OLD"
git -c core.hooksPath=/dev/null branch -M "$OLD" "$NEW" || git branch "$NEW"
exit 0
"#;

/// Nothing that an earlier command left in the home takes part.
const CLEAN: [(&str, &str); 2] = [("HOME", "/"), ("PATH", "/usr/local/bin:/usr/bin:/bin")];

/// Gives the branch in a copy of a disk its new name, and leaves the index and the files as they are.
pub async fn take_branch(guest: &Guest, old: &str, new: &str) -> Result<(), Problem> {
    guest.run_chore(TAKE_BRANCH, &[[("OLD", old), ("NEW", new)], CLEAN].concat()).await.map_err(problem)
}

/// Makes a checkout, or brings one to another commit.
pub async fn check_out(guest: &Guest, project: &ProjectState, commit: &str) -> Result<(), Problem> {
    let url = origin(Port::Api) + &project.git_path;
    let variables = [("BRANCH", &*project.default_branch), ("COMMIT", commit), ("OBJECTS", OBJECTS), ("ORIGIN", &url)];
    guest.run_chore(CHECK_OUT, &[&variables[..], &CLEAN].concat()).await.map_err(|error| {
        let cause = problem(error);
        Problem { detail: format!("The project could not be checked out. {cause}"), ..cause }
    })
}
