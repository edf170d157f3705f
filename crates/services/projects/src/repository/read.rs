//! Reads a repository in this process.

use beeuni_api::{Body, Problem, excerpt, files::Branch, history::Commit};
use beeuni_core::{Error, Result};
use beeuni_manifest::Config;
use bytes::Bytes;
use gix::{ObjectId, bstr::ByteSlice};
use tokio::task::spawn_blocking;

use super::{Blob, Repository, Tree, history::describe};
use crate::state::ProjectRow;

const OBJECT_CACHE_BYTES: usize = 8 << 20;

/// A branch, tag or commit that a caller named.
pub(crate) struct Revision {
    pub(crate) project: ProjectRow,
    /// Without one, the default branch.
    pub(crate) name: Option<String>,
}

impl Revision {
    pub(super) fn resolve(&self, git: &gix::Repository) -> Result<ObjectId, Problem> {
        let ProjectRow { default_branch, main_commit, .. } = &self.project;
        let typed = self.name.as_deref().map(str::trim).filter(|name| !name.is_empty()).unwrap_or("HEAD");
        // Of git's own syntax only ancestors are offered, since the rest can search all history.
        let name = typed.split(['~', '^']).next().unwrap_or_default();
        let ancestor =
            Some(&typed[name.len()..]).filter(|steps| steps.bytes().all(|step| b"~^0123456789".contains(&step)));

        let start = if name == "HEAD" || name.strip_prefix("refs/heads/").unwrap_or(name) == default_branch {
            Some(main_commit.clone())
        } else {
            let full_names = ["refs/heads/", "refs/tags/", ""].map(|folder| format!("{folder}{name}"));
            let mut full_names = full_names.iter().filter(|full_name| full_name.starts_with("refs/"));
            let found = full_names.find_map(|full_name| git.try_find_reference(full_name).ok()??.try_id());
            found.map(|id| id.to_string()).or_else(|| gix::hash::Prefix::from_hex(name).ok().map(|_| name.into()))
        };
        let commit = start
            .zip(ancestor)
            .and_then(|(start, ancestor)| git.rev_parse_single(&*format!("{start}{ancestor}^{{commit}}")).ok());
        commit.map(gix::Id::detach).ok_or_else(|| {
            Problem::not_found(format!(
                "There is no branch, tag or commit {}. `beeuni files branches` lists the branches; \
                 a session's is there once it has been pushed.",
                excerpt(typed)
            ))
        })
    }
}

pub(super) fn object_id(hex: &str) -> Result<ObjectId> {
    ObjectId::from_hex(hex.as_bytes()).map_err(Error::internal)
}

impl Repository {
    /// Opens it afresh, which is cheap, and holds no file open afterwards.
    pub(super) async fn read<T: Send + 'static>(
        &self,
        read: impl FnOnce(&gix::Repository) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let path = self.0.clone();
        let opened = move || {
            let options = gix::open::Options::isolated().open_path_as_is(true);
            let mut git = gix::open_opts(path, options).map_err(Error::internal)?;
            git.object_cache_size_if_unset(OBJECT_CACHE_BYTES);
            read(&git)
        };
        spawn_blocking(opened).await?
    }

    pub(crate) async fn read_tree<T: Send + 'static>(
        &self,
        revision: Revision,
        read: impl FnOnce(&Tree<'_>) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.read(move |git| read(&Tree::of(git, revision.resolve(git)?)?)).await
    }

    pub(crate) async fn at_commit<T: Send + 'static>(
        &self,
        commit: &str,
        read: impl FnOnce(&Tree<'_>) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let commit = object_id(commit)?;
        self.read(move |git| read(&Tree::of(git, commit)?)).await
    }

    pub(crate) async fn config_at(&self, commit: &str) -> Result<Config> {
        let config = self.at_commit(commit, |tree| tree.as_files(Config::load)).await?;
        Ok(config.map_err(|fault| Problem::invalid_input(fault.to_string()).with_code("invalid_manifest"))?)
    }

    pub(crate) async fn blob(&self, id: &str) -> Result<Vec<u8>> {
        let id = object_id(id)?;
        self.read(move |git| Ok(git.find_blob(id).map_err(Error::internal)?.take_data())).await
    }

    pub(crate) fn bytes_of(&self, blob: Blob) -> Result<Body> {
        match blob {
            Blob::Small(bytes) => Ok(bytes.into()),
            Blob::Large(id) => self.git(&["cat-file", "blob", &id.to_string()]).stream(Bytes::new()),
        }
    }

    /// The kind of each object that is there.
    pub(crate) async fn kinds(&self, ids: Vec<String>) -> Result<Vec<Option<gix::objs::Kind>>> {
        let kind = |git: &gix::Repository, id: &str| Some(git.find_header(object_id(id).ok()?).ok()?.kind());
        self.read(move |git| Ok(ids.iter().map(|id| kind(git, id)).collect())).await
    }

    pub(crate) async fn descends(&self, commit: &str, ancestor: &str) -> Result<bool> {
        let (commit, ancestor) = (object_id(commit)?, object_id(ancestor)?);
        self.read(move |git| {
            Ok(git.has_object(ancestor)
                && git.merge_base(commit, ancestor).map_err(Error::internal)?.is_some_and(|base| base == ancestor))
        })
        .await
    }

    /// Where a branch other than the default one stands, if there is one of that name.
    pub(crate) async fn branch_tip(&self, branch: &str) -> Result<Option<String>> {
        let name = format!("refs/heads/{branch}");
        let tip = move |git: &gix::Repository| Some(git.try_find_reference(&name).ok()??.try_id()?.to_string());
        self.read(move |git| Ok(tip(git))).await
    }

    /// Up to `limit` branches: the default one and then the rest by name, or those that come `after` one. Each
    /// name holds `part`, in any letter case.
    pub(crate) async fn branches(
        &self,
        project: ProjectRow,
        after: Option<String>,
        part: &str,
        limit: usize,
    ) -> Result<Vec<Branch>> {
        let ProjectRow { default_branch, main_commit, .. } = project;
        let part = part.to_lowercase();
        self.read(move |git| {
            let main = after.is_none().then_some((default_branch.clone(), object_id(&main_commit)?));
            let after = after.filter(|after| *after != default_branch).unwrap_or_default();
            let references = git.references().map_err(Error::internal)?;
            let others = references.local_branches().map_err(Error::internal)?.flatten().filter_map(|branch| {
                let name = branch.name().as_bstr().strip_prefix(b"refs/heads/")?.to_str_lossy().into_owned();
                (name > after && name != default_branch).then_some((name, branch.try_id()?.detach()))
            });
            let wanted = main.into_iter().chain(others).filter(|(name, _)| name.to_lowercase().contains(&part));
            let branches = wanted.take(limit).map(|(name, id)| {
                let Commit { commit, subject, committed_at, .. } = describe(git, id, false)?;
                let is_default = name == default_branch;
                Ok(Branch { is_default, name, commit, subject, committed_at, ahead: None, behind: None })
            });
            branches.collect()
        })
        .await
    }
}
