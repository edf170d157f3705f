//! Fetches a model from a Hugging Face hub, into the cache that the hub's own clients use.

use std::{env, fmt, fs, path::PathBuf, time::Duration};

use beeuni_net::{Egress, Incoming};
use beeuni_search::{OPTIONAL_FILES, REQUIRED_FILES};
use bytes::Bytes;
use http::{Method, Request, StatusCode, header};
use http_body_util::{BodyExt, Limited};
use tempfile::NamedTempFile;
use tokio::{io::AsyncWriteExt, time::timeout};
use url::Url;

const MAX_REDIRECTS: usize = 5;
const MAX_FILE_BYTES: usize = 2 << 30;
const MAX_SILENCE: Duration = Duration::from_secs(60);

type Result<T, E = Box<dyn std::error::Error + Send + Sync>> = std::result::Result<T, E>;

#[derive(Clone)]
pub struct Repository {
    /// `owner/name`.
    id: String,
}

/// A file that the hub has begun to send.
struct Download {
    commit: Option<String>,
    body: Incoming,
}

impl fmt::Display for Repository {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.id)
    }
}

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

fn is_plain_name(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_alphanumeric())
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_.".contains(letter))
}

impl Repository {
    pub(super) fn named(id: &str) -> Option<Self> {
        let (owner, name) = id.split_once('/')?;
        (is_plain_name(owner) && is_plain_name(name)).then(|| Self { id: id.into() })
    }

    /// It holds `refs/main`, which names a commit, and that commit's files in `snapshots/<commit>`.
    fn folder(&self) -> Result<PathBuf> {
        let under = |name, path| variable(name).map(|folder| PathBuf::from(folder).join(path));
        let cache = under("HF_HUB_CACHE", "")
            .or_else(|| under("HF_HOME", "hub"))
            .or_else(|| under("XDG_CACHE_HOME", "huggingface/hub"))
            .or_else(|| Some(env::home_dir()?.join(".cache/huggingface/hub")));
        Ok(cache.ok_or("this user has no home folder")?.join(format!("models--{}", self.id.replace('/', "--"))))
    }

    pub(super) fn cached(&self) -> Option<PathBuf> {
        let folder = self.folder().ok()?;
        let snapshot = folder.join("snapshots").join(fs::read_to_string(folder.join("refs/main")).ok()?.trim());
        REQUIRED_FILES.iter().all(|file| snapshot.join(file).is_file()).then_some(snapshot)
    }

    /// Whether the hub has the model, and the cache can take it.
    pub(super) async fn probe(&self) -> Result<(), String> {
        let probing = async { self.main_commit(&Egress::unguarded()).await.and_then(|_| self.scratch_file()) };
        probing.await.map(drop).map_err(|cause| cause.to_string())
    }

    /// Gives the folder that then has the model's files.
    pub(super) async fn fetch(&self) -> Result<PathBuf, String> {
        tracing::info!("fetching the embedding model {self}");
        self.fetch_main(&Egress::unguarded()).await.map_err(|cause| cause.to_string())
    }

    async fn fetch_main(&self, egress: &Egress) -> Result<PathBuf> {
        let commit = self.main_commit(egress).await?;
        let snapshot = PathBuf::from("snapshots").join(&commit);
        // The optional ones first, since a snapshot counts as whole once it has the others.
        for file in OPTIONAL_FILES.into_iter().chain(REQUIRED_FILES) {
            match self.open(egress, Method::GET, &commit, file).await? {
                Some(download) => self.keep(self.receive(download.body).await?, snapshot.join(file))?,
                None if OPTIONAL_FILES.contains(&file) => {}
                None => return Err(format!("it has no {file}").into()),
            }
        }
        let reference = self.scratch_file()?;
        fs::write(&reference, commit)?;
        self.keep(reference, "refs/main".into())?;
        Ok(self.folder()?.join(snapshot))
    }

    async fn main_commit(&self, egress: &Egress) -> Result<String> {
        // Some mirrors name it only in answer to a HEAD, which is how the hub's own clients ask.
        let download = self.open(egress, Method::HEAD, "main", REQUIRED_FILES[0]).await?;
        let download = download.ok_or("the hub has no such model")?;
        Ok(download.commit.filter(|commit| is_plain_name(commit)).ok_or("the answer is not a model hub's")?)
    }

    async fn open(&self, egress: &Egress, method: Method, revision: &str, file: &str) -> Result<Option<Download>> {
        if variable("HF_HUB_OFFLINE").is_some_and(|value| ["1", "on", "true", "yes"].contains(&&*value.to_lowercase()))
        {
            return Err("it is not in the cache, and HF_HUB_OFFLINE is set".into());
        }
        let endpoint = variable("HF_ENDPOINT").unwrap_or_else(|| "https://huggingface.co".into());
        let mut url = Url::parse(&format!("{}/{self}/resolve/{revision}/{file}", endpoint.trim_end_matches('/')))?;
        let mut commit = None;
        for _ in 0..=MAX_REDIRECTS {
            let request = Request::builder().method(&method).uri(url.as_str());
            let request = request.header(header::USER_AGENT, "Beeuni").body(Bytes::new())?;
            let response =
                timeout(MAX_SILENCE, egress.send(request)).await.map_err(|_| "the hub does not answer")??;
            let header = |name: &str| response.headers().get(name)?.to_str().ok().map(str::to_owned);
            // The hub says it, and the host that it sends large files from does not.
            commit = commit.or(header("x-repo-commit"));
            match (response.status(), header("location")) {
                (StatusCode::OK, _) => return Ok(Some(Download { commit, body: response.into_body() })),
                (StatusCode::NOT_FOUND, _) => return Ok(None),
                (status, Some(location)) if status.is_redirection() => url = url.join(&location)?,
                (status, _) => return Err(format!("{} answered {status}", url.origin().ascii_serialization()).into()),
            }
        }
        Err("the hub redirects without end".into())
    }

    async fn receive(&self, body: Incoming) -> Result<NamedTempFile> {
        let (received, mut body) = (self.scratch_file()?, Limited::new(body, MAX_FILE_BYTES));
        let mut file = tokio::fs::File::from_std(received.reopen()?);
        while let Some(frame) = timeout(MAX_SILENCE, body.frame()).await.map_err(|_| "the download stalled")? {
            let frame = frame.map_err(|cause| format!("the download broke off ({cause})"))?;
            file.write_all(frame.data_ref().map_or(&[], |bytes| bytes)).await?;
        }
        file.flush().await?;
        file.sync_all().await?;
        Ok(received)
    }

    fn scratch_file(&self) -> Result<NamedTempFile> {
        let folder = self.folder()?;
        // With the usual mode, and not a temporary file's private one, since a cache can be shared.
        let create = |()| tempfile::Builder::new().make_in(&folder, |path| fs::File::create_new(path));
        let file = fs::create_dir_all(&folder).and_then(create);
        Ok(file.map_err(|cause| format!("cannot write in {} ({cause})", folder.display()))?)
    }

    /// Renames it into place, so that no reader sees half a file.
    fn keep(&self, file: NamedTempFile, path: PathBuf) -> Result<()> {
        let path = self.folder()?.join(path);
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        Ok(file.persist(path).map(drop)?)
    }
}
