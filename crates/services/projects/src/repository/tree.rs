//! The files of one commit.

mod browse;
mod search;
mod write;

use std::cell::{Cell, RefCell};

use beeuni_api::{
    Problem, excerpt,
    files::{EntryKind, FileEntry, FileListing},
};
use beeuni_core::{Error, Result};
use beeuni_manifest::Files;
use gix::{ObjectId, bstr::ByteSlice, objs::tree::EntryKind as Mode};
pub(crate) use search::Search;

const MAX_LINKS: usize = 16;
const MAX_LINK_BYTES: u64 = 4096;
const MAX_BLOB_IN_MEMORY: u64 = 4 << 20;
/// A few small trees can name billions of files.
const MAX_WALKED: usize = 10_000_000;

pub(crate) struct Tree<'a> {
    git: &'a gix::Repository,
    pub(crate) commit: ObjectId,
    root: ObjectId,
    /// How many entries of folders have been read.
    walked: Cell<usize>,
}

pub(crate) enum Blob {
    Small(Vec<u8>),
    Large(ObjectId),
}

#[derive(Clone)]
struct Node {
    path: String,
    kind: EntryKind,
    id: ObjectId,
}

impl Node {
    fn child(&self, entry: &gix::objs::tree::EntryRef<'_>) -> Self {
        let (name, slash) = (entry.filename.to_str_lossy(), if self.path.is_empty() { "" } else { "/" });
        let kind = match entry.mode.kind() {
            Mode::Blob | Mode::BlobExecutable => EntryKind::File,
            Mode::Tree => EntryKind::Folder,
            Mode::Link => EntryKind::Symlink,
            Mode::Commit => EntryKind::Submodule,
        };
        Self { path: [&self.path, slash, &name].concat(), kind, id: entry.oid.into() }
    }
}

impl<'a> Tree<'a> {
    pub(super) fn of(git: &'a gix::Repository, commit: ObjectId) -> Result<Self> {
        let root = git.find_commit(commit).and_then(|commit| commit.tree_id()).map_err(Error::internal)?;
        Ok(Self { git, commit, root: root.detach(), walked: Cell::new(0) })
    }

    fn children(&self, folder: &Node, wanted: impl Fn(&[u8]) -> bool) -> Result<Vec<Node>> {
        if folder.kind != EntryKind::Folder {
            return Ok(Vec::new());
        }
        let tree = self.git.find_tree(folder.id).map_err(Error::internal)?;
        let entries = tree.decode().map_err(Error::internal)?.entries;
        self.walked.update(|walked| walked + entries.len());
        if self.walked.get() > MAX_WALKED {
            let detail =
                format!("This reads over {MAX_WALKED} entries of folders. Use smaller folders, or a subfolder.");
            return Err(Problem::too_large(detail).into());
        }
        Ok(entries.iter().filter(|entry| wanted(entry.filename)).map(|entry| folder.child(entry)).collect())
    }

    fn size(&self, node: &Node) -> Result<u64> {
        Ok(self.git.find_header(node.id).map_err(Error::internal)?.size())
    }

    fn bytes(&self, node: &Node) -> Result<Vec<u8>> {
        Ok(self.git.find_blob(node.id).map_err(Error::internal)?.take_data())
    }

    /// Follows links as a checkout would, so long as they stay inside it.
    fn find(&self, path: &str) -> Result<Option<Node>> {
        let mut trail = vec![Node { path: String::new(), kind: EntryKind::Folder, id: self.root }];
        let mut steps: Vec<String> = path.rsplit('/').map(String::from).collect();
        let mut links = 0;
        while let (Some(step), Some(here)) = (steps.pop(), trail.last()) {
            match &*step {
                "" | "." => {}
                ".." => drop(trail.pop()),
                step => match self.children(here, |name| name.to_str_lossy() == step)?.pop() {
                    Some(node) if node.kind != EntryKind::Symlink => trail.push(node),
                    Some(link) if links < MAX_LINKS && self.size(&link)? <= MAX_LINK_BYTES => {
                        let target = String::from_utf8_lossy(&self.bytes(&link)?).into_owned();
                        if target.starts_with('/') {
                            return Ok(None);
                        }
                        steps.extend(target.rsplit('/').map(String::from));
                        links += 1;
                    }
                    _ => return Ok(None),
                },
            }
        }
        Ok(trail.pop())
    }

    fn require(&self, path: &str) -> Result<Node> {
        Ok(self.find(path)?.ok_or_else(|| {
            let listing = "`list_files` or `beeuni files ls` shows what is there";
            Problem::not_found(format!("{} leads to nothing in the repository. {listing}.", excerpt(path)))
        })?)
    }

    pub(crate) fn file(&self, path: &str) -> Result<Blob> {
        let node = self.require(path)?;
        let not_a_file = |what| Err(Problem::invalid_input(format!("{} is {what}", excerpt(path))).into());
        match node.kind {
            EntryKind::Folder => not_a_file("a folder. `list_files` or `beeuni files ls` shows what is in it."),
            EntryKind::Submodule => not_a_file("a submodule. Its files are in another repository: clone that."),
            _ if self.size(&node)? > MAX_BLOB_IN_MEMORY => Ok(Blob::Large(node.id)),
            _ => Ok(Blob::Small(self.bytes(&node)?)),
        }
    }

    /// All that is no folder, in git's order. A failure is the last item.
    fn files_under(&self, start: Node) -> impl Iterator<Item = Result<Node>> {
        let mut pending = vec![start];
        std::iter::from_fn(move || {
            while let Some(folder) = pending.pop_if(|node| node.kind == EntryKind::Folder) {
                match self.children(&folder, |_| true) {
                    Ok(children) => pending.extend(children.into_iter().rev()),
                    Err(error) => {
                        pending.clear();
                        return Some(Err(error));
                    }
                }
            }
            pending.pop().map(Ok)
        })
    }

    /// A page of all the files under a path, in git's order. Each one's path starts as the caller's does.
    pub(crate) fn list(&self, path: &str, offset: Option<u64>) -> Result<FileListing> {
        let steps: Vec<_> = path.split('/').filter(|step| !matches!(*step, "" | ".")).collect();
        let (start, mut failure) = (Node { path: steps.join("/"), ..self.require(path)? }, None);
        let files = self.files_under(start).map_while(|node| node.map_err(|error| failure = Some(error)).ok());
        let files = files.map(|node| FileEntry { path: node.path, kind: node.kind, size: None });
        let page = FileListing::page(files, offset);
        failure.map_or(Ok(page), Err)
    }

    pub(crate) fn as_files<T>(&self, read: impl FnOnce(&dyn Files) -> T) -> Result<T> {
        let files = Declarations { tree: self, failure: RefCell::default() };
        let outcome = read(&files);
        // A file that could not be read must not pass for one that is absent.
        files.failure.into_inner().map_or(Ok(outcome), Err)
    }
}

struct Declarations<'a> {
    tree: &'a Tree<'a>,
    failure: RefCell<Option<Error>>,
}

impl Declarations<'_> {
    fn at<T>(&self, path: &str, kind: EntryKind, read: impl FnOnce(&Node) -> Result<T>) -> Option<T> {
        let found =
            self.tree.find(path).and_then(|node| node.filter(|node| node.kind == kind).as_ref().map(read).transpose());
        found.map_err(|error| self.failure.replace(Some(error))).ok()?
    }
}

impl Files for Declarations<'_> {
    fn names(&self, folder: &str) -> Vec<String> {
        let children = self.at(folder, EntryKind::Folder, |node| self.tree.children(node, |_| true));
        children.iter().flatten().filter_map(|child| child.path.rsplit('/').next()).map(String::from).collect()
    }

    fn size(&self, path: &str) -> Option<u64> {
        self.at(path, EntryKind::File, |node| self.tree.size(node))
    }

    fn version(&self, path: &str) -> Option<String> {
        self.at(path, EntryKind::File, |node| Ok(node.id.to_string()))
    }

    fn read(&self, path: &str) -> Option<Vec<u8>> {
        self.at(path, EntryKind::File, |node| self.tree.bytes(node))
    }
}
