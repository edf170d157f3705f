//! Ranks a project's actions against a request.

mod documents;
mod embeddings;
mod request;
mod role;

use std::sync::{Arc, OnceLock};

use beeuni_actions::Action;
use beeuni_core::Result;
use beeuni_search::{Collection, Hit, Index, best_first, score};
use tokio::sync::watch;

use self::{documents::Arguments, embeddings::Progress, request::Request, role::Role};
use crate::{Connectors, synced::Synced};

/// On top of a score of 1 or more for the best match.
const NAMED_CONNECTOR_BONUS: f32 = 0.2;
const WANTED_EFFECT_BONUS: f32 = 0.1;
const EXACT_NAME_BONUS: f32 = 2.0;
/// The best hits keep their places, and the next few go to the actions that find the ids which the best need.
const LEADING_HITS: usize = 3;
const MAX_FINDERS: usize = 2;

/// Which connector, and which of its actions.
type Place = (usize, usize);

/// What search knows of one connector.
#[derive(Default)]
pub(crate) struct ActionIndex {
    words: OnceLock<Words>,
    progress: watch::Sender<Progress>,
}

struct Words {
    index: Index,
    roles: Vec<Role>,
}

impl Synced {
    /// The first call reads every action.
    fn words(&self) -> &Words {
        self.index.words.get_or_init(|| {
            let actions = self.description.actions.iter().map(|action| {
                let arguments = Arguments::of(action, &self.description);
                (documents::with_keywords(self, action, &arguments), Role::of(action, &arguments))
            });
            let (documents, roles): (Vec<_>, _) = actions.unzip();
            Words { index: Index::new(documents), roles }
        })
    }
}

impl Connectors {
    /// Returns at once. The connector can be called and searched meanwhile.
    pub(crate) fn start_indexing(self: &Arc<Self>, synced: &Arc<Synced>) {
        self.start_embedding(synced);
        let synced = synced.clone();
        tokio::task::spawn_blocking(move || _ = synced.words());
    }

    /// The actions that bear on the query, best first.
    pub(crate) async fn rank<'a>(
        self: &Arc<Self>,
        connectors: &'a [Arc<Synced>],
        query: &str,
    ) -> Result<Vec<(&'a Synced, &'a Action)>> {
        let mut vectors = Vec::new();
        for synced in connectors {
            // The model may have failed to come before.
            self.start_embedding(synced);
            vectors.push(synced.index.progress().await.vectors());
        }
        let (core, searched, query) = (self.core.clone(), connectors.to_vec(), query.to_owned());
        let places = tokio::task::spawn_blocking(move || {
            let meaning = vectors.iter().flatten().next().and_then(|_| core.embedder.meaning(&query));
            let collections = searched.iter().zip(&vectors);
            let collections =
                collections.map(|(it, vectors)| Collection { index: &it.words().index, vectors: vectors.as_deref() });
            let (hits, request) =
                (score(&query, meaning.as_ref(), &collections.collect::<Vec<_>>()), Request::new(&query));
            let hits = best_first(with_bonuses(hits, &request, &searched));
            with_finders(hits.iter().map(|hit| (hit.collection, hit.position)).collect(), &request, &searched)
        });
        let found = |(at, position): Place| (&*connectors[at], &connectors[at].description.actions[position]);
        Ok(places.await?.into_iter().map(found).collect())
    }
}

/// Weighs in what is special to actions: whose they are, and what they do.
fn with_bonuses(mut hits: Vec<Hit>, request: &Request, connectors: &[Arc<Synced>]) -> Vec<Hit> {
    let are_named: Vec<_> = connectors.iter().map(|it| request.names(it.slug()) || request.names(it.name())).collect();
    for Hit { collection, position, score } in &mut hits {
        let synced = &connectors[*collection];
        let bonuses = [
            (are_named[*collection], NAMED_CONNECTOR_BONUS),
            (request.wants(synced.words().roles[*position].effect), WANTED_EFFECT_BONUS),
            (request.is_name_of(synced.slug(), &synced.description.actions[*position].name), EXACT_NAME_BONUS),
        ];
        *score += bonuses.iter().filter(|(is_due, _)| *is_due).map(|(_, bonus)| bonus).sum::<f32>();
    }
    hits
}

/// A request says "the album Mojito" where the action for it takes an id, so another action has to come first.
fn with_finders(mut places: Vec<Place>, request: &Request, connectors: &[Arc<Synced>]) -> Vec<Place> {
    let finder_for = |&(connector, position): &Place| {
        let roles = &connectors[connector].words().roles;
        let ranked = places.iter().filter(|place| place.0 == connector).map(|place| place.1);
        // The request need not mention what a finder finds, so those that were not ranked are candidates too.
        let candidates = ranked.chain(0..roles.len());
        roles[position].needs.iter().find_map(|kind| {
            let finders = candidates.clone().filter(|at| roles[*at].finds(kind, &roles[position]));
            Some((connector, finders.min_by_key(|at| roles[*at].is_search() != request.has_proper_name)?))
        })
    };
    let finders: Vec<_> = places.iter().take(LEADING_HITS + MAX_FINDERS).filter_map(finder_for).collect();
    let rest = places.split_off(LEADING_HITS.min(places.len()));
    for finder in finders {
        if places.len() < LEADING_HITS + MAX_FINDERS && !places.contains(&finder) {
            places.push(finder);
        }
    }
    let placed = places.clone();
    places.extend(rest.into_iter().filter(|place| !placed.contains(place)));
    places
}
