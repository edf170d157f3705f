//! A list of files, a page at a time.

use std::fmt;

use super::PAGE_CHARS;
use crate::{access::words, listed, operation::types};

words! {
    EntryKind { File = "file", Folder = "folder", Symlink = "symlink", Submodule = "submodule" }
}

types! {
    FileEntry {
        path: String,
        kind: EntryKind,
        /// In bytes, where it is known without reading the file.
        #[serde(skip_serializing_if = "Option::is_none")]
        size: Option<u64>,
    }

    FileListing {
        entries: Vec<FileEntry>,
        /// The `offset` of the next page, if there is one.
        next_offset: Option<u64>,
    }
}

impl FileListing {
    /// Takes from `entries` no more than the page needs. They must come in the same order each time.
    pub fn page(entries: impl IntoIterator<Item = FileEntry>, offset: Option<u64>) -> Self {
        let offset = offset.unwrap_or(0);
        let (mut page, mut chars) = (Vec::new(), 0);
        for entry in entries.into_iter().skip(offset.try_into().unwrap_or(usize::MAX)) {
            chars += entry.path.chars().count() + 2;
            if chars > PAGE_CHARS && !page.is_empty() {
                return Self { next_offset: Some(offset + page.len() as u64), entries: page };
            }
            page.push(entry);
        }
        Self { entries: page, next_offset: None }
    }
}

/// One line. A name that would break the line is quoted.
impl fmt::Display for FileEntry {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let slash = if matches!(self.kind, EntryKind::Folder | EntryKind::Submodule) { "/" } else { "" };
        write!(formatter, "{}{slash}", listed(&self.path))
    }
}

impl fmt::Display for FileListing {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.entries.iter().try_for_each(|entry| writeln!(formatter, "{entry}"))?;
        self.next_offset.map_or(Ok(()), |offset| write!(formatter, "More follows. Continue with offset={offset}"))
    }
}
