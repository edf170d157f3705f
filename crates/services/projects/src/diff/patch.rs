//! Reads git's patch as it arrives, and keeps one page of it. A sandbox may send anything in its place.

use beeuni_api::diff::{Diff, FILE_BYTES, FILE_LINES, FileDiff, FileStatus, Omission, PAGE_BYTES, PAGE_FILES};
use gix::bstr::ByteSlice;

/// How many times the usual room a file has that was asked for by its path.
const ASKED_FOR: usize = 4;
/// Two paths of 4096 bytes, each byte written as an escape.
const MAX_HEADER_BYTES: usize = 33 << 10;

#[derive(Default)]
pub(super) struct PatchReader {
    offset: u64,
    room: usize,
    /// The start of a line whose end has not come.
    unfinished: Vec<u8>,
    current: Option<File>,
    page: Diff,
    page_bytes: usize,
    page_lines: usize,
}

struct File {
    diff: FileDiff,
    is_on_page: bool,
    is_past_header: bool,
    lines: usize,
}

impl PatchReader {
    pub(super) fn new(offset: u64, is_asked_by_path: bool) -> Self {
        Self { offset, room: if is_asked_by_path { ASKED_FOR } else { 1 }, ..Self::default() }
    }

    pub(super) fn push(&mut self, chunk: &[u8]) {
        for piece in chunk.lines_with_terminator() {
            let mut line = std::mem::take(&mut self.unfinished);
            // One byte more than any file may have is enough to refuse it.
            line.extend_from_slice(&piece[..piece.len().min(FILE_BYTES * self.room + 1 - line.len())]);
            if piece.ends_with(b"\n") {
                self.read_line(&line);
                line.clear();
            }
            self.unfinished = line;
        }
    }

    pub(super) fn finish(mut self) -> Diff {
        self.close_file();
        let seen = self.offset.saturating_add(self.page.files.len() as u64);
        Diff { next_offset: (seen < self.page.changed_files).then_some(seen), ..self.page }
    }

    fn read_line(&mut self, line: &[u8]) {
        let header = || line[..line.len().min(MAX_HEADER_BYTES)].trim_end_with(|end| end == '\n');
        if line.starts_with(b"diff --git ") {
            return self.open_file(path_in(&header()[b"diff --git ".len()..]));
        }
        let Some(file) = &mut self.current else { return };
        file.is_past_header |= line.starts_with(b"@@");
        if file.is_past_header { file.read_hunk_line(line, self.room) } else { file.read_header(header()) }
    }

    fn open_file(&mut self, path: String) {
        // Git shows a change of type, as from a file to a link, as a deletion and then an addition.
        let is_retyped = |file: &&mut File| file.diff.status == FileStatus::Deleted && file.diff.path == path;
        if let Some(file) = self.current.as_mut().filter(is_retyped) {
            file.is_past_header = false;
            return;
        }
        self.close_file();
        let is_full =
            self.page.files.len() >= PAGE_FILES || self.page_bytes >= PAGE_BYTES || self.page_lines >= FILE_LINES;
        let diff = FileDiff {
            path,
            old_path: None,
            status: FileStatus::Modified,
            old_mode: None,
            new_mode: None,
            additions: 0,
            deletions: 0,
            patch: String::new(),
            omitted: None,
        };
        let is_on_page = self.page.changed_files >= self.offset && !is_full;
        self.current = Some(File { diff, is_on_page, is_past_header: false, lines: 0 });
    }

    fn close_file(&mut self) {
        let Some(File { diff, is_on_page, lines, .. }) = self.current.take() else { return };
        self.page.changed_files += 1;
        self.page.additions += diff.additions;
        self.page.deletions += diff.deletions;
        if is_on_page {
            self.page_bytes += diff.path.len() + diff.old_path.as_ref().map_or(0, String::len) + diff.patch.len();
            self.page_lines += lines;
            self.page.files.push(diff);
        }
    }
}

impl File {
    fn read_header(&mut self, line: &[u8]) {
        let diff = &mut self.diff;
        let mode = || Some(line.rsplit_once_str(" ")?.1).filter(|mode| mode.len() == 6).map(text);
        if let Some(path) = line.strip_prefix(b"rename from ") {
            (diff.status, diff.old_path) = (FileStatus::Renamed, Some(unquoted(path)));
        } else if let Some(path) = line.strip_prefix(b"rename to ") {
            diff.path = unquoted(path);
        } else if line.starts_with(b"new file mode ") {
            diff.status = if diff.status == FileStatus::Deleted { FileStatus::Modified } else { FileStatus::Added };
            diff.new_mode = mode();
        } else if line.starts_with(b"deleted file mode ") {
            (diff.status, diff.old_mode) = (FileStatus::Deleted, mode());
        } else if line.starts_with(b"old mode ") {
            diff.old_mode = mode();
        } else if line.starts_with(b"new mode ") {
            diff.new_mode = mode();
        } else if line.starts_with(b"index ") && mode().is_some() {
            (diff.old_mode, diff.new_mode) = (mode(), mode());
        } else if line.starts_with(b"Binary files ") {
            self.omit(Omission::Binary);
        }
    }

    fn read_hunk_line(&mut self, line: &[u8], room: usize) {
        self.diff.additions += u64::from(line.starts_with(b"+"));
        self.diff.deletions += u64::from(line.starts_with(b"-"));
        if !self.is_on_page || self.diff.omitted.is_some() {
            return;
        }
        if self.diff.patch.len() + line.len() > FILE_BYTES * room || self.lines >= FILE_LINES * room {
            return self.omit(Omission::TooLarge);
        }
        self.diff.patch.push_str(&String::from_utf8_lossy(line));
        self.lines += 1;
    }

    fn omit(&mut self, why: Omission) {
        (self.diff.omitted, self.diff.patch, self.lines) = (Some(why), String::new(), 0);
    }
}

/// `a/PATH b/PATH`, in which the path can hold spaces. For a rename it is wrong, and later lines say better.
fn path_in(both: &[u8]) -> String {
    let path = unquoted(both.get(both.len() / 2 + 1..).unwrap_or_default());
    path.strip_prefix("b/").unwrap_or(&path).to_owned()
}

fn unquoted(path: &[u8]) -> String {
    gix_quote::ansi_c::undo(path.as_bstr()).map_or_else(|_| text(path), |(path, _)| text(&path))
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into()
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    fn read(chunks: &[&[u8]], offset: u64) -> Diff {
        let mut reader = PatchReader::new(offset, false);
        chunks.iter().for_each(|chunk| reader.push(chunk));
        reader.finish()
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 1000, ..Default::default() })]

        #[test]
        fn any_text_reads_the_same_however_it_arrives_and_can_be_shown(
            patch in r#"((diff --git |rename to |deleted file mode |index |@@ -|\+|-| |\\)("|\\|a/| b/|é|4294967295|,0| \+|\r){0,5}\n){0,20}"#,
            cut: prop::sample::Index,
            offset in 0..3_u64,
        ) {
            let (start, end) = patch.as_bytes().split_at(cut.index(patch.len() + 1));
            let diff = read(&[start, end], offset);
            prop_assert_eq!(&diff, &read(&[patch.as_bytes()], offset));
            prop_assert_eq!(diff.files.len() as u64, diff.changed_files.saturating_sub(offset));
            for hunk in diff.files.iter().flat_map(FileDiff::hunks) {
                prop_assert_eq!(hunk.pieces().len(), hunk.lines.len());
            }
        }
    }

    #[test]
    fn a_line_without_end_is_not_held() {
        let mut reader = PatchReader::new(0, false);
        reader.push(b"diff --git a/x b/x\n@@ -0,0 +1 @@\n+");
        (0..64).for_each(|_| reader.push(&[b'x'; 64 << 10]));
        assert_eq!(reader.unfinished.len(), FILE_BYTES + 1);
        reader.push(b"\n");
        let file = reader.finish().files.remove(0);
        assert_eq!((file.additions, file.omitted, &*file.patch), (1, Some(Omission::TooLarge), ""));
    }
}
