//! The sending side.

use std::{
    fs::{self, File},
    io::{self, Read, Write},
    mem::ManuallyDrop,
    path::{Path, PathBuf},
};

use tar::{Builder, EntryType, Header, HeaderMode};

use crate::{Error, at};

/// A file, or a folder with all that is in it.
pub struct Source {
    /// Each one's path, and its name in the archive. A folder comes before what it holds.
    members: Vec<(PathBuf, PathBuf)>,
    /// About how long the archive will be.
    pub bytes: u64,
}

impl Source {
    /// Looks it over, so that what cannot be read is named before anything is sent. If `path` itself is a symbolic
    /// link it is followed, and no other is.
    pub fn survey(path: &Path) -> Result<Self, Error> {
        let top = path.file_name().unwrap_or(".".as_ref());
        let mut ahead = vec![(path.canonicalize().map_err(at(path))?, PathBuf::from(top))];
        let mut source = Self { members: Vec::new(), bytes: 0 };
        while let Some((path, name)) = ahead.pop() {
            let metadata = path.symlink_metadata().map_err(at(&path))?;
            if metadata.is_dir() {
                for entry in fs::read_dir(&path).map_err(at(&path))? {
                    let entry = entry.map_err(at(&path))?;
                    ahead.push((entry.path(), name.join(entry.file_name())));
                }
            } else if metadata.is_file() {
                File::open(&path).map_err(at(&path))?;
                source.bytes += metadata.len().next_multiple_of(512);
            }
            source.bytes += size_of::<Header>() as u64;
            source.members.push((path, name));
        }
        Ok(source)
    }

    pub fn pack(&self, mut output: impl Write) -> Result<(), Error> {
        // When dropped it would write its ending, which could pass for the rest of a file that was cut short.
        let mut archive = ManuallyDrop::new(Builder::new(&mut output));
        self.members.iter().try_for_each(|(path, name)| append(&mut archive, path, name).map_err(at(path)))?;
        archive.finish().and_then(|()| output.flush()).map_err(at("the archive"))
    }
}

fn append(archive: &mut Builder<impl Write>, path: &Path, name: &Path) -> io::Result<()> {
    let metadata = match path.symlink_metadata() {
        // Programs go on working in a folder while it is copied.
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
        metadata => metadata?,
    };
    let mut header = Header::new_gnu();
    header.set_metadata_in_mode(&metadata, HeaderMode::Complete);
    if metadata.is_symlink() {
        return archive.append_link(&mut header, name, fs::read_link(path)?);
    }
    if !metadata.is_file() {
        // Tar has no type for a socket. Whoever unpacks it reports each pipe as left out.
        header.set_entry_type(if metadata.is_dir() { EntryType::Directory } else { EntryType::Fifo });
        return archive.append_data(&mut header, name, io::empty());
    }
    archive.append_data(&mut header, name, Exactly(File::open(path)?.take(metadata.len())))
}

/// Fails where the file ends early, so that what follows is never taken for the rest of it.
pub(crate) struct Exactly<R>(pub(crate) io::Take<R>);

impl<R: Read> Read for Exactly<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.0.read(buffer)? {
            0 if self.0.limit() > 0 && !buffer.is_empty() => {
                Err(io::Error::new(io::ErrorKind::UnexpectedEof, "it was cut short while it was copied"))
            }
            length => Ok(length),
        }
    }
}
