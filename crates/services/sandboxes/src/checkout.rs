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

/// Makes a checkout, or brings one to another commit.
pub async fn check_out(guest: &Guest, project: &ProjectState, commit: &str) -> Result<(), Problem> {
    let url = origin(Port::Api) + &project.git_path;
    let variables = [
        ("BRANCH", &*project.default_branch),
        ("COMMIT", commit),
        ("OBJECTS", OBJECTS),
        ("ORIGIN", &url),
        // Nothing that an earlier command left in the home takes part.
        ("HOME", "/"),
        ("PATH", "/usr/local/bin:/usr/bin:/bin"),
    ];
    guest.run_chore(CHECK_OUT, &variables).await.map_err(|error| {
        let cause = problem(error);
        Problem { detail: format!("The project could not be checked out. {cause}"), ..cause }
    })
}
