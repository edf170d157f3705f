//! Copies a disk as `cp -a` would, on several threads. It runs confined, and the disk may be in use meanwhile.

use std::{
    collections::HashMap,
    ffi::{CStr, OsStr},
    fs::File,
    io::{self, Read, Seek},
    os::{fd::OwnedFd, unix::ffi::OsStrExt},
    path::{Path, PathBuf},
    sync::Arc,
    thread,
};

use parking_lot::{Condvar, Mutex};
use rustix::{
    fs::{self, AtFlags, CWD, Dir, FileType, Mode, OFlags, SeekFrom, Stat, Timespec, Timestamps},
    io::Errno,
};

use super::{Step, WRITABLE};
use crate::guest::THREADS;

/// What has become a link or a pipe since it was listed is neither followed nor waited for.
const READ: OFlags = OFlags::RDONLY.union(OFlags::NOFOLLOW).union(OFlags::NONBLOCK);
/// Before a file of this size, and before each folder, the host's free space is looked at.
const LARGE_BYTES: u64 = 1 << 20;

/// A folder, and its copy.
struct Pair {
    from: OwnedFd,
    to: OwnedFd,
    /// Of the copy.
    path: PathBuf,
}

/// A folder whose copy is still empty. It is opened when its turn comes, so that few are open at once.
struct Task {
    parent: Arc<Pair>,
    name: PathBuf,
}

#[derive(Default)]
struct Queue {
    ready: Vec<Task>,
    /// Git's objects come last, so that a commit made meanwhile leaves no ref without its objects.
    last: Vec<Task>,
    busy: usize,
    failure: Option<io::Error>,
}

#[derive(Default)]
struct Copier {
    queue: Mutex<Queue>,
    changed: Condvar,
    /// The first copy of each file that has several names, by its inode.
    linked: Mutex<HashMap<u64, PathBuf>>,
    reserve_bytes: u64,
}

/// Fills the sandbox's own folders from the disk that is mounted at `source`.
pub(super) fn disk(source: &Path, reserve_bytes: u64) -> io::Result<()> {
    rustix::process::umask(Mode::empty());
    let copier = Copier { reserve_bytes, ..Copier::default() };
    for (name, place) in WRITABLE {
        let (from, to) = (fs::open(source.join(name), READ, Mode::empty())?, fs::open(place, READ, Mode::empty())?);
        copier.fill(&Arc::new(Pair { from, to, path: place.into() }))?;
    }
    let threads = thread::available_parallelism().map_or(THREADS as usize, usize::from).min(THREADS as usize);
    thread::scope(|scope| (0..threads).for_each(|_| drop(scope.spawn(|| copier.work()))));
    copier.queue.into_inner().failure.map_or(Ok(()), Err)
}

impl Copier {
    fn work(&self) {
        while let Some(Task { parent, name }) = self.next() {
            let open = |folder| fs::openat(folder, &name, READ | OFlags::DIRECTORY, Mode::empty());
            let filled = match (open(&parent.from), open(&parent.to)) {
                (Ok(from), Ok(to)) => self.fill(&Arc::new(Pair { from, to, path: parent.path.join(&name) })),
                (Err(error), _) | (_, Err(error)) => unless_changed(error.into()),
            };
            let mut queue = self.queue.lock();
            queue.busy -= 1;
            queue.failure = queue.failure.take().or(filled.err());
            self.changed.notify_all();
        }
    }

    fn next(&self) -> Option<Task> {
        let mut queue = self.queue.lock();
        while queue.ready.is_empty() && queue.busy > 0 {
            self.changed.wait(&mut queue);
        }
        if queue.ready.is_empty() {
            queue.ready = std::mem::take(&mut queue.last);
        }
        let task = queue.ready.pop().filter(|_| queue.failure.is_none())?;
        queue.busy += 1;
        Some(task)
    }

    fn fill(&self, folder: &Arc<Pair>) -> io::Result<()> {
        self.require_room(folder, 0)?;
        for entry in Dir::read_from(&folder.from).into_iter().flatten().map_while(Result::ok) {
            let name = entry.file_name();
            if name != c"." && name != c".." {
                let copied = self.copy_entry(folder, name, entry.file_type()).or_else(unless_changed);
                copied.step(format_args!("copy {:.200}", folder.path.join(as_path(name)).to_string_lossy()))?;
            }
        }
        copy_attributes(&folder.to, &fs::fstat(&folder.from)?)
    }

    fn copy_entry(&self, folder: &Arc<Pair>, name: &CStr, listed_as: FileType) -> io::Result<()> {
        if listed_as == FileType::RegularFile {
            return self.copy_file(folder, name);
        }
        let stat = fs::statat(&folder.from, name, AtFlags::SYMLINK_NOFOLLOW)?;
        match FileType::from_raw_mode(stat.st_mode) {
            FileType::RegularFile => return self.copy_file(folder, name),
            FileType::Directory => return self.add_folder(folder, name),
            FileType::Symlink => fs::symlinkat(fs::readlinkat(&folder.from, name, [])?, &folder.to, name)?,
            kind => fs::mknodat(&folder.to, name, kind, Mode::from_raw_mode(stat.st_mode), 0)?,
        }
        Ok(fs::utimensat(&folder.to, name, &times(&stat), AtFlags::SYMLINK_NOFOLLOW)?)
    }

    fn add_folder(&self, parent: &Arc<Pair>, name: &CStr) -> io::Result<()> {
        fs::mkdirat(&parent.to, name, Mode::RWXU)?;
        let task = Task { parent: parent.clone(), name: as_path(name).into() };
        let mut queue = self.queue.lock();
        if name == c"objects" && parent.path.ends_with(".git") { &mut queue.last } else { &mut queue.ready }.push(task);
        self.changed.notify_one();
        Ok(())
    }

    fn copy_file(&self, folder: &Pair, name: &CStr) -> io::Result<()> {
        let from = File::from(fs::openat(&folder.from, name, READ, Mode::empty())?);
        let stat = fs::fstat(&from)?;
        let (length, stored) = (stat.st_size as u64, stat.st_blocks as u64 * 512);
        if !FileType::from_raw_mode(stat.st_mode).is_file() {
            return Ok(());
        }
        if stored >= LARGE_BYTES {
            self.require_room(folder, stored)?;
        }
        let Some(mut to) = self.create_or_link(folder, name, &stat)? else { return Ok(()) };
        // Within one file system this is `copy_file_range`, which shares the blocks where it can.
        if stored >= length {
            io::copy(&mut from.take(length), &mut to)?;
        } else {
            copy_around_holes(&from, &to, length)?;
        }
        copy_attributes(&to, &stat)
    }

    /// Gives nothing if the file was copied under another name already.
    fn create_or_link(&self, folder: &Pair, name: &CStr, stat: &Stat) -> io::Result<Option<File>> {
        // Held until the file exists, so that another thread can link to it.
        let mut linked = (stat.st_nlink > 1).then(|| self.linked.lock());
        if let Some(linked) = &mut linked {
            let link_to = |first: &PathBuf| fs::linkat(CWD, first, &folder.to, name, AtFlags::empty()).is_ok();
            if linked.get(&stat.st_ino).is_some_and(link_to) {
                return Ok(None);
            }
            linked.insert(stat.st_ino, folder.path.join(as_path(name)));
        }
        let new = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL;
        Ok(Some(fs::openat(&folder.to, name, new, Mode::RUSR | Mode::WUSR)?.into()))
    }

    fn require_room(&self, folder: &Pair, bytes: u64) -> io::Result<()> {
        let disk = fs::fstatvfs(&folder.to)?;
        if disk.f_bavail * disk.f_frsize >= self.reserve_bytes + bytes {
            return Ok(());
        }
        Err(io::Error::other(format!("the server's free disk would fall below {} MiB", self.reserve_bytes >> 20)))
    }
}

fn copy_around_holes(from: &File, mut to: &File, length: u64) -> io::Result<()> {
    let mut end = 0;
    while end < length {
        let start = match fs::seek(from, SeekFrom::Data(end)) {
            Err(Errno::NXIO) => break,
            start => start?,
        };
        end = fs::seek(from, SeekFrom::Hole(start))?;
        [from, to].iter_mut().try_for_each(|file| file.seek(io::SeekFrom::Start(start)).map(drop))?;
        io::copy(&mut from.take(end - start), &mut to)?;
    }
    to.set_len(length)
}

fn copy_attributes(to: &impl std::os::fd::AsFd, stat: &Stat) -> io::Result<()> {
    fs::fchmod(to, Mode::from_raw_mode(stat.st_mode))?;
    Ok(fs::futimens(to, &times(stat))?)
}

fn times(stat: &Stat) -> Timestamps {
    Timestamps {
        last_access: Timespec { tv_sec: stat.st_atime as _, tv_nsec: stat.st_atime_nsec as _ },
        last_modification: Timespec { tv_sec: stat.st_mtime as _, tv_nsec: stat.st_mtime_nsec as _ },
    }
}

/// What was deleted, replaced or listed twice while the copy ran is no failure.
fn unless_changed(error: io::Error) -> io::Result<()> {
    let changes = [Errno::NOENT, Errno::NOTDIR, Errno::LOOP, Errno::EXIST, Errno::NXIO];
    if Errno::from_io_error(&error).is_some_and(|cause| changes.contains(&cause)) { Ok(()) } else { Err(error) }
}

fn as_path(name: &CStr) -> &Path {
    OsStr::from_bytes(name.to_bytes()).as_ref()
}
