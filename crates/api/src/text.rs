//! Text that is checked as it is read, so that no handler meets a bad one.

use std::{borrow::Cow, fmt, sync::LazyLock};

use regex::Regex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Quotes the start of a user's text for an error message.
pub fn excerpt(text: &str) -> String {
    let start: String = text.chars().take(60).flat_map(char::escape_debug).collect();
    format!("\"{start}{}\"", if text.chars().nth(60).is_some() { "…" } else { "" })
}

/// Keeps the first `chars` characters, and says whether there were more.
pub fn keep_start(text: &mut String, chars: usize) -> bool {
    text.char_indices().nth(chars).map(|(end, _)| text.truncate(end)).is_some()
}

/// Keeps about `most` bytes: the start, which says what a text is, and more of the end, which says how it turned out.
pub fn clip(text: &str, most: usize) -> Cow<'_, str> {
    if text.len() <= most {
        return text.into();
    }
    let (head, tail) = (text.floor_char_boundary(most / 3), text.ceil_char_boundary(text.len() - most * 2 / 3));
    format!("{}\n[… {} bytes left out …]\n{}", &text[..head], tail - head, &text[tail..]).into()
}

/// Whether a character would break the line that it stands in, or reorder the text around it.
pub fn disturbs_a_line(character: char) -> bool {
    character.is_control() || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// A path as it is, or quoted if it would disturb its line.
pub fn listed(path: &str) -> Cow<'_, str> {
    if path.contains(disturbs_a_line) { format!("{path:?}").into() } else { path.into() }
}

/// Matches a character that is not seen or reorders others, and marks that pile up over their neighbours.
pub static UNSEEN: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\x{2800}--[ \t\n\xa0]]|\p{M}{5,}";
    Regex::new(pattern).unwrap_or_else(|error| unreachable!("{error}"))
});

/// Declares a string type from a function that returns the text to keep, or says what is wrong with it.
macro_rules! checked_text {
    ($(#[$doc:meta])* $name:ident, $check:expr) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        #[serde(try_from = "String")]
        #[schemars(inline)]
        pub struct $name(String);

        impl std::str::FromStr for $name {
            type Err = $crate::Problem;

            fn from_str(text: &str) -> Result<Self, Self::Err> {
                let check: fn(&str) -> Result<String, String> = $check;
                check(text).map(Self).map_err($crate::Problem::invalid_input)
            }
        }

        impl TryFrom<String> for $name {
            type Error = $crate::Problem;

            fn try_from(text: String) -> Result<Self, Self::Error> {
                text.parse()
            }
        }

        impl std::ops::Deref for $name {
            type Target = str;

            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                formatter.pad(&self.0)
            }
        }
    };
}
pub(crate) use checked_text;

checked_text! {
    /// A name for people to read: one line of 1 to 100 characters.
    Name,
    |text| {
        let name = text.trim();
        if !name.contains(disturbs_a_line) && (1..=100).contains(&name.chars().count()) {
            Ok(name.to_owned())
        } else {
            Err(format!("{} cannot be a name. Use one line of 1 to 100 characters.", excerpt(text)))
        }
    }
}

/// A password, token or secret value. It is kept out of `Debug` output, and so out of logs.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(inline, description = "")]
pub struct Plaintext(String);

impl Plaintext {
    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl<T: Into<String>> From<T> for Plaintext {
    fn from(text: T) -> Self {
        Self(text.into())
    }
}

impl fmt::Debug for Plaintext {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("[hidden]")
    }
}

/// The page size that a caller asked for, or `default`. More than `most` gives `most`.
pub fn page_size(asked: Option<u32>, default: u32, most: u32) -> u32 {
    asked.unwrap_or(default).clamp(1, most)
}
