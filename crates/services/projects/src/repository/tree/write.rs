//! A commit's files by their exact paths, and where a write to one would go.

use beeuni_api::{Problem, excerpt, files::EntryKind};
use beeuni_core::{Error, Result};
use gix::{ObjectId, validate::path};

use super::{MAX_BLOB_IN_MEMORY, Node, Tree};
use crate::repository::FileChange;

const MAX_NAME_BYTES: usize = 255;
const MAX_PATH_BYTES: usize = 1024;

/// The steps of a path that git can check out.
fn steps(typed: &str) -> Result<Vec<&str>, Problem> {
    let steps: Vec<_> = typed.split('/').filter(|step| !matches!(*step, "" | ".")).collect();
    let rules = path::component::Options { protect_windows: false, protect_hfs: true, protect_ntfs: true };
    let is_name = |step: &&str| {
        step.len() <= MAX_NAME_BYTES
            && *step != ".."
            && !step.contains(char::is_control)
            && step
                .split('\\')
                .filter(|part| !part.is_empty())
                .all(|part| path::component(part.into(), None, rules).is_ok())
    };
    if steps.is_empty() || typed.len() > MAX_PATH_BYTES || typed.ends_with('/') || !steps.iter().all(is_name) {
        return Err(Problem::invalid_input(format!(
            "{} cannot be a file's path. Give one inside the repository, such as docs/notes.md, with no `..` or \
             `.git`, of up to {MAX_PATH_BYTES} bytes and {MAX_NAME_BYTES} a name.",
            excerpt(typed)
        )));
    }
    Ok(steps)
}

impl Tree<'_> {
    pub(crate) fn id(&self) -> ObjectId {
        self.root
    }

    /// The entry at just this path, with no link followed.
    fn entry(&self, path: &str) -> Result<Option<gix::object::tree::Entry<'_>>> {
        let root = self.git.find_tree(self.root).map_err(Error::internal)?;
        root.lookup_entry(path.split('/').map(str::as_bytes)).map_err(Error::internal)
    }

    /// The content of a file or a link, as a diff has it, unless it is large.
    pub(crate) fn small_blob(&self, path: &str) -> Result<Option<Vec<u8>>> {
        let Some(id) = self.blob_id(path)? else { return Ok(None) };
        let node = Node { path: path.into(), kind: EntryKind::File, id };
        (self.size(&node)? <= MAX_BLOB_IN_MEMORY).then(|| self.bytes(&node)).transpose()
    }

    fn blob_id(&self, path: &str) -> Result<Option<ObjectId>> {
        Ok(self.entry(path)?.filter(|entry| entry.mode().is_blob_or_symlink()).map(|entry| entry.object_id()))
    }

    /// Follows links as a write in a checkout would, and keeps the file's mode.
    pub(crate) fn writing(&self, typed: &str, content: Vec<u8>) -> Result<FileChange> {
        let steps = steps(typed)?;
        let mut path = String::new();
        for (taken, step) in (1..).zip(&steps) {
            path = [&*path, step].join("/").trim_start_matches('/').into();
            let needed = if taken == steps.len() { EntryKind::File } else { EntryKind::Folder };
            match self.find(&path)? {
                Some(node) if node.kind == needed => path = node.path,
                None if self.entry(&path)?.is_none() => {
                    let path = [&[&*path], &steps[taken..]].concat().join("/");
                    return Ok(FileChange { path, content: Some(content), is_executable: false });
                }
                _ => {
                    let (typed, path) = (excerpt(typed), excerpt(&path));
                    let detail =
                        format!("{typed} cannot be written, since {path} is no {needed}. Choose another path.");
                    return Err(Problem::conflict(detail).into());
                }
            }
        }
        let is_executable = self.entry(&path)?.is_some_and(|entry| entry.mode().is_executable());
        Ok(FileChange { path, content: Some(content), is_executable })
    }

    pub(crate) fn removal(&self, typed: &str) -> Result<FileChange> {
        let path = steps(typed)?.join("/");
        if self.blob_id(&path)?.is_none() {
            let detail = format!("There is no file {} to remove. `beeuni files ls` lists them.", excerpt(typed));
            return Err(Problem::not_found(detail).into());
        }
        Ok(FileChange { path, content: None, is_executable: false })
    }
}
