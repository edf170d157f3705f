//! Which documents hold each term, and how much it counts in each.

use std::collections::{BTreeMap, HashMap};

use crate::{Collection, Document, best_first, score, terms::term, words};

/// BM25's usual constants: how soon a repeated term stops counting, and how much length counts against a document.
const SATURATION: f32 = 1.2;
const LENGTH_PENALTY: f32 = 0.75;
const TITLE_WEIGHT: f32 = 2.0;
const KEYWORD_WEIGHT: f32 = 0.5;

pub struct Index {
    pub(crate) len: usize,
    postings: HashMap<String, Box<[Posting]>>,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Posting {
    pub position: u32,
    /// BM25's term frequency part.
    pub weight: f32,
    /// The share of the name's terms, and of the summary's, that are this one.
    pub shares: [f32; 2],
}

/// Numbers terms, and stems each word once however often it is used.
#[derive(Default)]
struct Vocabulary {
    of_words: HashMap<String, Option<usize>>,
    of_terms: HashMap<String, usize>,
}

impl Vocabulary {
    fn number(&mut self, word: &str) -> Option<usize> {
        if let Some(known) = self.of_words.get(word) {
            return *known;
        }
        let next = self.of_terms.len();
        let number = term(word).map(|term| *self.of_terms.entry(term).or_insert(next));
        self.of_words.insert(word.to_owned(), number);
        number
    }

    fn numbers(&mut self, text: &str) -> Vec<usize> {
        words(text).split_whitespace().filter_map(|word| self.number(word)).collect()
    }

    /// Each term of a document, weighted by how often it is used, and where.
    fn count(&mut self, document: &Document) -> BTreeMap<usize, Posting> {
        let mut counts = BTreeMap::<usize, Posting>::new();
        for (at, title) in [&document.name, &document.summary].into_iter().enumerate() {
            let numbers = self.numbers(title);
            for number in &numbers {
                let posting = counts.entry(*number).or_default();
                posting.weight += TITLE_WEIGHT;
                posting.shares[at] += 1.0 / numbers.len() as f32;
            }
        }
        for (text, weight) in [(document.matched_description(), 1.0), (&document.keywords, KEYWORD_WEIGHT)] {
            self.numbers(text).into_iter().for_each(|number| counts.entry(number).or_default().weight += weight);
        }
        counts
    }
}

impl Index {
    pub fn new(documents: impl IntoIterator<Item = Document>) -> Self {
        let (mut vocabulary, mut postings, mut lengths) = (Vocabulary::default(), Vec::new(), Vec::new());
        for (position, document) in (0..).zip(documents) {
            let counts = vocabulary.count(&document);
            lengths.push(counts.values().map(|count| count.weight).sum::<f32>());
            postings.resize(vocabulary.of_terms.len(), Vec::new());
            counts.into_iter().for_each(|(number, count)| postings[number].push(Posting { position, ..count }));
        }
        let mean_length = lengths.iter().sum::<f32>() / lengths.len() as f32;
        for Posting { position, weight, .. } in postings.iter_mut().flatten() {
            let length = 1.0 - LENGTH_PENALTY + LENGTH_PENALTY * lengths[*position as usize] / mean_length;
            *weight *= (SATURATION + 1.0) / (*weight + SATURATION * length);
        }
        let postings = vocabulary.of_terms.into_iter().map(|(term, number)| (term, postings[number][..].into()));
        Self { len: lengths.len(), postings: postings.collect() }
    }

    pub(crate) fn postings(&self, term: &str) -> &[Posting] {
        self.postings.get(term).map_or(&[], |postings| postings)
    }

    /// The positions of the documents that share a word with the query, best first.
    pub fn search(&self, query: &str) -> impl Iterator<Item = usize> + use<> {
        let hits = score(query, None, &[Collection { index: self, vectors: None }]);
        best_first(hits).into_iter().map(|hit| hit.position)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn best(query: &str) -> Option<usize> {
        let names = ["ListInvoices", "DeleteInvoice", "CreateInvoiceReminder", "CreateInvoice", "rotate_HTTPKeys"];
        Index::new(names.map(|name| Document { name: name.into(), ..Document::default() })).search(query).next()
    }

    #[test]
    fn words_are_found_inside_identifiers_and_in_other_forms() {
        assert_eq!(best("deleting invoices"), Some(1));
        assert_eq!(best("http key rotation"), Some(4));
    }

    #[test]
    fn a_common_verb_finds_its_synonyms() {
        assert_eq!(best("remove the invoice"), Some(1));
        assert_eq!(best("make an invoice"), Some(3));
    }

    #[test]
    fn a_query_with_nothing_in_common_finds_nothing() {
        assert_eq!(["", "the", "zebra", "¿?"].map(best), [None; 4]);
    }
}
