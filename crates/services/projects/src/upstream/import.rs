//! Copies a repository from elsewhere.

use beeuni_api::{Problem, sessions::BRANCH_FOLDER};
use beeuni_core::{Error, Result};

use super::{
    Upstream,
    remote::{Remote, require_sha1},
};
use crate::{Projects, create::Main, repository::Repository};

fn failed(detail: impl Into<String>) -> Problem {
    Problem::invalid_input(detail).with_code("import_failed")
}

impl Projects {
    /// Fills an empty folder with the upstream's branches and tags.
    pub(crate) async fn import(&self, upstream: &Upstream, repository: &Repository) -> Result<Main> {
        let clone = ["clone", "--bare", "--quiet", "--template=", "--reject-shallow", upstream.url.as_str(), "."];
        match Remote::new(self, upstream)?.download(repository, &clone, 0).await {
            Err(Error::Problem(problem)) if problem.status == 400 => Err(failed(problem.detail).into()),
            Err(error) => Err(error),
            Ok(()) => find_main(upstream, repository).await,
        }
    }

    pub(crate) fn repository_is_full(&self) -> Problem {
        Problem::too_large(format!(
            "The repository would be over the limit of {} MiB. The server's operator can raise --max-repository-mib.",
            self.limits.max_repository_mib
        ))
    }
}

async fn find_main(upstream: &Upstream, repository: &Repository) -> Result<Main> {
    let listing = repository.git(&["for-each-ref", "--format=%(objectname) %(refname:strip=2) %(HEAD)", "refs/heads"]);
    let listing = listing.run("").await?.map_err(Error::internal)?;
    let branches = listing.lines().filter_map(|line| line.split_once(' '));
    let branches = branches.filter_map(|(commit, rest)| Some((commit, rest.split_once(' ')?)));
    // An upstream's HEAD may name a branch that was never pushed.
    let main = branches.clone().min_by_key(|(_, (name, head))| (*head != "*", *name != "main", *name != "master"));

    let Some((commit, (branch, _))) = main else {
        let detail =
            format!("{} has no commits. Push one there first, or create the project with no URL.", upstream.url);
        return Err(failed(detail).into());
    };
    require_sha1(commit).map_err(|problem| failed(problem.detail))?;
    if branches.clone().any(|(_, (name, _))| name == BRANCH_FOLDER) {
        let detail =
            format!("A branch named `{BRANCH_FOLDER}` would block every session's own. Rename it, and import again.");
        return Err(failed(detail).into());
    }
    Ok(Main { branch: branch.into(), commit: commit.into() })
}
