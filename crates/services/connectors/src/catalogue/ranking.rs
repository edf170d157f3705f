//! Orders apps for a query. People type a name, the start of one, or what they want done.

use beeuni_search::{Document, Index};

/// In fewer letters, a part of a name says too little.
const MIN_PART_BYTES: usize = 3;

pub(super) struct Ranking {
    /// For each app, its names as [`squeezed`] spells them.
    names: Vec<Vec<String>>,
    words: Index,
}

/// So that `Google Drive`, `google_drive` and `googledrive` are one name.
fn squeezed(name: &str) -> String {
    name.chars().filter(|character| character.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

impl Ranking {
    /// Takes each app's names, and the rest of what is said about it.
    pub(crate) fn new(apps: impl IntoIterator<Item = (Vec<String>, String)>) -> Self {
        let split = |(names, description): (Vec<String>, String)| {
            let squeezed: Vec<_> = names.iter().map(|name| squeezed(name)).collect();
            (squeezed, Document { name: names.join(" "), description, ..Document::default() })
        };
        let (names, documents): (Vec<_>, Vec<_>) = apps.into_iter().map(split).unzip();
        Self { names, words: Index::new(documents) }
    }

    /// The positions of the apps that have this very name.
    pub(crate) fn named(&self, name: &str) -> Vec<usize> {
        let name = squeezed(name);
        self.with_name(|own| own == name)
    }

    fn with_name(&self, matches: impl Fn(&str) -> bool) -> Vec<usize> {
        (0..self.names.len()).filter(|position| self.names[*position].iter().any(|name| matches(name))).collect()
    }

    /// The positions of the apps that match, best first.
    pub(crate) fn search(&self, query: &str) -> Vec<usize> {
        let typed = squeezed(query);
        let in_order = (self.named(query).into_iter())
            .chain(self.with_name(|name| !typed.is_empty() && name.starts_with(&typed)))
            .chain(query.split_whitespace().flat_map(|word| self.named(word)))
            .chain(self.words.search(query))
            .chain(self.with_name(|name| typed.len() >= MIN_PART_BYTES && name.contains(&typed)));
        let mut is_listed = vec![false; self.names.len()];
        in_order.filter(|position| !std::mem::replace(&mut is_listed[*position], true)).collect()
    }
}
