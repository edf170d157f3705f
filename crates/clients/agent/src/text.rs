//! Shortening text for a model.

use std::borrow::Cow;

/// Keeps about `most` bytes: the start, which says what a text is, and more of the end, which says how it turned out.
pub(crate) fn clip(text: &str, most: usize) -> Cow<'_, str> {
    if text.len() <= most {
        return text.into();
    }
    let (head, tail) = (text.floor_char_boundary(most / 3), text.ceil_char_boundary(text.len() - most * 2 / 3));
    format!("{}\n[… {} bytes left out …]\n{}", &text[..head], tail - head, &text[tail..]).into()
}

/// A line of a file, as `read` and `edit` show it.
pub(crate) fn numbered(number: usize, line: &str) -> String {
    const MAX_LINE_BYTES: usize = 2000;
    match line.split_at(line.floor_char_boundary(MAX_LINE_BYTES)) {
        (whole, "") => format!("{number}\t{whole}\n"),
        (start, _) => format!("{number}\t{start}[… the line goes on: see the rest with bash]\n"),
    }
}
