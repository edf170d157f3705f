//! Blends the evidence for each document into one score.

use std::collections::BTreeSet;

use crate::{Index, Vector, terms};

/// The share of a score that comes from meaning. The rest is BM25's.
const MEANING_WEIGHT: f32 = 0.7;
/// Added for a query that says all of a title, which puts "list issues" before "list issue events".
const TITLE_BONUS: f32 = 0.1;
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
    /// About 1 for the best.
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
        let by_words = bm25 / best_bm25;
        let by_meaning = similarity.map_or(by_words, |it| 1.0 - (near - it) / (near - far).max(f32::EPSILON));
        MEANING_WEIGHT * by_meaning + (1.0 - MEANING_WEIGHT) * by_words + TITLE_BONUS * name.max(summary)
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
