//! What a file browser does: listing names, making folders, moving and deleting.

use std::{
    fs,
    io::{self, ErrorKind},
    path::Path,
};

use super::{
    files::{entries_of, explain, resolve, shown},
    writes::news_mark,
};
use crate::{Error, FileChange, HOME, Names, WORKSPACE};

/// Asks nothing about each entry but a link, which makes it many times quicker than a listing with sizes.
pub(super) fn names(path: &str) -> Result<Names, Error> {
    let mut names = Names::default();
    for entry in entries_of(path)? {
        let is_folder =
            entry.file_type().is_ok_and(|kind| kind.is_dir() || (kind.is_symlink() && entry.path().is_dir()));
        let list = if is_folder { &mut names.folders } else { &mut names.files };
        list.push(entry.file_name().to_string_lossy().into());
    }
    for list in [&mut names.folders, &mut names.files] {
        list.sort_by_cached_key(|name| name.to_lowercase());
    }
    Ok(names)
}

pub(super) fn change(path: &str, change: FileChange) -> Result<(), Error> {
    let path = resolve(path);
    let failed = |error: io::Error| explain(&path, &error);
    match change {
        FileChange::Seen => fs::remove_file(news_mark(&path)).or(Ok(())),
        FileChange::MakeFolder => fs::create_dir_all(&path).map_err(failed),
        FileChange::Move { to } => {
            let to = resolve(&to);
            removable(&path)?;
            if to.symlink_metadata().is_ok() {
                return Err(Error::Changed(format!("{} exists already. Choose another name.", shown(&to))));
            }
            if to.starts_with(&path) {
                return Err(Error::Invalid(format!("{} cannot go into itself. Choose another place.", shown(&path))));
            }
            fs::create_dir_all(to.with_file_name("")).map_err(|error| explain(&to, &error))?;
            fs::rename(&path, &to).map_err(|error| match error.kind() {
                ErrorKind::CrossesDevices => {
                    Error::Invalid("That place is on another mount. Use `mv` in a command.".into())
                }
                _ => failed(error),
            })
        }
        FileChange::Delete { is_recursive } => match (removable(&path)?.is_dir(), is_recursive) {
            (false, _) => fs::remove_file(&path).map_err(failed),
            (true, false) => fs::remove_dir(&path).map_err(failed),
            (true, true) => fs::remove_dir_all(&path).map_err(failed),
        },
    }
}

/// Refuses the folders that a sandbox cannot do without, to which a path that was left empty would lead.
fn removable(path: &Path) -> Result<fs::Metadata, Error> {
    let metadata = path.symlink_metadata().map_err(|error| explain(path, &error))?;
    let is_vital = |real: &Path| [WORKSPACE, HOME, "/tmp"].iter().any(|vital| Path::new(vital).starts_with(real));
    if metadata.is_dir() && path.canonicalize().is_ok_and(|real| is_vital(&real)) {
        return Err(Error::Invalid(format!("The sandbox needs {} itself. Name something in it.", shown(path))));
    }
    Ok(metadata)
}
