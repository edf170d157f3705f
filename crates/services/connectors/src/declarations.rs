//! Adds and removes connectors, by editing the manifest.

use std::sync::Arc;

use beeuni_actions::Description;
use beeuni_api::{
    Problem, can,
    changes::{Edited, Proposal},
    connectors::{self, Provider},
    declarations::{AddConnector, RemoveConnector, RemovedConnector},
};
use beeuni_core::{Allowed, Call, Error, Result, Routes, audit::Writer};
use beeuni_manifest::{AuthType, Config, Connector, Declaration, Source};
use beeuni_projects::{Edit, ProjectState, duplicate, require_policy_intact};

use crate::{Connectors, detours::destinations, exchange::Failure, sync::declared};

pub(crate) fn mount(routes: &mut Routes, connectors: &Arc<Connectors>) {
    routes.of(connectors).add(add_connector).add(remove_connector);
}

fn not_added(cause: &str) -> Problem {
    Problem::invalid_input(format!("The connector was not added. {cause}")).with_code("invalid_connector")
}

/// Adding the very same one again changes nothing, so a client may repeat a call whose answer it lost.
fn insert(config: &mut Config, connector: &Connector) -> Result<String, Problem> {
    let slug = &connector.slug;
    match config.connector(slug) {
        None => config.connectors.push(connector.clone()),
        Some(present) if present == connector => {}
        Some(_) => {
            let detail =
                format!("This project has another connector `{slug}`. Choose another `slug`, or remove it first.");
            return Err(Problem::conflict(detail).with_code("connector_exists"));
        }
    }
    Ok(format!("Add the connector {slug}"))
}

async fn add_connector(service: Arc<Connectors>, call: Call<AddConnector>) -> Result<connectors::Connector> {
    let Call { proof, input, writer, .. } = call;
    let project = service.projects.state(proof.project_id).await?;
    let (slug, declaration) = service.declaration_of(input).await?;
    let connector = service.projects.draft_connector(&project, slug, declaration).await?;
    writer.name_target(&connector.slug);

    if service.core.check::<can::MoveMain>(proof.caller(), proof.project_id.as_str()).await.is_ok() {
        match service.add_at_once(&proof, &writer, &project, &connector).await {
            Err(Error::Problem(refusal)) if refusal.code == "needs_a_person" => {}
            added => return added,
        }
    }
    // Nothing is sent to its service, and no command of it runs, until a manager has merged it.
    let Edited { change_request, .. } = service.projects.edit(&proof, &writer, adding(&connector, true)).await?;
    match change_request {
        Some(proposal) => Ok(proposed(connector, proposal)),
        None => {
            let present = service
                .visible(proof.caller(), &service.projects.state(proof.project_id).await?, &connector.slug)
                .await?;
            service.show(proof.caller(), &present, true).await
        }
    }
}

fn adding(connector: &Connector, propose: bool) -> impl Fn(&mut Edit<'_>) -> Result<String, Problem> + use<> {
    let connector = connector.clone();
    move |edit| {
        edit.propose = propose;
        insert(&mut edit.config, &connector)
    }
}

fn proposed(Connector { slug, declaration, .. }: Connector, proposal: Proposal) -> connectors::Connector {
    connectors::Connector {
        name: declaration.name.unwrap_or_else(|| slug.clone()),
        slug,
        provider: declaration.provider,
        connected: false,
        may_call: false,
        action_count: 0,
        indexing: false,
        auth: declaration.auth.map_or(AuthType::None, |auth| auth.kind),
        address: None,
        accounts: Vec::new(),
        synced_at: None,
        sync_error: None,
        skipped_count: 0,
        skipped: Vec::new(),
        change_request: Some(proposal),
    }
}

impl Connectors {
    async fn add_at_once(
        self: &Arc<Self>,
        proof: &Allowed<can::ProposeChanges>,
        writer: &Writer,
        project: &ProjectState,
        connector: &Connector,
    ) -> Result<connectors::Connector> {
        // What the commit would be refused for is found before any request is sent, or any command run.
        let mut after = Config::clone(&project.config);
        insert(&mut after, connector)?;
        let is_guarded = !writer.is_by_person() && after != *project.config;
        if is_guarded {
            require_policy_intact(&project.config, &after)?;
        }
        writer.record_before_effect(&connector.slug).await?;

        let commit = async |described: Result<Arc<Description>, Failure>| {
            match described {
                Ok(description) => self.vet(project, connector, &description, is_guarded).await?,
                Err(Failure::Refused(cause)) => return Err(not_added(&cause).into()),
                // It syncs once the service is back, or an account is connected.
                Err(_) => {}
            }
            // The service may have taken long to answer, and the caller's role or the policy may have changed.
            self.core.recheck(proof).await?;
            match self.projects.edit(proof, writer, adding(connector, false)).await?.change_request {
                Some(proposal) => Err(Problem::forbidden(proposal.detail).with_code("needs_a_person").into()),
                None => Ok(()),
            }
        };
        let synced = self.declare(project, connector, commit).await?;
        self.show(proof.caller(), &synced, true).await
    }

    async fn declaration_of(&self, input: AddConnector) -> Result<(String, Declaration)> {
        let filled = |text: &Option<String>| text.clone().filter(|text| !text.trim().is_empty());
        let (own_slug, base) = match (filled(&input.app), input.provider) {
            (Some(toolkit), Some(Provider::Composio)) if !toolkit.contains(':') => {
                let app = self.find_app(&format!("composio:{toolkit}")).await?;
                (Some(app.slug), Declaration { name: None, ..app.declaration })
            }
            (Some(app), provider) => {
                let app = self.find_app(&app).await?;
                let own = app.declaration.provider;
                if provider.is_some_and(|provider| provider != own) {
                    return Err(not_added(&format!("This app's provider is `{own}`. Leave out `provider`.")).into());
                }
                (Some(app.slug), app.declaration)
            }
            (None, Some(provider)) => (None, Declaration::new(provider)),
            (None, None) => {
                let cause = "Give an `app` from the catalogue (`search_connector_apps` or `beeuni connectors apps`), \
                             or a `provider` and a `slug`.";
                return Err(not_added(cause).into());
            }
        };
        let slug = filled(&input.slug).or(own_slug);
        let slug =
            slug.ok_or_else(|| not_added("Give it a `slug`: a short name, which starts those of its actions."))?;
        Ok((slug, input.over(base)))
    }

    /// Checks what only its description shows.
    async fn vet(
        self: &Arc<Self>,
        project: &ProjectState,
        connector: &Connector,
        description: &Description,
        is_guarded: bool,
    ) -> Result<()> {
        let own = destinations(connector, description);
        if own.is_empty() && matches!(connector.source, Source::Openapi { .. }) {
            return Err(not_added("Its description names no server. Give a `base_url`.").into());
        }
        let named = self.connectors_of(project, |slug| is_guarded && project.config.policy.names(slug)).await?;
        match named.iter().find(|named| named.reaches_any(&own)) {
            Some(named) => Err(duplicate(&connector.slug, named.slug()).into()),
            None => Ok(()),
        }
    }
}

async fn remove_connector(service: Arc<Connectors>, call: Call<RemoveConnector>) -> Result<RemovedConnector> {
    let Call { proof, input, writer, .. } = call;
    let slug = declared(&service.projects.state(proof.project_id).await?, &input.connector)?.slug.clone();
    writer.name_target(&slug);
    let removed = slug.clone();
    let remove = move |edit: &mut Edit<'_>| {
        edit.config.connectors.retain(|connector| connector.slug != removed);
        Ok(format!("Remove the connector {removed}"))
    };
    let Edited { change_request, .. } = service.projects.edit(&proof, &writer, remove).await?;
    Ok(RemovedConnector { slug, removed: change_request.is_none(), change_request })
}
