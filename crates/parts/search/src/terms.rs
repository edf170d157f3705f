//! Turns text into the terms that are matched.

use std::{
    collections::{HashMap, HashSet},
    sync::LazyLock,
};

use frostem::{Algorithm, Stemmer};

const STOP_WORDS: &str = "a about also am an and any are as at be been but by can could d did do does for from had has \
    have he hello her hey hi him his how if in into is it its just ll m might need of on one or please re s she should \
    so some t than that the their them then there these they this those to ve want was we were what when where which \
    why will with would you your";

/// Words that people and APIs use for one thing. A rare one would otherwise outweigh the noun beside it.
const SYNONYMS: &[&[&str]] = &[
    &["create", "add", "make", "new", "invite", "grant", "give"],
    &["delete", "remove", "rm", "revoke", "unset", "destroy"],
    &["list", "ls"],
    &["get", "read", "show", "fetch", "retrieve", "view", "info", "details"],
    &["update", "set", "change", "edit", "modify", "patch"],
    &["write", "upload", "save"],
    &["search", "find", "lookup"],
    &["cancel", "interrupt", "abort", "kill"],
    &["restore", "undelete", "recover"],
    &["run", "execute", "exec"],
    &["me", "i", "whoami", "myself"],
    &["member", "user", "person", "people", "teammate", "someone"],
    &["repository", "repo"],
];

struct Language {
    stop_words: HashSet<&'static str>,
    stemmer: Stemmer,
    /// From a synonym's stem to the first word of its group.
    synonyms: HashMap<String, &'static str>,
}

static ENGLISH: LazyLock<Language> = LazyLock::new(|| {
    let stemmer = Stemmer::new(Algorithm::English);
    let synonyms = SYNONYMS.iter().flat_map(|group| group.iter().map(|word| (word, group[0])));
    let synonyms = synonyms.map(|(word, first)| (stemmer.stem(word).into_owned(), first)).collect();
    Language { stop_words: STOP_WORDS.split(' ').collect(), stemmer, synonyms }
});

/// The words that count, each in the one form that its inflections and synonyms share.
pub fn terms(text: &str) -> Vec<String> {
    words(text).split_whitespace().filter_map(term).collect()
}

/// Of one word in lower case.
pub(crate) fn term(word: &str) -> Option<String> {
    let Language { stop_words, stemmer, synonyms } = &*ENGLISH;
    if stop_words.contains(word) {
        return None;
    }
    // It names a state, and whoever asks to delete a thing does not want the list of deleted ones.
    let stem = if word == "deleted" { "was deleted".into() } else { stemmer.stem(word).into_owned() };
    Some(synonyms.get(&stem).map_or(stem, |first| (*first).to_owned()))
}

/// Lower-case words with spaces between: `rotate_HTTPKeys` gives `rotate http keys`.
pub fn words(text: &str) -> String {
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
    words.split_whitespace().collect::<Vec<_>>().join(" ")
}
