//! Runs git against an upstream, which it reaches only through the address guard.

use std::{collections::HashMap, time::Duration};

use beeuni_api::{Problem, disturbs_a_line};
use beeuni_core::Result;

use super::Upstream;
use crate::{
    Masker, Projects,
    repository::{Git, Incoming, Repository, TOLERATED_FLAWS},
};

const TIME_LIMIT: Duration = Duration::from_secs(30 * 60);
const SIZE_CHECK_EVERY: Duration = Duration::from_millis(250);
const MAX_QUOTED_CHARS: usize = 500;
/// Git asks it only when the upstream's own origin wants a password. `printf` is the shell's, so no argv has the token.
const CREDENTIAL_HELPER: &str = r#"!f() { printf 'username=%s\npassword=%s\n' "${LOGIN%%:*}" "${LOGIN#*:}"; }; f"#;
const ABOUT_SIGN_IN: [&str; 4] = ["could not read Username", "Authentication failed", "error: 401", "error: 403"];
const GIVE_A_TOKEN: &str = "`beeuni projects upstream set --token-stdin`";

pub(super) struct Remote<'a> {
    service: &'a Projects,
    upstream: &'a Upstream,
    /// What the upstream says may repeat the token.
    masker: Masker,
}

/// Where some of an upstream's branches stand.
#[derive(Default)]
pub(super) struct Tips {
    /// Absent while that branch has no commit.
    pub(super) default_branch: Option<String>,
    pub(super) commits: HashMap<String, String>,
}

pub(super) fn require_sha1(commit: &str) -> Result<(), Problem> {
    if commit.len() == gix::hash::Kind::Sha1.len_in_hex() {
        return Ok(());
    }
    Err(Problem::invalid_input("This repository uses SHA-256, which Beeuni does not host. Use a SHA-1 copy."))
}

fn failed(detail: String) -> Problem {
    Problem::invalid_input(detail).with_code("upstream_failed")
}

/// What git and the upstream said, in one line.
fn quoted(said: &str) -> String {
    let lines = said
        .lines()
        .filter(|line| !["hint:", "To http", "error: failed to push"].iter().any(|it| line.starts_with(it)));
    let lines = lines
        .map(|line| ["remote:", "fatal:", "error:"].iter().fold(line, |line, it| line.trim_start_matches(it).trim()));
    let text = lines.filter(|line| !line.is_empty()).collect::<Vec<_>>().join("; ");
    text.replace(disturbs_a_line, " ").replace('`', "'").chars().take(MAX_QUOTED_CHARS).collect()
}

impl<'a> Remote<'a> {
    pub(super) fn new(service: &'a Projects, upstream: &'a Upstream) -> Result<Self> {
        let login = upstream.login.iter().filter_map(|login| login.expose().split_once(':'));
        Ok(Self { service, upstream, masker: Masker::new(login.map(|(_, password)| ("TOKEN", password)))? })
    }

    fn git(&self, repository: &Repository, arguments: &[&str], proxy: &str) -> Git {
        let mut git = repository.git(arguments).env("GIT_ALLOW_PROTOCOL", "http:https").config("http.proxy", proxy);
        git = git.config("http.lowSpeedLimit", "1").config("http.lowSpeedTime", "60");
        // Only packs are admitted from a draft.
        git = git.config("transfer.fsckObjects", "true").config("fetch.unpackLimit", "1");
        for flaw in TOLERATED_FLAWS {
            git = git.config(&format!("fetch.fsck.{flaw}"), "ignore");
        }
        for (own, gits) in [("SSL_CERT_FILE", "GIT_SSL_CAINFO"), ("SSL_CERT_DIR", "GIT_SSL_CAPATH")] {
            git = std::env::var(own).iter().fold(git, |git, path| git.env(gits, path));
        }
        let helper = format!("credential.{}.helper", self.upstream.url.origin().ascii_serialization());
        let logins = self.upstream.login.iter();
        logins.fold(git, |git, login| git.config(&helper, CREDENTIAL_HELPER).env("LOGIN", login.expose()))
    }

    /// Git's output if it succeeded, and what was said beside it. Not reaching the upstream is an error.
    async fn run(&self, repository: &Repository, arguments: &[&str]) -> Result<(Option<String>, String)> {
        let proxy = self.service.core.egress.local_proxy().await?;
        let talk = tokio::time::timeout(TIME_LIMIT, self.git(repository, arguments, &proxy.url).converse());
        let too_slow = |_| failed(format!("{} took over 30 minutes. Try again later.", self.upstream.url));
        match (talk.await.map_err(too_slow)??, proxy.failure()) {
            ((None, _), Some(refusal)) => Err(failed(refusal.to_string()).into()),
            ((output, said), _) => Ok((output, self.masker.mask(&said))),
        }
    }

    async fn read(&self, repository: &Repository, arguments: &[&str]) -> Result<String> {
        let (output, said) = self.run(repository, arguments).await?;
        let Upstream { url, login } = self.upstream;
        Ok(output.ok_or_else(|| {
            failed(match login {
                _ if !ABOUT_SIGN_IN.iter().any(|words| said.contains(words)) => {
                    format!("Git could not read {url} ({}). Check that `git clone` of it works.", quoted(&said))
                }
                Some(_) => format!(
                    "{url} refused the token. It may have expired: use one that may read the repository. \
                     For a linked project, {GIVE_A_TOKEN} replaces it."
                ),
                None => format!("{url} is private, or is not there. Check the URL, or give a token (--token-stdin)."),
            })
        })?)
    }

    /// A clone or a fetch, which stops once its objects and the `held` bytes are over the limit of a repository.
    pub(super) async fn download(&self, into: &Repository, arguments: &[&str], held: u64) -> Result<()> {
        let is_too_large = || held + into.packed_bytes() > self.service.limits.repository_bytes();
        let outgrown = async {
            while !is_too_large() {
                tokio::time::sleep(SIZE_CHECK_EVERY).await;
            }
        };
        let downloaded = tokio::select! {
            read = self.read(into, arguments) => read.map(drop),
            () = outgrown => Ok(()),
        };
        if is_too_large() { Err(self.service.repository_is_full().into()) } else { downloaded }
    }

    /// Its default branch, and those of `branches` that it has.
    pub(super) async fn tips(&self, repository: &Repository, branches: &[&str]) -> Result<Tips> {
        let names: Vec<_> = branches.iter().map(|branch| format!("refs/heads/{branch}")).collect();
        let mut arguments = vec!["ls-remote", "--symref", self.upstream.url.as_str(), "HEAD"];
        arguments.extend(names.iter().map(String::as_str));
        let (listing, mut tips) = (self.read(repository, &arguments).await?, Tips::default());
        for (value, name) in listing.lines().filter_map(|line| line.split_once('\t')) {
            let branch = match (value.strip_prefix("ref: "), name) {
                (Some(target), "HEAD") => {
                    tips.default_branch = target.strip_prefix("refs/heads/").map(String::from);
                    continue;
                }
                (Some(_), _) => continue,
                (None, "HEAD") => tips.default_branch.as_deref(),
                (None, name) => name.strip_prefix("refs/heads/"),
            };
            require_sha1(value)?;
            tips.commits.extend(branch.map(|branch| (branch.into(), value.into())));
        }
        Ok(tips)
    }

    /// Fetches a branch into `objects`, and returns its tip. The repository already has `held` bytes.
    pub(super) async fn fetch(&self, objects: &Incoming, branch: &str, held: u64) -> Result<String> {
        const FETCHED: &str = "refs/heads/fetched";
        let (url, refspec) = (self.upstream.url.as_str(), format!("refs/heads/{branch}:{FETCHED}"));
        self.download(objects, &["fetch", "--quiet", "--no-tags", "--no-recurse-submodules", url, &refspec], held)
            .await?;
        let tip = objects.git(&["rev-parse", "--verify", FETCHED]).run("").await?;
        let shallow = |_| failed(format!("{url} lacks part of its history. Link a repository that is not shallow."));
        Ok(tip.map_err(shallow)?.trim().into())
    }

    /// Returns what the upstream said. `way_out` ends the error if it refuses.
    pub(super) async fn push(&self, from: &Repository, commit: &str, branch: &str, way_out: &str) -> Result<String> {
        let Upstream { url, login } = self.upstream;
        let (output, said) =
            self.run(from, &["push", "--quiet", url.as_str(), &format!("{commit}:refs/heads/{branch}")]).await?;
        let needs_a_token = ABOUT_SIGN_IN.iter().any(|words| said.contains(words));
        let detail = match login {
            _ if output.is_some() => return Ok(said),
            None if needs_a_token => {
                format!("Pushing to {url} needs a token. A manager gives one with {GIVE_A_TOKEN}.")
            }
            Some(_) if needs_a_token => format!(
                "{url} refused the token for a push. It may have expired, or only allow reading. \
                 A manager replaces it with {GIVE_A_TOKEN}."
            ),
            _ => format!("{url} refused the push to {branch} ({}). {way_out}", quoted(&said)),
        };
        Err(Problem::conflict(detail).with_code("upstream_refused").into())
    }
}
