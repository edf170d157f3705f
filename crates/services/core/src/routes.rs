//! Searches and describes the registry's routes.

use std::sync::Arc;

use beeuni_api::{
    Credentials, Problem, Spec, excerpt, page_size,
    routes::{DescribeRoute, RouteDescription, RouteList, RouteSummary, SearchRoutes},
};
use beeuni_search::Index;
use schemars::generate::SchemaSettings;

use crate::{Call, Core, Result, Routes, openapi};

const MAX_QUERY_CHARS: usize = 500;

pub(crate) fn mount(routes: &mut Routes, core: &Arc<Core>) {
    routes.of(core).add(search_routes).add(describe_route);
}

/// Whether a tool has any use for the route.
fn is_offered(spec: &Spec) -> bool {
    let is_for_tokens = !matches!(spec.credentials, Credentials::Agent | Credentials::Browser);
    is_for_tokens && !spec.is_raw() && spec.path().starts_with("/v1/") && !spec.path().starts_with("/v1/oauth/")
}

fn document(spec: &Spec) -> String {
    let nouns: Vec<_> = spec.path().split('/').skip(2).filter(|segment| !segment.starts_with('{')).collect();
    // Posting to a collection adds to it, whatever the operation calls that.
    let adds = spec.method() == "PUT" || (spec.method() == "POST" && spec.path().ends_with('s'));
    let implied = if adds { "create create" } else { "" };
    // The name is said twice, since it is the surest sign of what a route is for.
    format!("{0} {0} {1} {2} {implied}", spec.name, nouns.join(" "), spec.help)
}

async fn search_routes(core: Arc<Core>, Call { input, .. }: Call<SearchRoutes>) -> Result<RouteList> {
    if input.query.chars().nth(MAX_QUERY_CHARS).is_some() {
        let detail = format!("The query is over {MAX_QUERY_CHARS} characters. Give a few words.");
        return Err(Problem::invalid_input(detail).into());
    }
    let registry = core.registry()?;
    let documents = || registry.routes.iter().map(|route| document(route.spec)).collect::<Vec<_>>();
    let ranked = registry.index.get_or_init(|| Index::new(&documents())).search(&input.query);

    let specs = ranked.map(|position| registry.routes[position].spec).filter(|spec| is_offered(spec));
    let routes = specs.take(page_size(input.limit, 10, 50) as usize).map(|spec| RouteSummary {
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
