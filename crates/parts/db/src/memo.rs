//! Remembers SQLite's answers until anything is committed, by this process or another.
//!
//! Each commit rewrites the header of the WAL index (<https://sqlite.org/walformat.html>) before it returns. Reading
//! that header takes one system call and no lock, where even the smallest query takes two locks.

use std::{any::Any, collections::HashMap, fs::File, io, path::Path};

use parking_lot::Mutex;
use serde::de::DeserializeOwned;

use crate::{Result, Value, decode::Rows};

/// Both of its copies.
type Header = [u8; 96];

const MAX_CELLS: usize = 100_000;

pub(crate) struct Memo {
    /// Never closed before the connections are: closing any descriptor of a file drops the process's locks on it.
    wal_index: File,
    known: Mutex<Known>,
}

#[derive(Default)]
struct Known {
    as_of: Option<Header>,
    /// By the address of a statement's text, and its arguments. Each is a `Vec` of decoded rows.
    answers: HashMap<(usize, Vec<Value>), Box<dyn Any + Send>>,
    cells: usize,
}

impl Memo {
    pub(crate) fn open(database: &Path) -> io::Result<Self> {
        let mut wal_index = database.canonicalize()?.into_os_string();
        wal_index.push("-shm");
        Ok(Self { wal_index: File::open(wal_index)?, known: Mutex::default() })
    }

    fn header(&self) -> io::Result<Header> {
        let mut header = [0; _];
        #[cfg(unix)]
        std::os::unix::fs::FileExt::read_exact_at(&self.wal_index, &mut header, 0)?;
        #[cfg(windows)]
        std::os::windows::fs::FileExt::seek_read(&self.wal_index, &mut header, 0)?;
        Ok(header)
    }

    pub(crate) fn recall<T: DeserializeOwned + Clone + Send + 'static>(
        &self,
        text: &'static str,
        values: Vec<Value>,
        read: impl FnOnce(&[Value]) -> Result<Rows>,
    ) -> Result<Vec<T>> {
        // Before the query, so that an answer is never older than the header that it is kept under.
        let as_of = Some(self.header()?);
        let question = (text.as_ptr().addr(), values);
        {
            let mut known = self.known.lock();
            if known.as_of != as_of {
                *known = Known { as_of, ..Known::default() };
            }
            if let Some(rows) = known.answers.get(&question).and_then(|rows| rows.downcast_ref::<Vec<T>>()) {
                return Ok(rows.clone());
            }
        }
        let rows = read(&question.1)?;
        let (cells, rows) = (rows.cells.len(), rows.decode()?);
        let mut known = self.known.lock();
        // Not empty answers, so that strangers' guesses take no room.
        if known.as_of == as_of && cells > 0 && known.cells + cells <= MAX_CELLS {
            known.cells += cells;
            known.answers.insert(question, Box::new(rows.clone()));
        }
        Ok(rows)
    }
}
