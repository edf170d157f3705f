//! Keeps each connector's actions in step with its declaration. Whoever needs one that is out of date waits for it.

use std::{sync::Arc, time::Duration};

use beeuni_actions::Description;
use beeuni_api::{ConnectorId, Problem, ProjectId, excerpt};
use beeuni_core::Result;
use beeuni_db::{Blob, Query, Sql, Tx, params, sql};
use beeuni_manifest::{Connector, Source, Spec, did_you_mean};
use beeuni_projects::ProjectState;
use bytes::Bytes;
use futures_util::future::join_all;
use sha2::{Digest, Sha256};
use tokio::sync::broadcast::error::RecvError;

use crate::{
    Connectors,
    credential::Credential,
    exchange::{Failure, TIME_LIMIT},
    names,
    provider::Described,
    shelf::Turn,
    synced::{Row, Synced},
};

/// How long one slow service may hold up a list of them all.
pub(crate) const LIST_PATIENCE: Duration = Duration::from_secs(15);

/// Of all that the description depends on, so that a new display name keeps the actions.
fn declared_hash(Connector { declaration, source, .. }: &Connector) -> Bytes {
    let version = match source {
        Source::Openapi { spec: Spec::File { version, .. }, .. } => version,
        _ => "",
    };
    let declaration = beeuni_manifest::Declaration { name: None, ..declaration.clone() };
    hash(&serde_json::to_vec(&(declaration, version)).unwrap_or_default())
}

fn hash(bytes: &[u8]) -> Bytes {
    Bytes::copy_from_slice(&Sha256::digest(bytes))
}

pub(crate) fn declared<'a>(project: &'a ProjectState, slug: &str) -> Result<&'a Connector, Problem> {
    let connectors = &project.config.connectors;
    connectors.iter().find(|connector| connector.slug.eq_ignore_ascii_case(slug.trim())).ok_or_else(|| {
        let suggestion = did_you_mean(slug, connectors.iter().map(|connector| &*connector.slug));
        Problem::not_found(format!(
            "This project has no connector {}.{suggestion} See them with `list_connectors` or `beeuni connectors ls`.",
            excerpt(slug)
        ))
    })
}

/// Keeps a connector from being removed until the transaction ends. False if it is gone already.
pub(crate) async fn hold_connector(tx: &Tx, connector_id: ConnectorId) -> Result<bool> {
    const HOLD: Sql = sql!("UPDATE connectors SET slug = slug WHERE connector_id = $1");
    Ok(tx.execute(HOLD, params![connector_id]).await? > 0)
}

fn changed_meanwhile(slug: &str) -> Problem {
    Problem::conflict(format!("The connector {slug} changed meanwhile. Try again."))
}

impl Connectors {
    pub(crate) async fn connector(self: &Arc<Self>, project_id: ProjectId, slug: &str) -> Result<Arc<Synced>> {
        self.connector_of(&self.projects.state(project_id).await?, slug).await
    }

    pub(crate) async fn connector_of(self: &Arc<Self>, project: &ProjectState, slug: &str) -> Result<Arc<Synced>> {
        self.current(project, declared(project, slug)?, TIME_LIMIT).await
    }

    pub(crate) async fn connectors_of(
        self: &Arc<Self>,
        project: &ProjectState,
        is_wanted: impl Fn(&str) -> bool,
    ) -> Result<Vec<Arc<Synced>>> {
        let wanted: Vec<_> = project.config.connectors.iter().filter(|connector| is_wanted(&connector.slug)).collect();
        let current = wanted.into_iter().map(|connector| self.current(project, connector, LIST_PATIENCE));
        join_all(current).await.into_iter().collect()
    }

    /// Past `patience` it has no actions, and says that its sync is still going on.
    async fn current(
        self: &Arc<Self>,
        project: &ProjectState,
        connector: &Connector,
        patience: Duration,
    ) -> Result<Arc<Synced>> {
        let row = self.row(project, connector).await?;
        if let Some(synced) = self.shelved(project, connector, &row) {
            return Ok(synced);
        }
        // In a task of its own, so that it is finished for the next caller if this one gives up.
        let loading = tokio::spawn(self.clone().load(project.clone(), connector.clone()));
        tokio::time::timeout(patience, loading).await.unwrap_or_else(|_| {
            let error = Some("Its sync is still going on. Try again shortly.".into());
            let row = Row { error, described: None, synced_at: None, ..row };
            Ok(Ok(Synced::new(project, connector, row, Arc::default()).into()))
        })?
    }

    fn shelved(&self, project: &ProjectState, connector: &Connector, row: &Row) -> Option<Arc<Synced>> {
        let shelved = self.shelf.get(project.project_id, &connector.slug);
        shelved.filter(|synced| synced.row == *row && synced.connector == *connector)
    }

    async fn row(&self, project: &ProjectState, connector: &Connector) -> Result<Row> {
        const ROW: Sql = sql!(
            "SELECT c.connector_id, is_unreviewed, declared, described, error, synced_at,
                    COALESCE(needs_credential, FALSE) AS needs_credential
             FROM connectors AS c LEFT JOIN connector_syncs AS s ON s.connector_id = c.connector_id
             WHERE project_id = $1 AND slug = $2"
        );
        let mut rows = self.core.db.recall(ROW, params![project.project_id, connector.slug]).await?;
        Ok(rows.pop().ok_or_else(|| changed_meanwhile(&connector.slug))?)
    }

    async fn load(self: Arc<Self>, project: ProjectState, connector: Connector) -> Result<Arc<Synced>> {
        let turn = self.shelf.turn(project.project_id, &connector.slug).await;
        let row = self.row(&project, &connector).await?;
        if let Some(synced) = self.shelved(&project, &connector, &row) {
            return Ok(synced);
        }
        if row.declared == Some(declared_hash(&connector)) {
            return self.restore(&turn, &project, &connector, row).await;
        }
        self.sync_in_turn(&turn, &project, &connector, None).await
    }

    /// From what is stored, with no request to the service.
    async fn restore(
        self: &Arc<Self>,
        turn: &Turn,
        project: &ProjectState,
        connector: &Connector,
        mut row: Row,
    ) -> Result<Arc<Synced>> {
        const STORED: Sql = sql!("SELECT description FROM connector_descriptions WHERE connector_id = $1");
        let shelved = self.shelf.get(project.project_id, &connector.slug);
        let description =
            match shelved.filter(|old| (&old.row.declared, &old.row.described) == (&row.declared, &row.described)) {
                Some(unchanged) => unchanged.description.clone(),
                None => match self.core.db.optional(STORED, params![row.connector_id]).await? {
                    Some(bytes) => self.import(project, connector, bytes).await.map_or_else(
                        |failure| {
                            row.error = Some(failure.to_string());
                            Arc::default()
                        },
                        |described| described.description,
                    ),
                    None => Arc::default(),
                },
            };
        Ok(self.shelve(turn, Synced::new(project, connector, row, description)))
    }

    fn shelve(self: &Arc<Self>, turn: &Turn, mut synced: Synced) -> Arc<Synced> {
        let before = self.shelf.get(synced.project_id, synced.slug());
        if let Some(before) = before.filter(|before| before.row.declared == synced.row.declared) {
            synced.tried_accounts = before.tried_accounts.clone();
        }
        let synced = self.shelf.put(turn, synced);
        self.start_indexing(&synced);
        synced
    }

    /// Asks the service again. If that fails, the actions stay as they were, and the result has the cause.
    pub(crate) async fn sync(
        self: &Arc<Self>,
        project_id: ProjectId,
        slug: &str,
        credential: Option<&Credential>,
    ) -> Result<Arc<Synced>> {
        let project = self.projects.state(project_id).await?;
        let connector = declared(&project, slug)?;
        let turn = self.shelf.turn(project_id, &connector.slug).await;
        self.sync_in_turn(&turn, &project, connector, credential).await
    }

    pub(crate) async fn sync_in_turn(
        self: &Arc<Self>,
        turn: &Turn,
        project: &ProjectState,
        connector: &Connector,
        credential: Option<&Credential>,
    ) -> Result<Arc<Synced>> {
        let outcome = self.describe(project, connector, credential).await;
        let synced = self.store(turn, project, connector, outcome, credential.is_none()).await?;
        synced.tried_accounts.lock().extend(credential.map(|credential| credential.account_id));
        Ok(synced)
    }

    /// For a failure that came after its sync had given up waiting.
    pub(crate) async fn fail_sync(
        self: &Arc<Self>,
        project_id: ProjectId,
        connector: &Connector,
        failure: Failure,
    ) -> Result<()> {
        let turn = self.shelf.turn(project_id, &connector.slug).await;
        let project = self.projects.state(project_id).await?;
        if declared(&project, &connector.slug)? == connector {
            self.store(&turn, &project, connector, Err(failure), false).await?;
        }
        Ok(())
    }

    /// Describes a connector that is not declared yet. `commit` sees how that went, and declares it or refuses.
    pub(crate) async fn declare<F: Future<Output = Result<()>>>(
        self: &Arc<Self>,
        project: &ProjectState,
        connector: &Connector,
        commit: impl FnOnce(Result<Arc<Description>, Failure>) -> F,
    ) -> Result<Arc<Synced>> {
        let turn = self.shelf.turn(project.project_id, &connector.slug).await;
        let outcome = self.describe(project, connector, None).await;
        commit(outcome.clone().map(|described| described.description)).await?;
        self.store(&turn, project, connector, outcome, true).await
    }

    async fn store(
        self: &Arc<Self>,
        turn: &Turn,
        project: &ProjectState,
        connector: &Connector,
        outcome: Result<Described, Failure>,
        was_asked_anonymously: bool,
    ) -> Result<Arc<Synced>> {
        const NOTE: Sql = sql!(
            "INSERT INTO connector_syncs (connector_id, declared, described, needs_credential, error, synced_at)
             VALUES ($1, $2, $3, $4, $5, $6)
             ON CONFLICT (connector_id) DO UPDATE
             SET declared = $2, described = $3, needs_credential = $4, error = $5, synced_at = $6"
        );
        const FORGET: Sql = sql!("DELETE FROM connector_descriptions WHERE connector_id = $1");
        const KEEP: Sql = sql!("INSERT INTO connector_descriptions (connector_id, description) VALUES ($1, $2)");

        let (old, declared) = (self.row(project, connector).await?, declared_hash(connector));
        let is_same = old.declared.as_ref() == Some(&declared);
        let row = Row {
            declared: Some(declared),
            described: match &outcome {
                Ok(described) => Some(hash(&described.bytes)),
                Err(_) => old.described.clone().filter(|_| is_same),
            },
            needs_credential: (is_same && old.needs_credential) || matches!(outcome, Err(Failure::Unauthorized(_))),
            error: outcome.as_ref().err().map(|failure| failure.to_string().replace('\0', "")),
            synced_at: Some(self.core.clock.now()),
            ..old.clone()
        };

        let (tx, id) = (self.core.db.begin().await?, row.connector_id);
        if !hold_connector(&tx, id).await? {
            return Err(changed_meanwhile(&connector.slug).into());
        }
        let (declared, described) = (row.declared.as_deref().map(Blob), row.described.as_deref().map(Blob));
        tx.execute(NOTE, params![id, declared, described, row.needs_credential, row.error, row.synced_at]).await?;
        if row.described != old.described {
            tx.execute(FORGET, params![id]).await?;
            if let Ok(described) = &outcome {
                tx.execute(KEEP, params![id, Blob(&described.bytes)]).await?;
            }
        }
        if let Ok(described) = &outcome {
            names::store(&tx, id, &described.description).await?;
        }
        tx.commit().await?;
        match outcome {
            Ok(described) => {
                let synced = Synced::new(project, connector, row, described.description);
                Ok(self.shelve(turn, Synced { was_asked_anonymously, ..synced }))
            }
            Err(_) => self.restore(turn, project, connector, row).await,
        }
    }

    /// Syncs what a move of the default branch has changed, so that the first caller need not wait.
    pub(crate) async fn follow_main(self: Arc<Self>) {
        let mut moves = self.projects.main_moves();
        loop {
            let project_id = match moves.recv().await {
                Ok(project_id) => project_id,
                Err(RecvError::Lagged(_)) => continue,
                Err(RecvError::Closed) => return,
            };
            let service = self.clone();
            tokio::spawn(async move {
                let project = service.projects.state(project_id).await?;
                service.shelf.keep_only(project_id, |slug| declared(&project, slug).is_ok());
                service.connectors_of(&project, |_| true).await
            });
        }
    }
}
