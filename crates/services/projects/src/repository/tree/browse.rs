//! One path of a commit, as a person looks at it.

use beeuni_api::{
    Problem,
    browse::RepositoryEntry,
    excerpt,
    files::{EntryKind, FileEntry},
};
use beeuni_core::Result;

use super::{Node, Tree};

const PAGE_ENTRIES: usize = 500;
/// Git holds the name of each in memory as it packs them.
const MAX_ARCHIVED_FILES: usize = 1_000_000;
const READMES: [&str; 5] = ["readme.md", "readme.markdown", "readme", "readme.txt", "readme.rst"];

impl Node {
    fn name(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or_default()
    }
}

impl Tree<'_> {
    pub(crate) fn browse(&self, path: &str, offset: u64) -> Result<RepositoryEntry> {
        let node = self.require(path)?;
        let mut children = self.children(&node, |_| true)?;
        children.sort_by_cached_key(|child| {
            (!matches!(child.kind, EntryKind::Folder | EntryKind::Submodule), child.name().to_lowercase())
        });
        let readme = READMES.iter().find_map(|readme| {
            children.iter().find(|child| child.kind != EntryKind::Folder && child.name().eq_ignore_ascii_case(readme))
        });

        let page = children.iter().skip(offset.try_into().unwrap_or(usize::MAX)).take(PAGE_ENTRIES).map(|child| {
            let size = (child.kind == EntryKind::File).then(|| self.size(child)).transpose()?;
            Ok(FileEntry { path: child.path.clone(), kind: child.kind, size })
        });
        let size = if node.kind == EntryKind::File { self.size(&node)? } else { children.len() as u64 };
        Ok(RepositoryEntry {
            commit: self.commit.to_string(),
            entries: page.collect::<Result<_>>()?,
            next_offset: offset.checked_add(PAGE_ENTRIES as u64).filter(|next| *next < children.len() as u64),
            readme: readme.map(|readme| readme.path.clone()),
            path: node.path,
            kind: node.kind,
            version: node.id.to_string(),
            size,
        })
    }

    /// What to give `git archive` for a folder, and the folder's name unless it is the top one.
    pub(crate) fn archived(&self, path: &str) -> Result<(String, Option<String>)> {
        let folder = self.require(path)?;
        if folder.kind != EntryKind::Folder {
            let detail = format!("{} is no folder. Download it as a file.", excerpt(path));
            return Err(Problem::invalid_input(detail).into());
        }
        if self.files_under(folder.clone()).nth(MAX_ARCHIVED_FILES).transpose()?.is_some() {
            let detail = format!("An archive holds at most {MAX_ARCHIVED_FILES} files. Download a subfolder.");
            return Err(Problem::too_large(detail).into());
        }
        // From a commit, git takes the files' times.
        Ok(match folder.name() {
            "" => (self.commit.to_string(), None),
            name => (folder.id.to_string(), Some(name.into())),
        })
    }
}
