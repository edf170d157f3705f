//! The end of what a terminal has printed, with what it takes to show that again: the sizes, and the modes before it.

use std::collections::{BTreeMap, VecDeque};

use crate::terminal::Size;

/// At least this much is kept, and at most twice as much.
const KEPT_BYTES: usize = 1 << 20;
const KEPT_SIZES: usize = 256;
/// How far back a cut looks for a place that splits no character or sequence.
const CUT_SEARCH_BYTES: usize = 256;
const ESCAPE: u8 = 0x1b;
/// The private modes that outlast a redraw, and whether each is on at first: cursor keys, wrapping, the cursor, the
/// alternate screen, the mouse, focus and pasting.
const MODES: [(&[u16], bool); 2] =
    [(&[7, 25], true), (&[1, 47, 1000, 1002, 1003, 1004, 1006, 1047, 1049, 2004], false)];

pub(super) struct Backlog {
    start: u64,
    output: Vec<u8>,
    /// Each holds from its offset on, and the first also before.
    sizes: VecDeque<(u64, Size)>,
    /// Those that differ at `start` from a new terminal's.
    modes: BTreeMap<u16, bool>,
}

impl Backlog {
    pub(super) fn new(size: Size) -> Self {
        Self { start: 0, output: Vec::new(), sizes: [(0, size)].into(), modes: BTreeMap::new() }
    }

    pub(super) fn start(&self) -> u64 {
        self.start
    }

    pub(super) fn end(&self) -> u64 {
        self.start + self.output.len() as u64
    }

    pub(super) fn size(&self) -> Size {
        self.at(self.end()).0
    }

    /// The size at an offset that is kept, and the output from there until the size changes.
    pub(super) fn at(&self, offset: u64) -> (Size, &[u8]) {
        let next = self.sizes.partition_point(|(from, _)| *from <= offset).max(1);
        let until = self.sizes.get(next).map_or(self.end(), |(from, _)| *from);
        (self.sizes[next - 1].1, &self.output[(offset - self.start) as usize..(until - self.start) as usize])
    }

    pub(super) fn modes(&self) -> String {
        self.modes.iter().map(|(mode, is_on)| format!("\x1b[?{mode}{}", if *is_on { 'h' } else { 'l' })).collect()
    }

    pub(super) fn resize(&mut self, size: Size) {
        if size == self.size() {
            return;
        }
        let end = self.end();
        self.sizes.retain(|(from, _)| *from < end);
        self.sizes.drain(..self.sizes.len().saturating_sub(KEPT_SIZES));
        self.sizes.push_back((end, size));
    }

    pub(super) fn push(&mut self, output: &[u8]) {
        if self.output.len() + output.len() > 2 * KEPT_BYTES {
            self.forget(self.output.len().saturating_sub(KEPT_BYTES));
        }
        self.output.extend_from_slice(output);
    }

    fn forget(&mut self, most: usize) {
        let mut places = (most.saturating_sub(CUT_SEARCH_BYTES)..most).rev();
        let cut = places.find(|at| matches!(self.output[*at], ESCAPE | b'\r')).unwrap_or(most);
        for sequence in self.output[..cut].split(|byte| *byte == ESCAPE).skip(1) {
            note_modes(&mut self.modes, sequence);
        }
        self.output.drain(..cut);
        self.start += cut as u64;
    }
}

/// `sequence` is what follows an escape, up to the next.
fn note_modes(modes: &mut BTreeMap<u16, bool>, sequence: &[u8]) -> Option<()> {
    if sequence.starts_with(b"c") {
        modes.clear();
    }
    let sequence = sequence.strip_prefix(b"[?")?;
    let (numbers, rest) = sequence.split_at(sequence.iter().position(|byte| !matches!(byte, b'0'..=b'9' | b';'))?);
    let is_on = [b'h', b'l'].contains(&rest[0]).then_some(rest[0] == b'h')?;
    for mode in str::from_utf8(numbers).ok()?.split(';').filter_map(|number| number.parse().ok()) {
        modes.remove(&mode);
        if MODES.iter().any(|(kept, is_on_at_first)| kept.contains(&mode) && *is_on_at_first != is_on) {
            modes.insert(mode, is_on);
        }
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    const SIZE: Size = Size { columns: 80, rows: 24 };

    #[test]
    fn modes_outlast_the_output_that_set_them() {
        let mut backlog = Backlog::new(SIZE);
        backlog.push(b"\x1b[?2004h\x1b[?1049;1;9999h\x1b[?25l\x1b[?2004l\x1b[?7h\x1b[?1000$p");
        (0..3).for_each(|_| backlog.push(&[b'x'; KEPT_BYTES]));
        assert_eq!(backlog.modes(), "\x1b[?1h\x1b[?25l\x1b[?1049h");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 12, ..Default::default() })]

        #[test]
        fn what_is_kept_reads_back_in_its_sizes(steps in prop::collection::vec((0..4usize, 2..200u16), 1..30)) {
            let mut backlog = Backlog::new(SIZE);
            for (eighths, rows) in steps {
                backlog.resize(Size { rows, ..SIZE });
                backlog.push(&vec![rows as u8; eighths * KEPT_BYTES / 8]);
            }
            let kept = backlog.end() - backlog.start();
            prop_assert!(kept >= backlog.end().min(KEPT_BYTES as u64) && kept <= 2 * KEPT_BYTES as u64);
            let mut offset = backlog.start();
            while offset < backlog.end() {
                let (size, output) = backlog.at(offset);
                prop_assert_eq!((output.first(), output.last()), (Some(&(size.rows as u8)), Some(&(size.rows as u8))));
                offset += output.len() as u64;
            }
        }
    }
}
