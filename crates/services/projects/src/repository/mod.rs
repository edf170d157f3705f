//! Bare repositories on disk. The system's git writes their objects, and gix reads them.
//!
//! Sandboxes borrow a repository's objects, so no object is ever removed.

mod commit;
mod compare;
mod git;
mod history;
mod incoming;
mod merge;
mod read;
mod tree;

use std::{
    fs::{self, File},
    io,
    ops::Deref,
    path::{Path, PathBuf},
};

use beeuni_api::ProjectId;
use beeuni_core::{Error, Result};
pub(crate) use commit::{Author, Commit, FileChange};
pub(crate) use compare::Comparison;
pub(crate) use git::{Git, TOLERATED_FLAWS, unreadable};
pub(crate) use history::{Distance, Walk};
pub(crate) use incoming::Incoming;
pub(crate) use merge::Merge;
pub(crate) use read::Revision;
use tempfile::TempDir;
use tokio::task::spawn_blocking;
pub(crate) use tree::{Blob, Search, Tree};

/// Each push adds a pack, and each pack slows every look-up a little.
const MAX_PACKS: usize = 32;

pub(crate) struct Repositories {
    folder: PathBuf,
    drafts: PathBuf,
}

impl Repositories {
    pub(crate) fn open(data_dir: &Path) -> io::Result<Self> {
        let folder = data_dir.join("repositories");
        let drafts = folder.join("drafts");
        // Those that a crash left. One whose git still runs goes at the next start.
        let _ = fs::remove_dir_all(&drafts);
        fs::create_dir_all(&drafts)?;
        Ok(Self { folder, drafts })
    }

    pub(crate) fn of(&self, project_id: ProjectId) -> Repository {
        Repository(self.folder.join(format!("{project_id}.git")))
    }

    /// An empty folder, which goes when the draft is dropped.
    pub(crate) fn draft(&self) -> io::Result<Draft> {
        let folder = TempDir::new_in(&self.drafts)?;
        Ok(Draft { repository: Repository(folder.path().into()), folder })
    }
}

pub(crate) struct Draft {
    repository: Repository,
    folder: TempDir,
}

impl Deref for Draft {
    type Target = Repository;

    fn deref(&self) -> &Repository {
        &self.repository
    }
}

impl Draft {
    /// Makes it a project's repository, durably.
    pub(crate) async fn install(self, target: Repository, default_branch: &str) -> Result<()> {
        fs::write(self.0.join("HEAD"), format!("ref: refs/heads/{default_branch}\n"))?;
        fs::write(self.0.join("config"), "[core]\n\trepositoryformatversion = 0\n\tbare = true\n")?;
        let install = move || {
            sync_tree(self.path())?;
            fs::rename(self.folder.path(), &target.0)?;
            sync(&target.0.with_file_name(""))
        };
        Ok(spawn_blocking(install).await??)
    }
}

#[derive(Clone)]
pub(crate) struct Repository(PathBuf);

impl Repository {
    pub(crate) fn path(&self) -> &Path {
        &self.0
    }

    pub(crate) fn git(&self, arguments: &[&str]) -> Git {
        Git::new(&self.0, arguments)
    }

    pub(crate) fn upload_pack(&self, is_version_2: bool, flags: &[&str]) -> Git {
        let git = self.git(&[&["upload-pack", "--stateless-rpc"], flags, &["."]].concat());
        let git = git.config("uploadpack.allowFilter", "true").config("uploadpack.allowAnySHA1InWant", "true");
        git.env("GIT_PROTOCOL", if is_version_2 { "version=2" } else { "version=0" })
    }

    /// Makes an empty folder into a repository.
    pub(crate) fn lay_out(&self) -> io::Result<()> {
        for folder in ["objects/info", "objects/pack", "refs/heads"] {
            fs::create_dir_all(self.0.join(folder))?;
        }
        fs::write(self.0.join("HEAD"), "ref: refs/heads/main\n")
    }

    pub(crate) async fn remove(&self) -> Result<()> {
        match tokio::fs::remove_dir_all(&self.0).await {
            Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error.into()),
            _ => Ok(()),
        }
    }

    fn pack_folder(&self) -> PathBuf {
        self.0.join("objects/pack")
    }

    fn pack_files(&self) -> impl Iterator<Item = fs::DirEntry> + use<> {
        fs::read_dir(self.pack_folder()).into_iter().flatten().flatten()
    }

    pub(crate) fn packed_bytes(&self) -> u64 {
        self.pack_files().filter_map(|file| file.metadata().ok()).map(|file| file.len()).sum()
    }

    pub(crate) fn needs_tidying(&self) -> bool {
        self.has_many_packs() || self.needs_graph()
    }

    fn has_many_packs(&self) -> bool {
        self.pack_files().filter(is_index).count() > MAX_PACKS
    }

    /// Merges small packs, and indexes the history. A geometric repack keeps every object, reachable or not.
    pub(crate) async fn tidy(&self) -> Result<()> {
        if self.has_many_packs() {
            let repack = self.git(&["repack", "-d", "-n", "--quiet", "--geometric=2"]);
            repack.config("repack.writeBitmaps", "false").run("").await?.map_err(Error::internal)?;
        }
        if self.needs_graph() { self.write_graph().await } else { Ok(()) }
    }

    fn branch_file(&self, branch: &str) -> PathBuf {
        self.0.join("refs/heads").join(branch)
    }

    pub(crate) fn branch_file_holds(&self, branch: &str, commit: &str) -> bool {
        fs::read(self.branch_file(branch)).is_ok_and(|held| held.trim_ascii() == commit.as_bytes())
    }

    /// Only for the default branch, which git never writes. So no lock file, which a crash could leave, is in the way.
    pub(crate) fn write_branch_file(&self, branch: &str, commit: &str) -> io::Result<()> {
        let (file, next) = (self.branch_file(branch), self.0.join("NEXT_MAIN"));
        fs::create_dir_all(file.with_file_name(""))?;
        fs::write(&next, format!("{commit}\n"))?;
        fs::rename(next, file)
    }

    /// Moves each ref (name, old id, new id) durably, if all are still at their old ids. Else gives git's complaint.
    pub(crate) async fn update_refs(&self, updates: &[[&str; 3]]) -> Result<Result<(), String>> {
        let script: String = updates.iter().map(|[name, old, new]| format!("update {name}\0{new}\0{old}\0")).collect();
        let updated = self.git(&["update-ref", "--no-deref", "--stdin", "-z"]).run(script).await?;

        // Git makes each file durable, but not its entry in a folder.
        let folders = updates.iter().flat_map(|[name, ..]| Path::new(name).ancestors().skip(1));
        let folders: std::collections::BTreeSet<_> = folders.map(|folder| self.0.join(folder)).collect();
        spawn_blocking(move || folders.iter().filter(|folder| folder.is_dir()).try_for_each(|folder| sync(folder)))
            .await??;
        Ok(updated.map(drop))
    }
}

fn is_index(file: &fs::DirEntry) -> bool {
    file.path().extension().is_some_and(|extension| extension == "idx")
}

fn sync(path: &Path) -> io::Result<()> {
    File::open(path)?.sync_all()
}

fn sync_tree(path: &Path) -> io::Result<()> {
    if path.is_dir() {
        fs::read_dir(path)?.try_for_each(|entry| sync_tree(&entry?.path()))?;
    }
    sync(path)
}
