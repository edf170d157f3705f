//! Ranks short documents against a query, by BM25 over stemmed words.

mod terms;

use std::collections::BTreeMap;

use bm25::{Embedder, EmbedderBuilder, Embedding, Scorer};

use crate::terms::Terms;

pub struct Index {
    embedder: Embedder<u32, Terms>,
    scorer: Scorer<usize, u32>,
}

impl Index {
    /// A document may hold prose, paths and identifiers alike.
    pub fn new(documents: &[impl AsRef<str>]) -> Self {
        let documents: Vec<&str> = documents.iter().map(AsRef::as_ref).collect();
        let embedder = EmbedderBuilder::with_tokenizer_and_fit_to_corpus(Terms::new(), &documents).build();
        let mut scorer = Scorer::new();
        for (position, document) in documents.iter().enumerate() {
            scorer.upsert(&position, embedder.embed(document));
        }
        Self { embedder, scorer }
    }

    /// The positions of the documents that share a word with the query, best first.
    pub fn search(&self, query: &str) -> impl Iterator<Item = usize> + use<> {
        let terms: BTreeMap<_, _> = self.embedder.embed(query).0.into_iter().map(|term| (term.index, term)).collect();
        let mut found = BTreeMap::<usize, (f32, f32)>::new();
        for scored in terms.into_values().flat_map(|term| self.scorer.matches(&Embedding(vec![term]))) {
            let (score, terms_matched) = found.entry(scored.id).or_default();
            *score += scored.score;
            *terms_matched += 1.0;
        }
        // BM25 alone would put one rare word, said often, above all the words of the query.
        let mut ranked: Vec<_> = found.into_iter().map(|(at, (score, matched))| (at, score * matched)).collect();
        ranked.sort_by(|(_, left), (_, right)| right.total_cmp(left));
        ranked.into_iter().map(|(position, _)| position)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const DOCUMENTS: [&str; 4] = [
        "ListInvoices /v1/invoices",
        "DeleteInvoice /v1/invoices/{invoiceId}",
        "CreateInvoice /v1/invoices",
        "rotate_HTTPKeys",
    ];

    fn best(query: &str) -> Option<usize> {
        Index::new(&DOCUMENTS).search(query).next()
    }

    #[test]
    fn words_are_found_inside_identifiers_and_in_other_forms() {
        assert_eq!(best("deleting invoices"), Some(1));
        assert_eq!(best("http key rotation"), Some(3));
    }

    #[test]
    fn a_common_verb_finds_its_synonyms() {
        assert_eq!(best("remove the invoice"), Some(1));
        assert_eq!(best("make an invoice"), Some(2));
    }

    #[test]
    fn a_query_with_nothing_in_common_finds_nothing() {
        assert_eq!(["", "the", "zebra", "¿?"].map(best), [None; 4]);
    }
}
