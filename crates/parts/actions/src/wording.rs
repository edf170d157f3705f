//! An action's summary and description, from whatever its vendor wrote.

const MAX_SUMMARY_CHARS: usize = 160;
const MAX_DESCRIPTION_CHARS: usize = 6_000;
/// The HTML that vendors wrap their text in. Anything else in angle brackets may be a placeholder.
const MARKUP: [&str; 8] = ["<p>", "</p>", "<code>", "</code>", "<strong>", "</strong>", "<em>", "</em>"];

pub(crate) struct Wording {
    pub(crate) summary: String,
    pub(crate) description: String,
}

impl Wording {
    /// Without a summary, the description's opening is one. `fallback` is for where both are empty.
    pub(crate) fn new(summary: &str, description: &str, fallback: &str) -> Self {
        let (mut summary, mut description) = (one_line(&plain(summary)), plain(description));
        if summary.is_empty() && description.is_empty() {
            description = plain(fallback);
        }
        if summary.is_empty() {
            let opening = first_sentences(&description);
            summary = one_line(opening);
            description.replace_range(..opening.len(), &summary);
        } else if summary.chars().count() > MAX_SUMMARY_CHARS && !description.starts_with(&summary) {
            description = shorten(format!("{summary}\n\n{description}").trim_end(), MAX_DESCRIPTION_CHARS);
        }
        if description.is_empty() {
            description.clone_from(&summary);
        }
        Self { summary: shorten(&summary, MAX_SUMMARY_CHARS), description }
    }
}

fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn plain(text: &str) -> String {
    let mut text = shorten(text, MAX_DESCRIPTION_CHARS);
    if text.contains('<') {
        text = MARKUP.iter().fold(text, |text, tag| text.replace(tag, ""));
    }
    text.retain(|letter| !letter.is_control() || letter == '\n' || letter == '\t');
    text.trim().to_owned()
}

/// As many sentences of the first paragraph as make a summary.
fn first_sentences(text: &str) -> &str {
    let paragraph = text.split("\n\n").next().unwrap_or(text);
    if paragraph.len() <= MAX_SUMMARY_CHARS {
        return paragraph;
    }
    let stops = paragraph.match_indices('.').map(|(stop, _)| stop + 1).take_while(|end| *end <= MAX_SUMMARY_CHARS);
    stops
        .filter(|end| paragraph[*end..].starts_with(char::is_whitespace))
        .last()
        .map_or(paragraph, |end| &paragraph[..end])
}

/// `text`, cut to at most `chars` characters and an ellipsis.
pub(crate) fn shorten(text: &str, chars: usize) -> String {
    match text.char_indices().nth(chars) {
        Some((end, _)) => format!("{}…", text[..end].trim_end()),
        None => text.to_owned(),
    }
}
