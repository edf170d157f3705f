//! Reading and listing files.

use std::{
    fs::{self, File},
    io::{self, ErrorKind, Read},
    os::unix::fs::OpenOptionsExt,
    path::{Path, PathBuf},
};

use tokio::io::{AsyncReadExt, AsyncWriteExt, BufReader};

use super::{blocking, reply};
use crate::{Connection, Entry, EntryKind, Error, HOME, WORKSPACE, protocol::send};

/// The files of `/proc` claim to be empty, and some never end.
const MAX_UNSIZED_BYTES: u64 = 4 << 20;
const MAX_ENTRIES: usize = 100_000;

pub(super) fn resolve(path: &str) -> PathBuf {
    let path = Path::new(path);
    let full =
        path.strip_prefix("~").map_or_else(|_| Path::new(WORKSPACE).join(path), |rest| Path::new(HOME).join(rest));
    full.components().collect()
}

pub(super) fn shown(path: &Path) -> String {
    format!("{:.300}", path.display().to_string().escape_debug().to_string())
}

pub(super) fn explain(path: &Path, error: &io::Error) -> Error {
    let path = shown(path);
    Error::Invalid(match error.kind() {
        ErrorKind::NotFound => {
            return Error::NotFound(format!("There is nothing at {path}. List its folder to see what is there."));
        }
        ErrorKind::StorageFull | ErrorKind::FileTooLarge | ErrorKind::QuotaExceeded => {
            return Error::Limit(format!("There is no room on the sandbox's disk for {path}. Delete some files."));
        }
        ErrorKind::IsADirectory => format!("{path} is a folder. List it, or name a file in it."),
        ErrorKind::NotADirectory | ErrorKind::AlreadyExists => {
            format!("{path} is a file, or is under one, where a folder is needed. Check the path.")
        }
        ErrorKind::DirectoryNotEmpty => format!("{path} is not empty. Set `recursive` to delete all that is in it."),
        ErrorKind::ReadOnlyFilesystem => format!("{path} is read-only. Write under {WORKSPACE}, ~ or /tmp."),
        ErrorKind::PermissionDenied => format!("The permissions of {path} forbid this. Change them with chmod."),
        ErrorKind::Unsupported => format!("{path} is a pipe, socket or device, and not a file. Use a command on it."),
        _ => format!("{path} cannot be used: {error}. Check the path."),
    })
}

pub(super) fn regular(metadata: fs::Metadata) -> io::Result<fs::Metadata> {
    match metadata.file_type() {
        kind if kind.is_file() => Ok(metadata),
        kind if kind.is_dir() => Err(ErrorKind::IsADirectory.into()),
        _ => Err(ErrorKind::Unsupported.into()),
    }
}

/// Opens a file and gives its length. It refuses, and never waits for, a pipe or a device.
pub(super) fn open_regular(path: &Path) -> io::Result<(File, u64)> {
    let file = File::options().read(true).custom_flags(libc::O_NONBLOCK | libc::O_NOCTTY).open(path)?;
    let length = regular(file.metadata()?)?.len();
    Ok((file, length))
}

pub(super) async fn send_file(path: &str, mut connection: Connection) -> io::Result<()> {
    let path = resolve(path);
    let (file, length) = match open_regular(&path) {
        Ok(opened) => opened,
        Err(error) => return reply::<u64>(connection, Err(explain(&path, &error))).await,
    };
    if length > 0 {
        send(&mut connection, &Ok::<_, Error>(length)).await?;
        let mut content = BufReader::with_capacity(128 << 10, tokio::fs::File::from_std(file).take(length));
        return tokio::io::copy_buf(&mut content, &mut connection).await.map(drop);
    }
    let mut content = Vec::new();
    let (length, content) = blocking(move || (file.take(MAX_UNSIZED_BYTES).read_to_end(&mut content), content)).await?;
    send(&mut connection, &length.map(|length| length as u64).map_err(|error| explain(&path, &error))).await?;
    connection.write_all(&content).await
}

pub(super) fn entries_of(folder: &str) -> Result<Vec<fs::DirEntry>, Error> {
    let path = resolve(folder);
    let listed = fs::read_dir(&path).map_err(|error| explain(&path, &error))?;
    let entries: Vec<_> = listed.flatten().take(MAX_ENTRIES + 1).collect();
    if entries.len() > MAX_ENTRIES {
        return Err(Error::Invalid(format!("This folder has over {MAX_ENTRIES} entries. List it with a command.")));
    }
    Ok(entries)
}

pub(super) fn list(path: &str) -> Result<Vec<Entry>, Error> {
    let mut entries: Vec<_> = entries_of(path)?.iter().filter_map(describe).collect();
    entries.sort_unstable_by(|one, other| one.name.cmp(&other.name));
    Ok(entries)
}

fn describe(entry: &fs::DirEntry) -> Option<Entry> {
    let kind = match entry.metadata().ok()? {
        metadata if metadata.is_dir() => EntryKind::Folder,
        metadata if metadata.is_symlink() => EntryKind::Symlink,
        metadata => EntryKind::File { size: metadata.len() },
    };
    Some(Entry { name: entry.file_name().to_string_lossy().into(), kind })
}
