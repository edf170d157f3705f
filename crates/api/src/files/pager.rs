//! Cuts one page out of a file of any size, from its bytes as they arrive, in bounded memory.

use std::fmt;

use base64::{Engine, prelude::BASE64_STANDARD};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{PAGE_CHARS, image::Image};
use crate::{Problem, excerpt, operation::types};

/// As in git, a NUL this near the start makes a file binary.
const SNIFFED_BYTES: usize = 8000;
const MAX_CHAR_BYTES: usize = 4;
/// In base64 this is 5 MB, the most that models take.
const MAX_IMAGE_BYTES: usize = 3_750_000;

types! {
    #[derive(Copy)]
    Position { offset: u64, column: u64 }

    TextPage {
        text: String,
        /// Where the next page starts, if there is one.
        next: Option<Position>,
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum FileContent {
    Text(TextPage),
    Image { media_type: String, base64: String },
}

/// The part of a text that was asked for.
#[derive(Clone, Copy, Debug, Default)]
pub struct Window {
    pub offset: Option<u64>,
    pub limit: Option<u64>,
    pub column: Option<u64>,
}

#[derive(Clone, Copy)]
enum Format {
    Text,
    Image(Image),
    Binary,
}

impl Format {
    fn of(start: &[u8]) -> Self {
        match Image::that_starts(start) {
            Some(image) => Self::Image(image),
            None if start.iter().take(SNIFFED_BYTES).any(|byte| *byte == 0) => Self::Binary,
            None => Self::Text,
        }
    }
}

pub struct Pager {
    start: Position,
    limit: u64,
    /// What is still to be passed over.
    ahead: Position,
    format: Option<Format>,
    kept: Vec<u8>,
}

impl Pager {
    pub fn new(Window { offset, limit, column }: Window) -> Self {
        let start = Position { offset: offset.unwrap_or(0), column: column.unwrap_or(0) };
        Self { start, limit: limit.unwrap_or(u64::MAX).max(1), ahead: start, format: None, kept: Vec::new() }
    }

    /// The page of a file that is already in memory. `path` is for errors.
    pub fn page(bytes: &[u8], window: Window, path: &str) -> Result<FileContent, Problem> {
        let mut pager = Self::new(window);
        let _is_used_up = bytes.chunks(64 << 10).all(|chunk| pager.push(chunk));
        pager.finish(path)
    }

    /// Takes the file's next bytes, and says whether it needs more.
    pub fn push(&mut self, bytes: &[u8]) -> bool {
        self.kept.extend_from_slice(bytes);
        if self.kept.len() < SNIFFED_BYTES {
            return true;
        }
        match self.format() {
            Format::Binary => false,
            Format::Image(_) => self.kept.len() <= MAX_IMAGE_BYTES,
            Format::Text => {
                self.pass_over(MAX_CHAR_BYTES);
                self.kept.len() <= (PAGE_CHARS + 1) * MAX_CHAR_BYTES
            }
        }
    }

    /// Call it at the end of the file, or once `push` needs no more. `path` is for errors.
    pub fn finish(mut self, path: &str) -> Result<FileContent, Problem> {
        let (path, next_step) = (excerpt(path), "Inspect or convert it with `run_command`, in a session.");
        match self.format() {
            Format::Binary => {
                let detail = format!("{path} is a binary file, and cannot be read as text. {next_step}");
                Err(Problem::invalid_input(detail).with_code("binary_file"))
            }
            Format::Image(_) if self.kept.len() > MAX_IMAGE_BYTES => {
                Err(Problem::too_large(format!("{path} is an image of over {MAX_IMAGE_BYTES} bytes. {next_step}")))
            }
            Format::Image(image) if !image.is_whole(&self.kept) => {
                let detail = format!("{path} is only the start of an image. {next_step}");
                Err(Problem::invalid_input(detail).with_code("binary_file"))
            }
            Format::Image(image) => Ok(FileContent::Image {
                media_type: image.media_type().into(),
                base64: BASE64_STANDARD.encode(&self.kept),
            }),
            Format::Text => {
                self.pass_over(1);
                // The last line may lack its line break.
                if self.ahead.offset > 1 {
                    let (offset, last) = (self.start.offset, self.start.offset - self.ahead.offset + 1);
                    let detail = format!("{path} ends by line {last}, before offset={offset}. Use a lower offset.");
                    return Err(Problem::invalid_input(detail));
                }
                Ok(FileContent::Text(self.cut(&String::from_utf8_lossy(&self.kept))))
            }
        }
    }

    fn format(&mut self) -> Format {
        *self.format.get_or_insert_with(|| Format::of(&self.kept))
    }

    /// Drops what comes before the page. A character is judged only once `lookahead` bytes are there.
    fn pass_over(&mut self, lookahead: usize) {
        let mut rest = &self.kept[..];
        while self.ahead.offset > 0 && !rest.is_empty() {
            let line_end = rest.iter().position(|byte| *byte == b'\n');
            self.ahead.offset -= u64::from(line_end.is_some());
            rest = line_end.map_or(&[], |at| &rest[at + 1..]);
        }
        while self.ahead.column > 0 && rest.len() >= lookahead {
            if rest[0] == b'\n' {
                self.start.column -= std::mem::take(&mut self.ahead.column);
            } else {
                self.ahead.column -= 1;
                rest = &rest[first_char_bytes(rest)..];
            }
        }
        self.kept.drain(..self.kept.len() - rest.len());
    }

    /// Whole lines, unless the first alone overfills the page.
    fn cut(&self, text: &str) -> TextPage {
        let fitting = &text[..text.char_indices().nth(PAGE_CHARS).map_or(text.len(), |(at, _)| at)];
        let is_last = fitting.len() == text.len();
        let whole_lines = fitting.split_inclusive('\n').filter(|line| is_last || line.ends_with('\n'));
        let taken = whole_lines.zip(1..=self.limit);
        let (end, lines) = taken.fold((0, 0), |(end, _), (line, count)| (end + line.len(), count));

        let Position { offset, column } = self.start;
        let (end, next) = match lines {
            0 => (fitting.len(), Position { offset, column: column.saturating_add(PAGE_CHARS as u64) }),
            _ => (end, Position { offset: offset + lines, column: 0 }),
        };
        TextPage { text: text[..end].to_owned(), next: (end < text.len()).then_some(next) }
    }
}

/// Counts as `from_utf8_lossy` does, so that a column means the same when it is given and when it is used.
fn first_char_bytes(bytes: &[u8]) -> usize {
    let chunk = bytes[..bytes.len().min(MAX_CHAR_BYTES)].utf8_chunks().next();
    chunk.map_or(1, |chunk| chunk.valid().chars().next().map_or(chunk.invalid().len(), char::len_utf8))
}

/// The text, and then how to continue.
impl fmt::Display for TextPage {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.text)?;
        match self.next {
            None => Ok(()),
            Some(Position { offset, column: 0 }) => write!(formatter, "\nMore follows. Continue with offset={offset}"),
            Some(Position { offset, column }) => {
                write!(formatter, "\nThis line goes on. Continue with column={column} offset={offset}")
            }
        }
    }
}

impl fmt::Display for FileContent {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(page) => page.fmt(formatter),
            Self::Image { media_type, .. } => write!(formatter, "[an image, {media_type}]"),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    fn read(bytes: &[u8], window: Window, chunk_bytes: usize) -> TextPage {
        let mut pager = Pager::new(window);
        let _ = bytes.chunks(chunk_bytes).all(|chunk| pager.push(chunk));
        let Ok(FileContent::Text(page)) = pager.finish("file") else { panic!("not text") };
        page
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 40, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn pages_join_up_to_the_whole_text(
            runs in prop::collection::vec((0..7_usize, prop_oneof![1..4_usize, 1..70_000_usize]), 0..6),
            limit in prop::option::of(9000..30_000_u64),
            chunk_bytes in 1000..100_000_usize,
        ) {
            let pieces: [&[u8]; 7] = [b"a", b"\n", b"line\r\n", "é".as_bytes(), "🐝".as_bytes(), b"\x80", b"\xe2\x82"];
            let bytes: Vec<u8> = runs.iter().flat_map(|(piece, times)| pieces[*piece].repeat(*times)).collect();
            let (mut joined, mut next) = (String::new(), Some(Position { offset: 0, column: 0 }));
            while let Some(Position { offset, column }) = next {
                let page = read(&bytes, Window { offset: Some(offset), limit, column: Some(column) }, chunk_bytes);
                prop_assert!(page.text.chars().count() <= PAGE_CHARS);
                prop_assert!(page.text.lines().count() as u64 <= limit.unwrap_or(u64::MAX));
                joined += &page.text;
                next = page.next;
            }
            prop_assert!(joined == String::from_utf8_lossy(&bytes));
        }
    }

    #[test]
    fn a_page_ends_with_where_to_continue() {
        let window = Window { offset: Some(1), limit: Some(1), column: None };
        assert_eq!(read(b"a\nb\nc", window, 1).to_string(), "b\n\nMore follows. Continue with offset=2");
        let past_the_end = Pager::page(b"a\nb", Window { offset: Some(9), ..window }, "f").unwrap_err();
        assert_eq!(past_the_end.detail, "\"f\" ends by line 2, before offset=9. Use a lower offset.");
    }
}
