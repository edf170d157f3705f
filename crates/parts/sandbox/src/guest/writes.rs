//! Writing files, each in one step, and only over what the writer expects to find.

use std::{
    fs::{self, File},
    io::{self, ErrorKind, Read},
    path::{Path, PathBuf},
};

use parking_lot::Mutex;
use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;

use super::files::{explain, open_regular, regular, resolve, shown};
use crate::{Destination, Error, HOME, Replaces, Text};

const MAX_LINKS: usize = 40;

/// Held from the look at a file to its replacement, so that of two saves of one version only the first lands.
static REPLACING: Mutex<()> = Mutex::new(());

/// From the content alone, since a change may keep both the size and the time.
fn version_of(content: &[u8]) -> String {
    Sha256::digest(content).iter().map(|byte| format!("{byte:02x}")).collect()
}

/// An empty file, which exists while the agent has yet to read what somebody saved at `path`.
pub(super) fn news_mark(path: &Path) -> PathBuf {
    let path = path.canonicalize().unwrap_or_else(|_| path.into());
    Path::new(HOME).join(".cache/beeuni-mcp/saved").join(version_of(path.as_os_str().as_encoded_bytes()))
}

/// `None` if it is longer than `max_bytes`.
fn read_whole(path: &Path, max_bytes: u64) -> io::Result<Option<Vec<u8>>> {
    let (file, length) = open_regular(path)?;
    let mut content = Vec::new();
    if length <= max_bytes {
        file.take(max_bytes + 1).read_to_end(&mut content)?;
    }
    Ok((length.max(content.len() as u64) <= max_bytes).then_some(content))
}

pub(super) fn open(path: &str, max_bytes: u64) -> Result<Option<Text>, Error> {
    let path = resolve(path);
    let content = read_whole(&path, max_bytes).map_err(|error| explain(&path, &error))?;
    let is_news = news_mark(&path).exists();
    Ok(content.map(|content| Text { version: version_of(&content), content: content.into(), is_news }))
}

pub(super) fn save(path: String, text: &[u8], replaces: Replaces, is_news: bool) -> Result<String, Error> {
    let (path, _) = write(&Destination { path, replaces, is_durable: true }, text)?;
    if is_news {
        let mark = news_mark(path.as_ref());
        // The text is saved, whatever has become of the cache.
        let _ = fs::create_dir_all(mark.with_file_name("")).and_then(|()| File::create(mark));
    }
    Ok(version_of(text))
}

/// Returns the full path and the length. A write that fails halfway leaves the old file whole.
pub(super) fn write(destination: &Destination, mut content: impl Read) -> Result<(String, u64), Error> {
    let Destination { path, replaces, is_durable } = destination;
    if path.ends_with('/') {
        return Err(Error::Invalid(
            "A path that ends with / names a folder. Add a file's name: its folders are made.".into(),
        ));
    }
    let named = resolve(path);
    let (path, failed) = (behind_links(named.clone()), |error| explain(&named, &error));
    // Also looked at first, so that a refusal makes no folder and waits for no upload.
    check(&path, replaces)?;
    let mut draft = draft_for(&path).map_err(failed)?;
    let length = io::copy(&mut content, draft.as_file_mut()).map_err(failed)?;
    if *is_durable {
        draft.as_file().sync_all().map_err(failed)?;
    }
    {
        let _alone = REPLACING.lock();
        check(&path, replaces)?;
        draft.persist(&path).map_err(|error| failed(error.error))?;
    }
    if *is_durable {
        File::open(path.with_file_name("")).and_then(|folder| folder.sync_all()).map_err(failed)?;
    }
    Ok((named.display().to_string(), length))
}

fn behind_links(path: PathBuf) -> PathBuf {
    (0..MAX_LINKS).fold(path, |path, _| fs::read_link(&path).map(|target| path.with_file_name(target)).unwrap_or(path))
}

/// An empty file beside `path`, with its mode.
fn draft_for(path: &Path) -> io::Result<NamedTempFile> {
    let folder = path.parent().ok_or(ErrorKind::IsADirectory)?;
    fs::create_dir_all(folder)?;
    let draft = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    match fs::metadata(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => {}
        old => {
            draft.as_file().set_permissions(regular(old?)?.permissions())?;
            rustix::fs::access(path, rustix::fs::Access::WRITE_OK)?;
        }
    }
    Ok(draft)
}

fn check(path: &Path, replaces: &Replaces) -> Result<(), Error> {
    let why = match replaces {
        Replaces::Nothing if path.exists() => "exists already, and was left as it is. Choose another name",
        Replaces::Anything | Replaces::Nothing => return Ok(()),
        Replaces::Version { version, max_bytes } => match read_whole(path, *max_bytes) {
            Ok(Some(content)) if version_of(&content) == *version => return Ok(()),
            Ok(_) => "has changed since it was opened, and was left as it is. Open it again, and redo the edit",
            Err(error) if error.kind() == ErrorKind::NotFound => {
                "has been deleted or moved since it was opened. To bring it back, save it as a new file"
            }
            Err(error) => return Err(explain(path, &error)),
        },
    };
    Err(Error::Changed(format!("{} {why}.", shown(path))))
}
