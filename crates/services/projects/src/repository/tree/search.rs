//! Searches the paths and the text of a commit's files. A page reads a bounded amount, and says where to go on.

use beeuni_api::{
    browse::{Findings, FoundLine},
    files::EntryKind,
};
use beeuni_core::Result;
use gix::bstr::ByteSlice;
use regex::bytes::{Match, Regex};

use super::{MAX_BLOB_IN_MEMORY, Tree};

const MAX_PATHS: usize = 50;
const PAGE_BYTES: u64 = 256 << 20;
/// What opening a file counts as, however small it is.
const FILE_COST: u64 = 2 << 10;
const SNIFFED_BYTES: usize = 8000;
/// How much of a long line is shown before its match, and in all.
const LEAD_BYTES: usize = 80;
const LINE_BYTES: usize = 300;

pub(crate) struct Search {
    pub(crate) pattern: Regex,
    pub(crate) folder: String,
    pub(crate) limit: usize,
    /// The number of the file to start in, and how many of its lines to pass over.
    pub(crate) from: [u32; 2],
}

impl Tree<'_> {
    pub(crate) fn search(&self, Search { pattern, folder, limit, from }: Search) -> Result<Findings> {
        let mut found = Findings { paths: Vec::new(), matching_paths: 0, lines: Vec::new(), next_cursor: None };
        let (is_first_page, mut read) = (from == [0, 0], 0);
        let cursor = |file, lines| Some(format!("{}.{file}.{lines}", self.commit));

        for (number, file) in (0..).zip(self.files_under(self.require(&folder)?)) {
            let file = file?;
            if is_first_page && pattern.is_match(file.path.as_bytes()) {
                found.matching_paths += 1;
                found.paths.extend((found.paths.len() < MAX_PATHS).then(|| file.path.clone()));
            }
            if found.next_cursor.is_none() && read > PAGE_BYTES {
                found.next_cursor = cursor(number, 0);
            }
            if found.next_cursor.is_some() || number < from[0] || file.kind != EntryKind::File {
                continue;
            }
            let bytes = if self.size(&file)? > MAX_BLOB_IN_MEMORY { Vec::new() } else { self.bytes(&file)? };
            read += FILE_COST + bytes.len() as u64;
            let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
            if text[..text.len().min(SNIFFED_BYTES)].contains(&0) || !pattern.is_match(text) {
                continue;
            }
            let passed = if number == from[0] { from[1] as usize } else { 0 };
            for (index, line) in text.lines().enumerate().skip(passed) {
                let Some(place) = pattern.find(line) else { continue };
                if found.lines.len() == limit {
                    found.next_cursor = cursor(number, index);
                    break;
                }
                found.lines.push(around(&file.path, index as u64 + 1, line, place));
            }
        }
        Ok(found)
    }
}

fn around(path: &str, number: u64, line: &[u8], place: Match<'_>) -> FoundLine {
    let boundary = |at: usize| (at..line.len()).find(|at| line[*at] & 0xc0 != 0x80).unwrap_or(line.len());
    let first = if line.len() <= LINE_BYTES { 0 } else { boundary(place.start().saturating_sub(LEAD_BYTES)) };
    let first = first.min(place.start());
    let last = boundary(first + LINE_BYTES);
    let (start, end) = (place.start().min(last), place.end().min(last));

    let mut text = if first > 0 { String::from("…") } else { String::new() };
    let [start, end, _] = [first..start, start..end, end..last].map(|part| {
        text += &line[part].to_str_lossy();
        text.len()
    });
    text.extend((last < line.len()).then_some('…'));
    FoundLine { path: path.into(), line: number, text, start, end }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn the_part_of_a_line_that_is_shown_is_short_and_holds_the_match(
            before in "[aé€🐝]{0,200}",
            damage in prop::collection::vec(0x80..=0xffu8, 0..3),
            after in "[aé€🐝]{0,200}",
        ) {
            let line = [before.as_bytes(), &damage, b"needle", after.as_bytes()].concat();
            let found = around("a", 1, &line, Regex::new("needle").unwrap().find(&line).unwrap());
            prop_assert_eq!(&found.text[found.start..found.end], "needle");
            prop_assert!(found.text.len() < LINE_BYTES + 20);
            prop_assert!(!damage.is_empty() || !found.text.contains('\u{fffd}'), "a character was split");
        }
    }
}
