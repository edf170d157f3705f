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
/// The best hits keep their places, and at most so many of their finders come right after them.
const LEADING_HITS: usize = 3;
const MAX_FINDERS: usize = 2;

/// What search knows of one connector.
#[derive(Default)]
pub struct ActionIndex {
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
        let hits = tokio::task::spawn_blocking(move || {
            let meaning = vectors.iter().flatten().next().and_then(|_| core.embedder.meaning(&query));
            let collections = searched.iter().zip(&vectors);
            let collections =
                collections.map(|(it, vectors)| Collection { index: &it.words().index, vectors: vectors.as_deref() });
            let hits = score(&query, meaning.as_ref(), &collections.collect::<Vec<_>>());
            order(hits, &Request::new(&query), &searched)
        });
        let found =
            |hit: Hit| (&*connectors[hit.collection], &connectors[hit.collection].description.actions[hit.position]);
        Ok(hits.await?.into_iter().map(found).collect())
    }
}

/// Weighs in what is special to actions: whose they are, what they do, and what must be called before them.
fn order(mut hits: Vec<Hit>, request: &Request, connectors: &[Arc<Synced>]) -> Vec<Hit> {
    let role = |hit: &Hit| &connectors[hit.collection].words().roles[hit.position];
    let are_named: Vec<_> = connectors.iter().map(|it| request.names(it.slug()) || request.names(it.name())).collect();
    for hit in &mut hits {
        let synced = &connectors[hit.collection];
        let bonuses = [
            (are_named[hit.collection], NAMED_CONNECTOR_BONUS),
            (request.wants(role(hit).effect), WANTED_EFFECT_BONUS),
            (request.is_name_of(synced.slug(), &synced.description.actions[hit.position].name), EXACT_NAME_BONUS),
        ];
        hit.score += bonuses.iter().filter(|(is_due, _)| *is_due).map(|(_, bonus)| bonus).sum::<f32>();
    }
    let mut hits = best_first(hits);

    // A request says "the album Mojito" where the action for it takes an id, so it takes another action to get that.
    let finder_for = |hits: &[Hit], hit: &Hit| {
        role(hit).needs.iter().find_map(|kind| {
            let finds = |at: &usize| hits[*at].collection == hit.collection && role(&hits[*at]).finds(kind, role(hit));
            (0..hits.len()).filter(finds).min_by_key(|at| role(&hits[*at]).is_search() != request.has_proper_name)
        })
    };
    let mut free_place = LEADING_HITS;
    for leading in 0..LEADING_HITS.min(hits.len()) {
        let finder = finder_for(&hits, &hits[leading]).filter(|at| *at >= free_place);
        if let Some(at) = finder.filter(|_| free_place < LEADING_HITS + MAX_FINDERS) {
            hits[free_place..=at].rotate_right(1);
            free_place += 1;
        }
    }
    hits
}
