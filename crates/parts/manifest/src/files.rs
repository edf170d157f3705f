use crate::Fault;

/// A tree of files, such as a commit. Paths are relative to its root, which is the empty path.
pub trait Files {
    /// The names in a folder, in order. What is not a folder has none.
    fn names(&self, folder: &str) -> Vec<String>;

    /// A file's size, unless the path leads to none.
    fn size(&self, path: &str) -> Option<u64>;

    /// What two files share only if they hold the same bytes.
    fn version(&self, path: &str) -> Option<String>;

    fn read(&self, path: &str) -> Option<Vec<u8>>;
}

/// Paths, in order, with their text.
#[derive(Clone, Copy)]
pub struct FilesInMemory<'a>(pub &'a [(&'a str, &'a str)]);

impl<'a> FilesInMemory<'a> {
    pub fn text(self, path: &str) -> Option<&'a str> {
        self.0.iter().find(|(own, _)| *own == path).map(|(_, text)| *text)
    }

    /// The paths of all files under a folder, from that folder.
    pub fn under(self, folder: &str) -> impl Iterator<Item = &'a str> {
        let prefix = joined(folder, "");
        self.0.iter().filter_map(move |(path, _)| path.strip_prefix(&prefix))
    }
}

impl Files for FilesInMemory<'_> {
    fn names(&self, folder: &str) -> Vec<String> {
        let mut names: Vec<_> = self.under(folder).filter_map(|path| path.split('/').next()).collect();
        names.dedup();
        names.into_iter().map(String::from).collect()
    }

    fn size(&self, path: &str) -> Option<u64> {
        self.text(path).map(|text| text.len() as u64)
    }

    fn version(&self, path: &str) -> Option<String> {
        self.text(path).map(String::from)
    }

    fn read(&self, path: &str) -> Option<Vec<u8>> {
        self.text(path).map(Vec::from)
    }
}

pub(crate) fn joined(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.to_owned() } else { format!("{folder}/{name}") }
}

/// How `path` is spelled under `folder`. Letter case matters only where two names differ by nothing else.
pub(crate) fn spelling(files: &dyn Files, folder: &str, path: &str) -> Option<String> {
    path.split('/').try_fold(folder.to_owned(), |folder, wanted| {
        let alike = files.names(&folder).into_iter().filter(|name| name.eq_ignore_ascii_case(wanted));
        Some(joined(&folder, &alike.min_by_key(|name| name != wanted)?))
    })
}

/// A file's text, with no byte order mark and with plain line breaks.
pub(crate) fn read_text(files: &dyn Files, path: &str, max_kib: u64) -> Result<String, Fault> {
    if files.size(path).is_some_and(|size| size > max_kib << 10) {
        return Err(Fault::new(path, format!("It is over the limit of {max_kib} KiB. Shorten it.")));
    }
    let unreadable = "It is a folder, or a link that leads to no file of the repository. Make it a file.";
    let bytes = files.read(path).ok_or_else(|| Fault::new(path, unreadable))?;
    let text = bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid());
    let text = text.split('\0').next().unwrap_or_default();
    if text.len() < bytes.len() {
        let (line, last) = text.split('\n').zip(1..).last().map_or((1, ""), |(last, line)| (line, last));
        let fault = Fault::new(path, "This is not UTF-8 text. Save the file as UTF-8.");
        return Err(fault.at(line, last.chars().count() as u64 + 1));
    }
    Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n"))
}
