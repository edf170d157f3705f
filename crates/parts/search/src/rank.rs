//! Blends the evidence for each document into one score.

use std::collections::BTreeSet;

use crate::{Index, Vector, terms};

/// The share of a score that comes from meaning. The rest is BM25's.
const MEANING_WEIGHT: f32 = 0.7;
/// Added for a query that says all of a title, which puts "list issues" before "list issue events".
const TITLE_BONUS: f32 = 0.15;
/// Unrelated texts seldom come closer than this.
const MIN_SIMILARITY: f32 = 0.15;

/// Documents that were indexed together. Any number of collections are searched as one.
pub struct Collection<'a> {
    pub index: &'a Index,
    /// One for each document. Until there are any, words count in their place.
    pub vectors: Option<&'a [Vector]>,
}

#[derive(Clone, Copy, Debug)]
pub struct Hit {
    pub collection: usize,
    pub position: usize,
    /// From 1 to 2 for the best.
    pub score: f32,
}

#[derive(Clone, Copy, Default)]
struct Evidence {
    bm25: f32,
    title_shares: [f32; 2],
    similarity: Option<f32>,
}

/// The documents that share a word with the query or are near its `meaning`, in their own order.
pub fn score(query: &str, meaning: Option<&Vector>, collections: &[Collection]) -> Vec<Hit> {
    let terms = BTreeSet::from_iter(terms(query));
    if terms.is_empty() {
        return Vec::new();
    }
    let mut evidence = match_words(&terms, collections);
    for (collection, evidence) in collections.iter().zip(&mut evidence) {
        for (vector, evidence) in collection.vectors.unwrap_or_default().iter().zip(evidence) {
            evidence.similarity = meaning.map(|meaning| meaning.similarity(vector));
        }
    }

    // Neither measure has a fixed scale, so each is stretched to run from 0 to 1.
    let all = evidence.iter().flatten();
    let best_bm25 = all.clone().map(|it| it.bm25).fold(f32::EPSILON, f32::max);
    let similarities = all.filter_map(|it| it.similarity);
    let (far, near) = similarities.fold((1.0_f32, -1.0_f32), |(far, near), it| (far.min(it), near.max(it)));
    let blend = |Evidence { bm25, title_shares: [name, summary], similarity }: Evidence| {
        let (by_words, title_share) = (bm25 / best_bm25, name.max(summary));
        // With no vector, only the title tells what a document is about from what it mentions.
        let Some(similarity) = similarity else { return by_words * (1.0 + title_share) };
        let by_meaning = 1.0 - (near - similarity) / (near - far).max(f32::EPSILON);
        MEANING_WEIGHT * by_meaning + (1.0 - MEANING_WEIGHT) * by_words + TITLE_BONUS * title_share.powi(2)
    };

    let hits = evidence.into_iter().enumerate().flat_map(|(collection, evidence)| {
        let found = evidence.into_iter().enumerate();
        let found = found.filter(|(_, it)| it.bm25 > 0.0 || it.similarity >= Some(MIN_SIMILARITY));
        found.map(move |(position, it)| Hit { collection, position, score: blend(it) })
    });
    hits.collect()
}

/// A term's rarity is judged over all of the collections, so that their scores compare.
fn match_words(terms: &BTreeSet<String>, collections: &[Collection]) -> Vec<Vec<Evidence>> {
    let mut evidence: Vec<_> = collections.iter().map(|it| vec![Evidence::default(); it.index.len]).collect();
    let documents = evidence.iter().map(Vec::len).sum::<usize>() as f32;
    for term in terms {
        let holders = collections.iter().map(|it| it.index.postings(term).len()).sum::<usize>() as f32;
        let rarity = ((documents - holders + 0.5) / (holders + 0.5)).ln_1p();
        for (collection, evidence) in collections.iter().zip(&mut evidence) {
            for posting in collection.index.postings(term) {
                let Evidence { bm25, title_shares, .. } = &mut evidence[posting.position as usize];
                *bm25 += rarity * posting.weight;
                *title_shares = [0, 1].map(|title| title_shares[title] + posting.shares[title]);
            }
        }
    }
    evidence
}

/// Equals keep their order.
pub fn best_first(mut hits: Vec<Hit>) -> Vec<Hit> {
    hits.sort_by(|left, right| right.score.total_cmp(&left.score));
    hits
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;
    use crate::Document;

    fn index(descriptions: &[impl AsRef<str>]) -> Index {
        Index::new(descriptions.iter().map(|it| Document { description: it.as_ref().into(), ..Document::default() }))
    }

    #[test]
    fn a_match_of_words_that_has_no_vector_yet_beats_what_is_merely_nearest() {
        let (old, new) = (index(&["Send an email", "List invoices"]), index(&["Water the plants"]));
        let vectors = [Vector::new(&[1.0, 0.3]), Vector::new(&[1.0, 0.0])];
        let collections =
            [Collection { index: &old, vectors: Some(&vectors) }, Collection { index: &new, vectors: None }];
        let hits = best_first(score("watering", Some(&Vector::new(&[0.0, 1.0])), &collections));
        assert_eq!(Vec::from_iter(hits.iter().map(|hit| (hit.collection, hit.position))), [(1, 0), (0, 0)]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_document_is_found_just_where_it_shares_a_term(
            texts in prop::collection::vec("([abcé _AB]|\\PC){0,20}", 0..8),
            query in "[abcé _AB]{0,8}",
        ) {
            let hits = score(&query, None, &[Collection { index: &index(&texts), vectors: None }]);
            let shares_a_term = |at: &usize| terms(&texts[*at]).iter().any(|term| terms(&query).contains(term));
            prop_assert!(hits.iter().map(|hit| hit.position).eq((0..texts.len()).filter(shares_a_term)));
            prop_assert!(hits.iter().all(|hit| hit.score > 0.0 && hit.score <= 2.0));
        }
    }
}
