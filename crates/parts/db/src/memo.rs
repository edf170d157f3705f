//! Remembers SQLite's answers until anything is committed, by this process or another.
//!
//! Each commit rewrites the header of the WAL index (<https://sqlite.org/walformat.html>) before it returns. Reading
//! that header takes one system call and no lock, where even the smallest query takes two locks.

use std::{collections::HashMap, fs::File, io, path::Path};

use parking_lot::Mutex;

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
    /// By the address of a statement's text, and its arguments.
    answers: HashMap<(usize, Vec<Value>), Rows>,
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

    pub(crate) fn recall(
        &self,
        text: &'static str,
        values: Vec<Value>,
        read: impl FnOnce(&[Value]) -> Result<Rows>,
    ) -> Result<Rows> {
        // Before the query, so that an answer is never older than the header that it is kept under.
        let as_of = Some(self.header()?);
        let question = (text.as_ptr().addr(), values);
        {
            let mut known = self.known.lock();
            if known.as_of != as_of {
                *known = Known { as_of, ..Known::default() };
            }
            if let Some(rows) = known.answers.get(&question) {
                return Ok(rows.clone());
            }
        }
        let rows = read(&question.1)?;
        let mut known = self.known.lock();
        // Not empty answers, so that strangers' guesses take no room.
        if known.as_of == as_of && !rows.cells.is_empty() && known.cells + rows.cells.len() <= MAX_CELLS {
            known.cells += rows.cells.len();
            known.answers.insert(question, rows.clone());
        }
        Ok(rows)
    }
}
