//! Patterns, in which `*` stands for any text.

use std::{fmt, str::FromStr};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::fault::quoted;

/// Takes time in proportion to the text, however many stars there are.
pub(super) fn fits(pattern: &str, text: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else { return pattern == text };
    let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
    let between = text.strip_prefix(start).and_then(|text| text.strip_suffix(end));
    between.and_then(|text| middle.split('*').try_fold(text, |text, piece| Some(text.split_once(piece)?.1))).is_some()
}

/// `<connector>.<action>`, in which `*` stands for any text.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(inline)]
pub struct Pattern(String);

impl Pattern {
    pub fn matches(&self, tool: &str) -> bool {
        fits(&self.0, tool)
    }

    /// Whether it can match an action of that connector. Neither a slug nor an action's name has a dot.
    pub fn reaches(&self, slug: &str) -> bool {
        self.0.split_once('.').is_none_or(|(connectors, _)| fits(connectors, slug))
    }

    /// Whether it matches all that `other` does.
    pub(super) fn includes(&self, other: &Self) -> bool {
        self.matches_all() || self.matches(&other.0)
    }

    pub(super) fn matches_all(&self) -> bool {
        self.0.split('.').all(|part| part.bytes().all(|byte| byte == b'*'))
    }
}

impl TryFrom<String> for Pattern {
    type Error = String;

    fn try_from(typed: String) -> Result<Self, String> {
        typed.parse()
    }
}

impl FromStr for Pattern {
    type Err = String;

    /// Refuses what could never match, since a `block` that silently does nothing is worse than none.
    fn from_str(typed: &str) -> Result<Self, String> {
        let is_name = |part: &str| {
            (1..=200).contains(&part.len())
                && part.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-*".contains(&byte))
        };
        match typed.trim().split_once('.') {
            Some((slug, action)) if is_name(slug) && is_name(action) => {
                Ok(Self(format!("{}.{}", slug.to_lowercase(), snake_case(action))))
            }
            None if is_name(typed.trim()) && typed.trim().starts_with('*') => Ok(Self(snake_case(typed.trim()))),
            _ => Err(format!(
                "{} matches no action. Write <connector>.<action>, with * for any text, such as \"tracker.*\" or \
                 \"*.delete_*\".",
                quoted(typed)
            )),
        }
    }
}

/// An action is named in snake case, however its service spells it. Unlike heck, this keeps a `_` beside a star.
fn snake_case(name: &str) -> String {
    let mut snake = String::new();
    for (at, letter) in name.char_indices() {
        let (before, after) = (&name[..at], &name[at + 1..]);
        let is_lower = |letter: char| letter.is_ascii_lowercase();
        let starts_a_word = before.ends_with(|letter: char| is_lower(letter) || letter.is_ascii_digit())
            || (before.ends_with(|letter: char| letter.is_ascii_uppercase()) && after.starts_with(is_lower));
        if letter.is_ascii_uppercase() && starts_a_word {
            snake.push('_');
        }
        snake.push(if letter == '-' { '_' } else { letter.to_ascii_lowercase() });
    }
    snake
}

impl fmt::Display for Pattern {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.0)
    }
}
