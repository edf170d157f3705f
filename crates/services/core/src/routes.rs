//! Searches and describes the registry's routes.

use std::sync::{Arc, OnceLock};

use beeuni_api::{
    Credentials, Kind, Problem, Spec, excerpt, page_size,
    routes::{DescribeRoute, RouteDescription, RouteList, RouteSummary, SearchRoutes},
};
use beeuni_search::{Collection, Document, Index, Vector, best_first, score};
use schemars::generate::SchemaSettings;
use tokio::sync::OnceCell;

use crate::{Call, Core, Result, Routes, openapi};

const MAX_QUERY_CHARS: usize = 500;

/// Each part is made when it is first needed.
struct RouteSearch {
    core: Arc<Core>,
    index: OnceLock<Index>,
    vectors: OnceCell<Vec<Vector>>,
}

pub(crate) fn mount(routes: &mut Routes, core: &Arc<Core>) {
    let search = Arc::new(RouteSearch { core: core.clone(), index: OnceLock::new(), vectors: OnceCell::new() });
    routes.of(&search).add(search_routes);
    routes.of(core).add(describe_route);
}

/// Whether a tool has any use for the route.
fn is_offered(spec: &Spec) -> bool {
    let is_for_tokens = !matches!(spec.credentials, Credentials::Agent | Credentials::Browser);
    let is_one_exchange = !spec.is_raw() && spec.kind != Kind::Socket && !spec.is_upload();
    is_for_tokens && is_one_exchange && spec.path().starts_with("/v1/") && !spec.path().starts_with("/v1/oauth/")
}

fn document(spec: &&Spec) -> Document {
    let nouns: Vec<_> = spec.path().split('/').skip(2).filter(|segment| !segment.starts_with('{')).collect();
    // Posting to a collection adds to it, whatever the operation calls that.
    let adds = spec.method() == "PUT" || (spec.method() == "POST" && spec.path().ends_with('s'));
    Document {
        name: spec.name.into(),
        summary: spec.summary().into(),
        description: spec.help.trim().into(),
        keywords: format!("{} {}", nouns.join(" "), if adds { "create create" } else { "" }),
    }
}

impl RouteSearch {
    fn offered(&self) -> Result<Vec<&'static Spec>> {
        Ok(self.core.registry()?.routes.iter().map(|route| route.spec).filter(|spec| is_offered(spec)).collect())
    }

    async fn embed(self: Arc<Self>) -> Result<()> {
        let Some(model) = self.core.embedder.model().await else { return Ok(()) };
        let documents = self.offered()?.iter().map(document).collect();
        self.vectors.get_or_try_init(|| self.core.embedder.embed(model, documents)).await.map(drop)
    }

    fn rank(&self, query: &str) -> Result<Vec<&'static Spec>> {
        let specs = self.offered()?;
        let index = self.index.get_or_init(|| Index::new(specs.iter().map(document)));
        let vectors = self.vectors.get().map(Vec::as_slice);
        let meaning = vectors.and_then(|_| self.core.embedder.meaning(query));
        let blended = best_first(score(query, meaning.as_ref(), &[Collection { index, vectors }]));
        // Routes' help is written to be found by its words, so the best match of those stays first.
        let first = index.search(query).next();
        let others = blended.iter().map(|hit| hit.position).filter(|position| Some(*position) != first);
        Ok(first.into_iter().chain(others).map(|position| specs[position]).collect())
    }
}

async fn search_routes(search: Arc<RouteSearch>, Call { input, .. }: Call<SearchRoutes>) -> Result<RouteList> {
    if input.query.chars().nth(MAX_QUERY_CHARS).is_some() {
        let detail = format!("The query is over {MAX_QUERY_CHARS} characters. Give a few words.");
        return Err(Problem::invalid_input(detail).into());
    }
    // Routes are not worth a download, nor a wait: words serve until their vectors are there.
    if !search.vectors.initialized() && search.core.embedder.is_at_hand() {
        tokio::spawn(search.clone().embed());
    }
    let specs = tokio::task::spawn_blocking(move || search.rank(&input.query)).await??;
    let routes = specs.iter().take(page_size(input.limit, 10, 50) as usize).map(|spec| RouteSummary {
        method: spec.method().into(),
        path: spec.path().into(),
        summary: spec.summary().into(),
    });
    Ok(RouteList { routes: routes.collect() })
}

async fn describe_route(core: Arc<Core>, Call { input, .. }: Call<DescribeRoute>) -> Result<RouteDescription> {
    let path = format!("/{}", input.path.split('?').next().unwrap_or_default().trim().trim_matches('/'));
    if !path.starts_with("/v1/") {
        let detail = format!("{} is not a path of the API. Start it with /v1/.", excerpt(&input.path));
        return Err(Problem::invalid_input(detail).into());
    }
    let (route, _) = core.registry()?.find(&input.method.trim().to_uppercase(), &path)?;

    let mut generator = SchemaSettings::draft2020_12().with(|it| it.inline_subschemas = true).into_generator();
    let mut operation = openapi::operation(route, &mut generator);
    let success = operation["responses"]["200"]["content"].as_object().and_then(|types| types.iter().next());
    let (response_type, response) = success.map(|(name, it)| (name.clone(), it["schema"].clone())).unwrap_or_default();
    Ok(RouteDescription {
        method: route.spec.method().into(),
        path: route.spec.path().into(),
        description: route.spec.help.trim().into(),
        permission: route.spec.permission.map(|permission| permission.to_string()),
        parameters: operation["parameters"].take(),
        request_body: operation["requestBody"]["content"]["application/json"]["schema"].take(),
        response,
        response_type,
        definitions: generator.take_definitions(true),
    })
}
