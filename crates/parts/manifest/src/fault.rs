use std::fmt;

/// What is wrong with a file, and what to do about it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    pub path: String,
    /// The line and the column, from 1. A fault of the whole file has none.
    pub place: Option<(u64, u64)>,
    pub cause: String,
}

impl Fault {
    pub(crate) fn new(path: &str, cause: impl Into<String>) -> Self {
        Self { path: path.into(), place: None, cause: cause.into() }
    }

    pub(crate) fn at(self, line: u64, column: u64) -> Self {
        Self { place: Some((line.max(1), column.max(1))), ..self }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = self.place.map(|(line, column)| format!(", line {line}, column {column}")).unwrap_or_default();
        // It quotes the file, and may be shown in a terminal.
        formatter.write_str(&format!("{}{place}: {}", self.path, self.cause).replace(char::is_control, " "))
    }
}

impl std::error::Error for Fault {}

/// The start of a user's text, in backticks.
pub fn quoted(text: &str) -> String {
    format!("`{}`", text.chars().take(80).collect::<String>())
}

/// A question that names the choice closest to `typed`, with a space before it. Empty if none is close.
pub fn did_you_mean<'a>(typed: &str, choices: impl IntoIterator<Item = &'a str>) -> String {
    let typed: String = typed.chars().take(80).flat_map(char::to_lowercase).collect();
    let scored = choices.into_iter().map(|choice| (strsim::jaro_winkler(&typed, &choice.to_lowercase()), choice));
    let closest = scored.filter(|(score, _)| *score > 0.8).max_by(|left, right| left.0.total_cmp(&right.0));
    closest.map(|(_, choice)| format!(" Did you mean {}?", quoted(choice))).unwrap_or_default()
}
