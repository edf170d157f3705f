//! A project's folder on this machine. It may have come from anyone, so nothing in it leads outside it.

mod git;
mod link;
mod snapshot;
mod store;

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use beeuni_manifest::{Config, Files, is_manifest};
pub use git::Remote;
pub use link::{Link, Shipped};
pub use snapshot::Contents;
pub use store::Store;

use crate::failure::{Failure, Result};

pub struct Folder {
    /// With no link in it.
    pub root: PathBuf,
}

impl Folder {
    pub fn at(path: &Path) -> Result<Self> {
        let root = fs::read_dir(path).and_then(|_| path.canonicalize());
        let unusable = |error| Failure::Failed(format!("Cannot open the folder {} ({error}).", path.display()));
        Ok(Self { root: root.map_err(unusable)? })
    }

    /// The nearest folder, from `start` up to the top of its git repository, that has a manifest or a link. Without
    /// one, `start` itself.
    pub fn around(start: &Path) -> Result<Self> {
        let start = Self::at(start)?;
        for root in start.root.ancestors() {
            if [link::FILE, "beeuni.yaml", "beeuni.yml"].iter().any(|mark| root.join(mark).exists()) {
                return Ok(Self { root: root.into() });
            }
            if root.join(".git").exists() {
                break;
            }
        }
        Ok(start)
    }

    pub fn current() -> Result<Self> {
        Self::around(Path::new("."))
    }

    pub fn has_manifest(&self) -> bool {
        self.names("").iter().any(|name| is_manifest(name))
    }

    pub fn config(&self) -> Result<Config> {
        Config::load(self).map_err(|fault| Failure::Failed(fault.to_string()))
    }

    /// Where a path leads, if that is inside the folder.
    pub fn find(&self, path: impl AsRef<Path>) -> Option<PathBuf> {
        self.root.join(path).canonicalize().ok().filter(|found| found.starts_with(&self.root))
    }

    fn file(&self, path: &str) -> Option<PathBuf> {
        self.find(path).filter(|found| found.is_file())
    }

    /// A file that is there is replaced whole, and keeps its permissions.
    pub fn write(&self, path: &str, text: &str) -> Result {
        let write = || {
            let file = self.find(path).unwrap_or_else(|| self.root.join(path));
            let parent = file.parent().unwrap_or(&self.root);
            let existing = parent.ancestors().find(|folder| folder.exists()).and_then(|folder| self.find(folder));
            existing.ok_or_else(|| io::Error::other("a link on its path leads out of the folder"))?;
            fs::create_dir_all(parent)?;
            let Ok(old) = fs::metadata(&file) else { return fs::File::create_new(file)?.write_all(text.as_bytes()) };
            let mut next = tempfile::NamedTempFile::new_in(parent)?;
            next.write_all(text.as_bytes())?;
            next.as_file().set_permissions(old.permissions())?;
            next.persist(&file).map(drop).map_err(io::Error::from)
        };
        write().map_err(|error| Failure::Failed(format!("Cannot write {} ({error}).", self.root.join(path).display())))
    }
}

impl Files for Folder {
    fn names(&self, folder: &str) -> Vec<String> {
        let entries = self.find(folder).and_then(|folder| folder.read_dir().ok()).into_iter().flatten().flatten();
        let mut names: Vec<_> = entries.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect();
        names.sort();
        names
    }

    fn size(&self, path: &str) -> Option<u64> {
        Some(self.file(path)?.metadata().ok()?.len())
    }

    fn version(&self, path: &str) -> Option<String> {
        Some(self.file(path)?.display().to_string())
    }

    fn read(&self, path: &str) -> Option<Vec<u8>> {
        fs::read(self.file(path)?).ok()
    }
}
