//! Copies a repository from elsewhere. Git reaches it only through the address guard.

use std::time::Duration;

use beeuni_api::{Plaintext, Problem, sessions::BRANCH_FOLDER};
use beeuni_core::{Error, Result};
use percent_encoding::percent_decode_str;
use url::Url;

use crate::{
    Masker, Projects,
    create::Main,
    repository::{Repository, TOLERATED_FLAWS},
};

const TIME_LIMIT: Duration = Duration::from_secs(30 * 60);
const SIZE_CHECK_EVERY: Duration = Duration::from_millis(250);
/// Git asks it only when the upstream's own origin wants a password. `printf` is the shell's, so no argv has the token.
const CREDENTIAL_HELPER: &str = r#"!f() { printf 'username=%s\npassword=%s\n' "${LOGIN%%:*}" "${LOGIN#*:}"; }; f"#;

pub(crate) struct Upstream {
    /// With no user or password in it.
    pub(crate) url: Url,
    /// `user:password`.
    pub(crate) login: Option<Plaintext>,
}

impl Upstream {
    /// Errors never quote the URL, which may hold a token.
    pub(crate) fn parse(from: Option<String>, token: Option<Plaintext>) -> Result<Option<Self>, Problem> {
        let token = token.as_ref().map(|token| token.expose().trim_start_matches('\u{feff}').trim());
        let token = token.filter(|token| !token.is_empty());
        let Some(from) = from.filter(|from| !from.trim().is_empty()) else {
            let detail = "A token is for importing a private repository. Give that repository's URL in `from`.";
            return token.map_or(Ok(None), |_| Err(Problem::invalid_input(detail)));
        };
        let is_plain = |url: &Url| matches!(url.scheme(), "http" | "https") && url.query().is_none();
        let mut url = Url::parse(&from).ok().filter(is_plain).ok_or_else(|| {
            Problem::invalid_input(
                "Only an http or https URL with no query can be imported, such as https://github.com/owner/name.git. \
                 Use that form in place of ssh, or push a local repository to a new project.",
            )
        })?;

        let decoded = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let user = Some(decoded(url.username())).filter(|user| !user.is_empty());
        let login = match (user, token.map(String::from).or(url.password().map(decoded))) {
            (None, None) => None,
            (Some(user), Some(password)) => Some(format!("{user}:{password}")),
            (None, Some(login)) if login.contains(':') => Some(login),
            (None, Some(token)) | (Some(token), None) => Some(format!("x-access-token:{token}")),
        };
        if login.as_ref().is_some_and(|login| login.len() > 4096 || login.contains(char::is_control)) {
            return Err(Problem::invalid_input("The token is not one short line. Copy it again, by itself."));
        }
        let _ = (url.set_username(""), url.set_password(None), url.set_fragment(None));
        Ok(Some(Self { url, login: login.map(Plaintext::from) }))
    }

    /// Git's complaint may repeat what the upstream said, and so the token.
    fn failure(&self, complaint: &str) -> Result<Problem> {
        let password = self.login.iter().filter_map(|login| login.expose().split_once(':'));
        let masker = Masker::new(password.map(|(_, password)| ("TOKEN", password)))?;
        let complaint: String = masker.mask(complaint).chars().take(500).collect();
        let is_about_sign_in = ["could not read Username", "Authentication failed", "error: 403"];
        Ok(failed(match &self.login {
            _ if !is_about_sign_in.iter().any(|words| complaint.contains(words)) => {
                format!("Git could not clone {} ({complaint}). Check that `git clone` of it works.", self.url)
            }
            Some(_) => format!("{} refused the token. Use one that may read the repository.", self.url),
            None => {
                format!("{} is private, or is not there. Check the URL, or give a token (--token-stdin).", self.url)
            }
        }))
    }
}

fn failed(detail: impl Into<String>) -> Problem {
    Problem::invalid_input(detail).with_code("import_failed")
}

impl Projects {
    /// Fills an empty folder with the upstream's branches and tags.
    pub(crate) async fn import(&self, upstream: &Upstream, repository: &Repository) -> Result<Main> {
        let proxy = self.core.egress.local_proxy().await?;
        let arguments = ["clone", "--bare", "--quiet", "--template=", "--reject-shallow", upstream.url.as_str(), "."];
        let mut clone = repository.git(&arguments).env("GIT_ALLOW_PROTOCOL", "http:https");
        clone = clone.config("http.proxy", &proxy.url).config("transfer.fsckObjects", "true");
        clone = clone.config("http.lowSpeedLimit", "1").config("http.lowSpeedTime", "60");
        for flaw in TOLERATED_FLAWS {
            clone = clone.config(&format!("fetch.fsck.{flaw}"), "ignore");
        }
        for (own, gits) in [("SSL_CERT_FILE", "GIT_SSL_CAINFO"), ("SSL_CERT_DIR", "GIT_SSL_CAPATH")] {
            clone = std::env::var(own).iter().fold(clone, |clone, path| clone.env(gits, path));
        }
        if let Some(login) = &upstream.login {
            let helper = format!("credential.{}.helper", upstream.url.origin().ascii_serialization());
            clone = clone.config(&helper, CREDENTIAL_HELPER).env("LOGIN", login.expose());
        }

        let is_too_large = || repository.packed_bytes() > self.limits.repository_bytes();
        let outgrown = async {
            while !is_too_large() {
                tokio::time::sleep(SIZE_CHECK_EVERY).await;
            }
        };
        let cloned = tokio::select! {
            cloned = clone.run("") => cloned?.map(drop),
            () = outgrown => Ok(()),
            () = tokio::time::sleep(TIME_LIMIT) => Err("it took over 30 minutes".into()),
        };
        match (cloned, proxy.failure()) {
            _ if is_too_large() => Err(self.repository_is_full().into()),
            (Err(_), Some(refusal)) => Err(failed(refusal.to_string()).into()),
            (Err(complaint), None) => Err(upstream.failure(&complaint)?.into()),
            (Ok(()), _) => find_main(upstream, repository).await,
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
    if commit.len() != gix::hash::Kind::Sha1.len_in_hex() {
        return Err(failed("This repository uses SHA-256, which Beeuni does not host. Import a SHA-1 copy.").into());
    }
    if branches.clone().any(|(_, (name, _))| name == BRANCH_FOLDER) {
        let detail =
            format!("A branch named `{BRANCH_FOLDER}` would block every session's own. Rename it, and import again.");
        return Err(failed(detail).into());
    }
    Ok(Main { branch: branch.into(), commit: commit.into() })
}
