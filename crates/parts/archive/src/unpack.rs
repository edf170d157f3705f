//! The receiving side, which takes no archive's word for where anything goes.

use std::{
    cell::Cell,
    ffi::OsString,
    fs::{self, File},
    io::{self, BufWriter, ErrorKind, Read, Write},
    path::{self, Component, Path, PathBuf},
};

use serde::{Deserialize, Serialize};
use tar::{Archive, Entry, EntryType};

use crate::{Error, at, pack::Exactly};

/// For the names and attributes of one entry, which are held in memory.
const MAX_HEADER_BYTES: u64 = 1 << 20;
const MAX_SKIPPED: usize = 100;

/// Where a copy goes, as for `cp -r`. Its parent folders are made.
pub struct Target {
    /// What the copy is called or, if this is a folder or ends with a slash, where it goes.
    pub path: PathBuf,
    /// Its name in such a folder, or `.` to put only its contents there. Without it, the archive is trusted to say.
    pub name: Option<OsString>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Copied {
    pub path: String,
    pub files: u64,
    pub bytes: u64,
    /// The first few pipes and devices.
    pub skipped: Vec<String>,
}

impl Target {
    /// Writes nothing outside the copy, and never through a symbolic link in it. Each file is replaced in one step.
    /// If the archive is of a single file, `sized` is first told its length.
    pub fn unpack(&self, input: impl Read, sized: impl Fn(u64)) -> Result<Copied, Error> {
        let allowance = Cell::new(MAX_HEADER_BYTES);
        let mut archive = Archive::new(Rationed { input, allowance: &allowance });
        let mut copy = None;
        for entry in archive.entries().map_err(at(&self.path))? {
            let entry = entry.map_err(at(&self.path))?;
            let name = entry.path().map_err(at(&self.path))?.into_owned();
            let copy = match &mut copy {
                Some(copy) => copy,
                None => {
                    entry.header().entry_type().is_file().then(|| sized(entry.size()));
                    copy.insert(self.begin(&name).map_err(at(&self.path))?)
                }
            };
            let path = copy.place_of(&name).map_err(at(name))?;
            allowance.set(u64::MAX);
            copy.create(entry, &path).map_err(at(path))?;
            allowance.set(MAX_HEADER_BYTES);
        }
        // A sender that fails says so after its last entry.
        io::copy(&mut archive.into_inner(), &mut io::sink()).map_err(at(&self.path))?;
        copy.map(|copy| copy.copied).ok_or_else(|| at(&self.path)(refusal("the archive is empty")))
    }

    fn begin(&self, first: &Path) -> io::Result<Unpacking> {
        let top = first.components().next().map(|top| top.as_os_str().to_owned()).unwrap_or_default();
        let name = Path::new(self.name.as_ref().unwrap_or(&top));
        if !matches!(name.components().collect::<Vec<_>>()[..], [Component::Normal(_) | Component::CurDir]) {
            return Err(refusal("the copy needs a plain name"));
        }
        let is_folder = self.path.to_string_lossy().ends_with(path::is_separator) || self.path.is_dir();
        // The path is the caller's own, so its links are followed.
        let given = self.path.canonicalize().or_else(|_| path::absolute(&self.path))?;
        let root: PathBuf = if is_folder { given.join(name) } else { given }.components().collect();
        let known_folder = root.parent().unwrap_or(&root).to_owned();
        fs::create_dir_all(&known_folder)?;
        let copied = Copied { path: root.display().to_string(), ..Copied::default() };
        Ok(Unpacking { top, root, known_folder, copied })
    }
}

struct Unpacking {
    /// The first part of every name in the archive.
    top: OsString,
    root: PathBuf,
    /// The last that was found to be a real folder. None is ever replaced, so it and its parents stay so.
    known_folder: PathBuf,
    copied: Copied,
}

impl Unpacking {
    fn place_of(&self, name: &Path) -> io::Result<PathBuf> {
        let is_plain = |rest: &&Path| rest.components().all(|part| matches!(part, Component::Normal(_)));
        let rest = name.strip_prefix(&self.top).ok().filter(is_plain);
        // On Windows, a part such as `C:` starts a path anew.
        let path = rest.map(|rest| self.root.iter().chain(rest).collect::<PathBuf>());
        path.filter(|path| path.starts_with(&self.root)).ok_or_else(|| refusal("it lies outside what is copied"))
    }

    fn create(&mut self, entry: Entry<impl Read>, path: &Path) -> io::Result<()> {
        let mode = entry.header().mode()? & 0o777;
        let folder = path.parent().unwrap_or(path);
        let unknown: Vec<_> = folder.ancestors().take_while(|above| !self.known_folder.starts_with(above)).collect();
        unknown.iter().rev().try_for_each(|folder| make_folder(folder, 0o777))?;
        folder.clone_into(&mut self.known_folder);

        let draft = tempfile::Builder::new();
        match (entry.header().entry_type(), entry.link_name()?) {
            (EntryType::Directory, _) => return make_folder(path, mode | 0o700),
            (EntryType::Regular, _) => {
                let (mut file, size) = (draft.make_in(folder, |path| new_file(path, mode))?, entry.size());
                let mut output = BufWriter::with_capacity(size.min(256 << 10) as usize, file.as_file_mut());
                self.copied.bytes += io::copy(&mut Exactly(entry.take(size)), &mut output)?;
                output.flush()?;
                drop(output);
                file.persist(path)?;
            }
            #[cfg(unix)]
            (EntryType::Symlink, Some(target)) => {
                draft.make_in(folder, |path| std::os::unix::fs::symlink(&target, path))?.persist(path)?;
            }
            (EntryType::Symlink | EntryType::Fifo | EntryType::Char | EntryType::Block, _) => {
                let has_room = self.copied.skipped.len() < MAX_SKIPPED;
                self.copied.skipped.extend(has_room.then(|| path.display().to_string()));
                return Ok(());
            }
            _ => return Err(refusal("it is a hard link or a sparse file in the archive")),
        }
        self.copied.files += 1;
        Ok(())
    }
}

fn make_folder(path: &Path, _mode: u32) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, _mode);
    match builder.recursive(false).create(path) {
        Err(_) if path.symlink_metadata().is_ok_and(|found| found.is_dir()) => Ok(()),
        Err(error) if error.kind() == ErrorKind::AlreadyExists => {
            Err(io::Error::new(ErrorKind::NotADirectory, "a file or a link is where a folder must go"))
        }
        made => made,
    }
}

fn new_file(path: &Path, _mode: u32) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, _mode);
    options.write(true).create_new(true).open(path)
}

fn refusal(why: &str) -> io::Error {
    io::Error::new(ErrorKind::InvalidData, why)
}

struct Rationed<'a, R> {
    input: R,
    allowance: &'a Cell<u64>,
}

impl<R: Read> Read for Rationed<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.input.read(buffer)?;
        let rest = self.allowance.get().checked_sub(length as u64);
        self.allowance.set(rest.ok_or_else(|| refusal("the archive has a header of over 1 MiB"))?);
        Ok(length)
    }
}
