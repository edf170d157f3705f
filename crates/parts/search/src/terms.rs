//! Turns text into the terms that are matched.

use std::collections::HashMap;

use frostem::{Algorithm, Stemmer};

const STOP_WORDS: &[&str] = &[
    "a", "an", "and", "are", "as", "at", "be", "by", "can", "do", "for", "from", "how", "in", "is", "it", "its", "of",
    "on", "one", "or", "s", "that", "the", "this", "to", "what", "which", "with",
];

/// Words that people and APIs use for one thing. A rare one would otherwise outweigh the noun beside it.
const SYNONYMS: &[&[&str]] = &[
    &["create", "add", "make", "new", "invite", "grant", "give"],
    &["delete", "remove", "rm", "revoke", "unset", "destroy"],
    &["list", "ls"],
    &["get", "read", "show", "fetch", "view", "info", "details"],
    &["update", "set", "change", "edit", "modify"],
    &["write", "upload", "save"],
    &["search", "find"],
    &["cancel", "interrupt", "abort", "kill"],
    &["restore", "undelete", "recover"],
    &["run", "execute", "exec"],
    &["me", "i", "whoami", "myself"],
    &["member", "user", "person", "people", "teammate", "someone"],
    &["repository", "repo"],
];

pub(crate) struct Terms {
    stemmer: Stemmer,
    /// From a synonym's stem to the first word of its group.
    synonyms: HashMap<String, &'static str>,
}

impl Terms {
    pub(crate) fn new() -> Self {
        let stemmer = Stemmer::new(Algorithm::English);
        let synonyms = SYNONYMS.iter().flat_map(|group| group.iter().map(|word| (word, group[0])));
        let synonyms = synonyms.map(|(word, first)| (stemmer.stem(word).into_owned(), first)).collect();
        Self { stemmer, synonyms }
    }
}

impl bm25::Tokenizer for Terms {
    fn tokenize(&self, text: &str) -> Vec<String> {
        let mut terms = Vec::new();
        for word in words(text).split_whitespace().filter(|word| !STOP_WORDS.contains(word)) {
            // It names a state, and whoever asks to delete a thing does not want the list of deleted ones.
            let stem = if word == "deleted" { "was deleted".into() } else { self.stemmer.stem(word).into_owned() };
            terms.push(self.synonyms.get(&stem).map_or(stem, |first| (*first).to_owned()));
        }
        terms
    }
}

/// Lower-case words with spaces between: `rotate_HTTPKeys` gives `rotate http keys`.
fn words(text: &str) -> String {
    let letters: Vec<char> = text.chars().map(|letter| if letter.is_alphanumeric() { letter } else { ' ' }).collect();
    let mut words = String::with_capacity(text.len());
    for (at, letter) in letters.iter().enumerate() {
        let follows_lower = at > 0 && letters[at - 1].is_lowercase();
        // A lone `s` is the plural of the capitals before it, as in `URLs`.
        let starts_word = match letters[at + 1..] {
            ['s'] | ['s', ' ', ..] | [] => false,
            [next, ..] => next.is_lowercase(),
        };
        if letter.is_uppercase() && (follows_lower || starts_word) {
            words.push(' ');
        }
        words.extend(letter.to_lowercase());
    }
    words
}
