//! One of a job's two streams: its start on disk, up to a cap, and its end in memory.

use std::{
    collections::VecDeque,
    fs::File,
    io::{self, Read, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
};

use super::files;
use crate::Output;

const TAIL_BYTES: usize = 24_000;

pub(super) struct Log {
    /// A job goes on when its output cannot be stored.
    file: Option<File>,
    cap: u64,
    printed: u64,
    tail: VecDeque<u8>,
}

impl Log {
    pub(super) fn create(path: Option<PathBuf>, cap: u64) -> Self {
        Self { file: path.and_then(|path| File::create_new(path).ok()), cap, printed: 0, tail: VecDeque::new() }
    }

    pub(super) fn printed(&self) -> u64 {
        self.printed
    }

    pub(super) fn push(&mut self, bytes: &[u8]) {
        let room = usize::try_from(self.cap.saturating_sub(self.printed)).unwrap_or(usize::MAX);
        self.store(&bytes[..bytes.len().min(room)]);
        self.printed += bytes.len() as u64;

        let newest = &bytes[bytes.len().saturating_sub(TAIL_BYTES)..];
        self.tail.drain(..(self.tail.len() + newest.len()).saturating_sub(TAIL_BYTES));
        self.tail.extend(newest);
    }

    fn store(&mut self, bytes: &[u8]) {
        self.file.take_if(|file| file.write_all(bytes).is_err());
    }

    /// Stores the end of a stream that went past the cap, and says whether the file lacks anything.
    pub(super) fn close(&mut self) -> bool {
        let past_cap = self.printed.saturating_sub(self.cap);
        let left_out = past_cap.saturating_sub(self.tail.len() as u64);
        if left_out > 0 {
            self.store(format!("\n[{left_out} bytes left out]\n").as_bytes());
        }
        let end: Vec<u8> = self.tail.range(self.tail.len() - (past_cap - left_out) as usize..).copied().collect();
        self.store(&end);
        left_out > 0
    }

    pub(super) fn output(&self) -> Output {
        let (front, back) = self.tail.as_slices();
        output([front, back].concat(), self.printed <= TAIL_BYTES as u64)
    }
}

pub(super) fn stored_output(path: &Path) -> io::Result<Output> {
    let (mut file, length) = files::open_regular(path)?;
    let start = file.seek(SeekFrom::Start(length.saturating_sub(TAIL_BYTES as u64)))?;
    let mut tail = Vec::new();
    file.take(TAIL_BYTES as u64).read_to_end(&mut tail)?;
    Ok(output(tail, start == 0))
}

fn output(mut tail: Vec<u8>, is_whole: bool) -> Output {
    if !is_whole {
        let rest_of_a_character = tail.iter().take(3).take_while(|byte| **byte & 0xc0 == 0x80).count();
        tail.drain(..rest_of_a_character);
    }
    Output { tail: tail.into(), is_whole }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 40, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn the_start_and_the_end_are_kept_however_output_arrives(
            characters in 0..40_000_u32,
            chunk_bytes in 100..70_000_usize,
            cap in 0..130_000_usize,
        ) {
            let printed: String = (0..characters).map(|at| char::from_u32(0x4e00 + at % 9973).unwrap()).collect();
            let printed = printed + "!";
            let folder = tempfile::tempdir()?;
            let path = folder.path().join("stdout");
            let mut log = Log::create(Some(path.clone()), cap as u64);
            printed.as_bytes().chunks(chunk_bytes).for_each(|chunk| log.push(chunk));

            let is_lacking = log.close();
            let (stored, end) = (std::fs::read(&path)?, &printed[printed.ceil_char_boundary(printed.len().saturating_sub(TAIL_BYTES))..]);
            prop_assert_eq!(is_lacking, printed.len() > cap + TAIL_BYTES);
            prop_assert_eq!(is_lacking, stored != printed.as_bytes());
            prop_assert!(stored.starts_with(&printed.as_bytes()[..cap.min(printed.len())]));
            prop_assert!(log.output().tail == end && stored_output(&path)?.tail == end);
        }
    }
}
