//! Gives each action a vector, in the background, and stores it.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use beeuni_actions::Action;
use beeuni_core::{Embedder, Result};
use beeuni_db::{Blob, Query, Sql, params, sql};
use beeuni_search::{Model, Vector};
use bytes::Bytes;
use futures_util::{StreamExt, stream};
use sha2::{Digest, Sha256};

use super::{ActionIndex, documents};
use crate::{Connectors, synced::Synced};

/// About a fifth of a second's work: all that a crash loses, and all that another connector waits for.
const ACTIONS_PER_BATCH: usize = 16;
const ROWS_PER_WRITE: usize = 500;

/// Vectors by the hash of their text.
type Known = HashMap<Bytes, Vector>;

#[derive(Clone, Default)]
pub(super) enum Progress {
    /// There is no model, or nothing to embed.
    #[default]
    Absent,
    /// What is stored is being read. That is soon done, and so worth waiting for.
    Opening,
    Embedding,
    Stored(Arc<[Vector]>),
}

impl Progress {
    pub(super) fn vectors(self) -> Option<Arc<[Vector]>> {
        if let Self::Stored(vectors) = self { Some(vectors) } else { None }
    }
}

impl ActionIndex {
    pub(super) async fn progress(&self) -> Progress {
        let mut progress = self.progress.subscribe();
        let opened = progress.wait_for(|progress| !matches!(progress, Progress::Opening)).await;
        opened.map(|progress| progress.clone()).unwrap_or_default()
    }

    pub(crate) async fn is_indexing(&self) -> bool {
        matches!(self.progress().await, Progress::Embedding)
    }
}

fn digest(action: &Action) -> Bytes {
    Bytes::copy_from_slice(&Sha256::digest(documents::plain(action).views().join("\0"))[..16])
}

impl Connectors {
    /// Does nothing where that has been started, or cannot work.
    pub(super) fn start_embedding(self: &Arc<Self>, synced: &Arc<Synced>) {
        let is_ours = synced.index.progress.send_if_modified(|progress| {
            let is_missing = matches!(progress, Progress::Absent) && !synced.description.actions.is_empty();
            let starts = is_missing && self.core.embedder.is_worth_trying();
            if starts {
                *progress = Progress::Opening;
            }
            starts
        });
        if is_ours {
            let (service, synced) = (self.clone(), synced.clone());
            tokio::spawn(async move {
                let vectors = service.vectors(&synced).await.unwrap_or_else(|cause| {
                    tracing::warn!("cannot embed the actions of the connector {}: {cause}", synced.id);
                    None
                });
                synced.index.progress.send_replace(vectors.map_or(Progress::Absent, Progress::Stored));
            });
        }
    }

    /// `None` where there is no model, or the connector has been replaced.
    async fn vectors(&self, synced: &Arc<Synced>) -> Result<Option<Arc<[Vector]>>> {
        const ANY: Sql = sql!("SELECT model FROM connector_embeddings WHERE connector_id = $1 LIMIT 1");
        let (embedder, progress) = (&self.core.embedder, &synced.index.progress);
        let has_stored = self.core.db.optional::<String>(ANY, params![synced.id]).await?.is_some();
        if !(has_stored && embedder.is_at_hand()) {
            progress.send_replace(Progress::Embedding);
        }
        let Some(model) = embedder.model().await else { return Ok(None) };

        let description = synced.description.clone();
        let digests: Vec<_> = self.heavy(move || description.actions.iter().map(digest).collect()).await?;
        let mut known = self.stored(synced, &model, &digests).await?;
        if digests.iter().any(|digest| !known.contains_key(digest)) {
            progress.send_replace(Progress::Embedding);
            self.copy_from_twin(synced, &model, &mut known).await?;
            self.embed_missing(synced, &model, &digests, &mut known).await?;
        }
        Ok(digests.iter().map(|digest| known.get(digest).cloned()).collect())
    }

    /// Deletes those of another model, or of a text that is no more.
    async fn stored(&self, synced: &Synced, model: &Model, digests: &[Bytes]) -> Result<Known> {
        const STORED: Sql = sql!("SELECT model, digest, vector FROM connector_embeddings WHERE connector_id = $1");
        const FORGET: Sql =
            sql!("DELETE FROM connector_embeddings WHERE connector_id = $1 AND model = $2 AND digest = $3");
        let rows: Vec<(String, Bytes, Bytes)> = self.core.db.all(STORED, params![synced.id]).await?;
        let wanted = HashSet::<_>::from_iter(digests);
        let (current, stale): (Vec<_>, _) =
            rows.into_iter().partition(|(id, digest, _)| id == model.id() && wanted.contains(digest));
        for rows in stale.chunks(ROWS_PER_WRITE) {
            let tx = self.core.db.begin().await?;
            for (model, digest, _) in rows {
                tx.execute(FORGET, params![synced.id, model, Blob(digest)]).await?;
            }
            tx.commit().await?;
        }
        Ok(current.into_iter().map(|(_, digest, vector)| (digest, Vector::from_bytes(&vector))).collect())
    }

    /// From a connector with the same description. Never from another account's, since speed would give it away.
    async fn copy_from_twin(&self, synced: &Synced, model: &Model, known: &mut Known) -> Result<()> {
        const TWIN: Sql = sql!(
            "SELECT digest, vector FROM connector_embeddings WHERE model = $1 AND connector_id = (
                 SELECT c.connector_id FROM projects AS p
                 JOIN connectors AS c ON c.project_id = p.project_id
                 JOIN connector_syncs AS s ON s.connector_id = c.connector_id
                 WHERE p.account_id = $2 AND s.described = $3 AND c.connector_id <> $4
                 ORDER BY s.synced_at LIMIT 1
             )"
        );
        let described = synced.row.described.as_deref().map(Blob);
        let rows: Vec<(Bytes, Bytes)> =
            self.core.db.all(TWIN, params![model.id(), synced.account_id, described, synced.id]).await?;
        for rows in rows.chunks(ROWS_PER_WRITE) {
            let copies = rows.iter().map(|(digest, vector)| (digest.clone(), Vector::from_bytes(vector)));
            self.keep(synced, model, copies.collect(), known).await?;
        }
        Ok(())
    }

    /// Stops early once nothing else holds the connector. Its successor goes on from what is stored.
    async fn embed_missing(
        &self,
        synced: &Arc<Synced>,
        model: &Arc<Model>,
        digests: &[Bytes],
        known: &mut Known,
    ) -> Result<()> {
        let all = digests.iter().zip(&synced.description.actions);
        let missing: HashMap<_, _> = all.filter(|(digest, _)| !known.contains_key(*digest)).collect();
        let missing = Vec::from_iter(missing);
        let embed = async |batch: &[(&Bytes, &Action)]| {
            let documents = batch.iter().map(|(_, action)| documents::plain(action)).collect();
            let vectors = self.core.embedder.embed(model.clone(), documents).await;
            vectors.map(|vectors| batch.iter().map(|(digest, _)| Bytes::clone(digest)).zip(vectors).collect())
        };
        let batches: Vec<_> = missing.chunks(ACTIONS_PER_BATCH).map(embed).collect();
        let mut batches = stream::iter(batches).buffer_unordered(Embedder::workers());
        while let Some(batch) = batches.next().await {
            if Arc::strong_count(synced) == 1 {
                break;
            }
            self.keep(synced, model, batch?, known).await?;
        }
        Ok(())
    }

    async fn keep(&self, synced: &Synced, model: &Model, vectors: Known, known: &mut Known) -> Result<()> {
        const KEEP: Sql = sql!(
            "INSERT INTO connector_embeddings (connector_id, model, digest, vector) VALUES ($1, $2, $3, $4)
             ON CONFLICT DO NOTHING"
        );
        let tx = self.core.db.begin().await?;
        for (digest, vector) in &vectors {
            tx.execute(KEEP, params![synced.id, model.id(), Blob(digest), Blob(&vector.to_bytes())]).await?;
        }
        tx.commit().await?;
        known.extend(vectors);
        Ok(())
    }
}
