//! What is searched.

use crate::words;

const MAX_SUMMARY_BYTES: usize = 200;
/// The start of a description says what a thing is for, and the rest how to use it.
const EMBEDDED_BYTES: usize = 300;
const MATCHED_BYTES: usize = 600;

/// Each part may hold prose, paths and identifiers alike.
#[derive(Debug, Default)]
pub struct Document {
    pub name: String,
    pub summary: String,
    pub description: String,
    /// Matched as words, and no part of its meaning.
    pub keywords: String,
}

impl Document {
    /// Its meaning is the mean of these texts', so that a long description does not drown the few words that count.
    pub fn views(&self) -> [String; 3] {
        let (name, summary) = (words(&self.name), start(&self.summary, MAX_SUMMARY_BYTES));
        let heading = format!("{name}. {summary}");
        let whole = match self.description.starts_with(summary.trim_end_matches('…')) {
            true => format!("{name}. {}", self.description),
            false => format!("{heading} {}", self.description),
        };
        [summary.to_owned(), heading, start(whole.trim_end(), EMBEDDED_BYTES).to_owned()]
    }

    pub(crate) fn matched_description(&self) -> &str {
        start(&self.description, MATCHED_BYTES)
    }
}

/// Cut between words, where there are any.
fn start(text: &str, max_bytes: usize) -> &str {
    let start = &text[..text.floor_char_boundary(max_bytes)];
    start.rsplit_once(' ').filter(|_| start.len() < text.len()).map_or(start, |(whole_words, _)| whole_words)
}
