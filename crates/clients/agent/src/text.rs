//! Shortening text for a model.

pub(crate) use beeuni_api::clip;

/// A line of a file, as `read` and `edit` show it.
pub(crate) fn numbered(number: usize, line: &str) -> String {
    const MAX_LINE_BYTES: usize = 2000;
    match line.split_at(line.floor_char_boundary(MAX_LINE_BYTES)) {
        (whole, "") => format!("{number}\t{whole}\n"),
        (start, _) => format!("{number}\t{start}[… the line goes on: see the rest with bash]\n"),
    }
}
