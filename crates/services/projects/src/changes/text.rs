//! What people and agents write in a change request. The whole project reads it, so its secrets are masked.

use beeuni_api::{Problem, disturbs_a_line, excerpt};

use crate::Masker;

pub(super) const MAX_TITLE_CHARS: usize = 200;
const MAX_TEXT_CHARS: usize = 20_000;
const MIN_COMMIT_DIGITS: usize = 7;

pub(super) fn one_line(text: &str) -> String {
    let words = text.split(|letter: char| letter.is_whitespace() || disturbs_a_line(letter) || letter == '\u{feff}');
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

pub(super) fn title(masker: &Masker, typed: &str) -> Result<String, Problem> {
    let title = one_line(&masker.mask(typed));
    if (1..=MAX_TITLE_CHARS).contains(&title.chars().count()) {
        return Ok(title);
    }
    Err(Problem::invalid_input(format!(
        "A title has 1 to {MAX_TITLE_CHARS} characters. Say what changes there, and the rest in the description."
    )))
}

/// `what` names the field.
pub(super) fn markdown(masker: &Masker, what: &str, typed: &str) -> Result<String, Problem> {
    let text = typed.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    if text.chars().nth(MAX_TEXT_CHARS).is_some() {
        return Err(Problem::invalid_input(format!("The {what} is over {MAX_TEXT_CHARS} characters. Shorten it.")));
    }
    Ok(masker.mask(text.trim_start_matches('\n').trim_end()))
}

/// A commit's id, or the start of one.
pub(super) fn commit(typed: &str) -> Result<String, Problem> {
    let commit = typed.trim().to_ascii_lowercase();
    if (MIN_COMMIT_DIGITS..=40).contains(&commit.len()) && commit.bytes().all(|digit| digit.is_ascii_hexdigit()) {
        return Ok(commit);
    }
    Err(Problem::invalid_input(format!(
        "{} is no commit id. Give at least {MIN_COMMIT_DIGITS} digits of the one that `beeuni cr show` names.",
        excerpt(typed)
    )))
}
