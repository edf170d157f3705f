//! Objects that are on their way in. They wait in a draft, so that a refused push leaves nothing behind.

use std::{fs, io, ops::Deref};

use beeuni_api::Problem;
use beeuni_core::Result;
use tokio::{
    io::{AsyncRead, AsyncReadExt},
    task::spawn_blocking,
};

use super::{Draft, Repository, TOLERATED_FLAWS, is_index, sync, unreadable};

/// Reads as the repository would, with the new objects added.
pub(crate) struct Incoming {
    draft: Draft,
    target: Repository,
}

impl Deref for Incoming {
    type Target = Repository;

    fn deref(&self) -> &Repository {
        &self.draft
    }
}

impl Incoming {
    pub(crate) fn new(draft: Draft, target: Repository) -> io::Result<Self> {
        draft.lay_out()?;
        let borrowed = target.path().join("objects");
        fs::write(draft.path().join("objects/info/alternates"), borrowed.as_os_str().as_encoded_bytes())?;
        Ok(Self { draft, target })
    }

    /// Takes in a pack. Git checks each object, and that all it names are here too: so whatever is here is complete.
    pub(crate) async fn receive(&self, mut pack: impl AsyncRead + Unpin) -> Result<()> {
        let mut header = [0; 12];
        pack.read_exact(&mut header).await.map_err(unreadable)?;
        if matches!(header, [b'P', b'A', b'C', b'K', .., 0, 0, 0, 0]) {
            return Ok(());
        }
        let strict = format!("--strict={}", TOLERATED_FLAWS.map(|flaw| format!("{flaw}=ignore")).join(","));
        let indexing = self.git(&["index-pack", "--stdin", "--fix-thin", &strict]);
        let indexed = indexing.feed((&header[..]).chain(pack)).await?;
        Ok(indexed.map(drop).map_err(|complaint| {
            Problem::invalid_input(format!(
                "The objects were not taken ({complaint}). Check yours with `git fsck`; \
                 a shallow clone may need `git fetch --unshallow`."
            ))
        })?)
    }

    /// Moves the objects into the repository, durably. A second call finds none.
    pub(crate) async fn admit(&self) -> Result<()> {
        let (mut files, folder): (Vec<_>, _) = (self.pack_files().collect(), self.target.pack_folder());
        // The index is what makes a pack visible.
        files.sort_by_key(is_index);
        let admit = move || {
            files.iter().try_for_each(|file| fs::rename(file.path(), folder.join(file.file_name())))?;
            sync(&folder)
        };
        Ok(spawn_blocking(admit).await??)
    }
}
