//! Shows connectors and their actions.

use std::sync::Arc;

use beeuni_actions::Binding;
use beeuni_api::{
    Problem, can, clip,
    connectors::{
        ActionDetails, ActionList, ActionSummary, Connector, ConnectorList, DescribeAction, ListConnectors,
        SearchActions, SkippedOperation, SyncConnector,
    },
    page_size,
};
use beeuni_core::{Call, Caller, Result, Routes};
use beeuni_manifest::AuthType;
use beeuni_projects::ProjectState;
use futures_util::future::try_join_all;

use crate::{
    Connectors,
    exchange::TIME_LIMIT,
    sync::{LIST_PATIENCE, declared},
    synced::{Synced, split_tool},
};

const MAX_SKIPPED_SHOWN: usize = 50;
const MAX_DESCRIPTION_BYTES: usize = 8000;
const MAX_QUERY_BYTES: usize = 2000;

pub(crate) fn mount(routes: &mut Routes, connectors: &Arc<Connectors>) {
    routes.of(connectors).add(list_connectors).add(sync_connector).add(search_actions).add(describe_action);
}

impl Connectors {
    /// Tells which slugs the caller may use: for a session, those that its agent and its ancestors' all list.
    pub(crate) async fn reach<'a>(
        &self,
        caller: &Caller,
        project: &'a ProjectState,
    ) -> Result<impl Fn(&str) -> bool + Send + use<'a>> {
        let agents = match caller.session_id {
            Some(session_id) => self.projects.session_agents(project, session_id).await?,
            None => Vec::new(),
        };
        Ok(move |slug: &str| agents.iter().all(|agent| agent.connectors.allows(slug)))
    }

    /// One connector, for a caller who may use it.
    pub(crate) async fn visible(
        self: &Arc<Self>,
        caller: &Caller,
        project: &ProjectState,
        slug: &str,
    ) -> Result<Arc<Synced>> {
        let slug = &declared(project, slug)?.slug;
        if !self.reach(caller, project).await?(slug) {
            let detail =
                format!("This session's agent does not list {slug} under `connectors` in beeuni.yaml. Ask a person.");
            return Err(Problem::forbidden(detail).into());
        }
        self.connector_of(project, slug).await
    }

    /// The same, with the actions that only the caller's account can fetch.
    pub(crate) async fn with_actions(
        self: &Arc<Self>,
        caller: &Caller,
        project: &ProjectState,
        slug: &str,
    ) -> Result<Arc<Synced>> {
        self.completed_for(self.visible(caller, project, slug).await?, caller, TIME_LIMIT).await
    }

    /// The one that is named, or else all that the caller may use.
    async fn chosen(
        self: &Arc<Self>,
        caller: &Caller,
        project: &ProjectState,
        slug: Option<&str>,
    ) -> Result<Vec<Arc<Synced>>> {
        if let Some(slug) = slug.filter(|slug| !slug.is_empty()) {
            return Ok(vec![self.with_actions(caller, project, slug).await?]);
        }
        let connectors = self.connectors_of(project, self.reach(caller, project).await?).await?;
        try_join_all(connectors.into_iter().map(|synced| self.completed_for(synced, caller, LIST_PATIENCE))).await
    }

    /// `in_full` adds the operations that were skipped.
    pub(crate) async fn show(&self, caller: &Arc<Caller>, synced: &Synced, in_full: bool) -> Result<Connector> {
        let (declaration, description) = (&synced.connector.declaration, &synced.description);
        let skipped = description.skipped.iter().take(if in_full { MAX_SKIPPED_SHOWN } else { 0 }).map(|skipped| {
            SkippedOperation {
                operation: clip(&skipped.operation, 200).into(),
                cause: clip(&skipped.cause, 400).into(),
            }
        });
        let unstated = if synced.needs_credential() { AuthType::Oauth } else { AuthType::None };
        let (connected, accounts) = self.connection(synced, caller).await?;
        let may_call = self.core.check::<can::UseConnectors>(caller, synced.project_id.as_str()).await.is_ok();
        Ok(Connector {
            slug: synced.slug().into(),
            name: synced.name().into(),
            provider: declaration.provider,
            connected: connected && may_call,
            may_call,
            action_count: description.actions.len() as u32,
            indexing: synced.index.is_indexing().await,
            auth: synced.auth().map_or(unstated, |auth| auth.kind),
            address: synced.address().map(ToString::to_string).or(declaration.command.clone()),
            accounts,
            synced_at: synced.row.synced_at,
            sync_error: synced.row.error.clone(),
            skipped_count: description.skipped.len() as u32,
            skipped: skipped.collect(),
            change_request: None,
        })
    }
}

async fn list_connectors(service: Arc<Connectors>, call: Call<ListConnectors>) -> Result<ConnectorList> {
    let (caller, slug) = (call.proof.caller(), call.input.connector.as_deref());
    let project = service.projects.state(call.proof.project_id).await?;
    let mut connectors = Vec::new();
    for synced in service.chosen(caller, &project, slug).await? {
        connectors.push(service.show(caller, &synced, slug.is_some()).await?);
    }
    Ok(ConnectorList { connectors })
}

async fn sync_connector(service: Arc<Connectors>, call: Call<SyncConnector>) -> Result<Connector> {
    let (caller, project) = (call.proof.caller(), service.projects.state(call.proof.project_id).await?);
    let before = service.visible(caller, &project, &call.input.connector).await?;
    call.writer.record_before_effect(before.slug()).await?;
    let synced = service.sync_for(&before, caller).await?;
    match &synced.row.error {
        Some(cause) => Err(Problem::bad_gateway(format!("{} was not synced. {cause}", synced.slug())).into()),
        None => service.show(caller, &synced, true).await,
    }
}

async fn search_actions(service: Arc<Connectors>, call: Call<SearchActions>) -> Result<ActionList> {
    let SearchActions { query, connector, limit, cursor, .. } = call.input;
    let project = service.projects.state(call.proof.project_id).await?;
    let connectors = service.chosen(call.proof.caller(), &project, connector.as_deref()).await?;
    let (start, size) = (cursor.unwrap_or(0), page_size(limit, 10, 100));

    let all = connectors.iter().flat_map(|synced| synced.description.actions.iter().map(move |it| (&**synced, it)));
    let found = match query.as_deref().map(str::trim).filter(|query| !query.is_empty()) {
        Some(query) => service.rank(&connectors, &query[..query.floor_char_boundary(MAX_QUERY_BYTES)]).await?,
        None => all.collect(),
    };
    let page = found.iter().skip(start as usize).take(size as usize).map(|(synced, action)| ActionSummary {
        tool: synced.tool(action),
        risk: action.risk,
        description: action.summary.clone(),
    });
    let next_cursor = start.checked_add(size).filter(|next| (*next as usize) < found.len());
    Ok(ActionList { actions: page.collect(), next_cursor })
}

async fn describe_action(service: Arc<Connectors>, call: Call<DescribeAction>) -> Result<ActionDetails> {
    let (slug, name) = split_tool(&call.input.tool)?;
    let project = service.projects.state(call.proof.project_id).await?;
    let synced = service.with_actions(call.proof.caller(), &project, slug).await?;
    let action = synced.action(name)?;
    call.writer.name_target(synced.tool(action));
    let (method, path) = match &action.binding {
        Binding::Http(operation) => (Some(&operation.method), Some(operation.path.clone())),
        Binding::Method(method) => (Some(method), None),
        _ => (None, None),
    };
    let description = match &action.description {
        long if long.starts_with(action.summary.trim_end_matches('…')) => long.clone(),
        more => format!("{}\n\n{more}", action.summary),
    };
    Ok(ActionDetails {
        tool: synced.tool(action),
        risk: action.risk,
        description: clip(description.trim(), MAX_DESCRIPTION_BYTES).into(),
        method: method.map(ToString::to_string),
        path,
        input_schema: synced.description.input_schema(action),
    })
}
