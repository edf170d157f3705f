//! Every operation that the server answers. Nothing is mounted anywhere else.

use std::{
    collections::BTreeMap,
    sync::{Arc, OnceLock},
};

use beeuni_api::{
    Anyone, Operation, PathArguments, Permit, Place, Problem, Reply, Request, Response, Spec, decode_body,
    decode_query, excerpt, field_of_placeholder,
};
use bytes::Bytes;
use futures_util::{FutureExt, future::BoxFuture};
use http::StatusCode;
use percent_encoding::percent_decode_str;
use schemars::{Schema, SchemaGenerator};

use crate::{Allowed, Call, Caller, Error, PublicCall, Result, audit::Writer, openapi};

/// A request that has passed every check.
pub(crate) struct Admitted {
    pub(crate) caller: Option<(Arc<Caller>, Place)>,
    pub(crate) path: PathArguments,
    pub(crate) body: Bytes,
    pub(crate) request: Request,
    pub(crate) writer: Writer,
}

type Handler = Box<dyn Fn(Admitted) -> Result<BoxFuture<'static, Result<Response>>> + Send + Sync>;

pub(crate) struct Route {
    pub(crate) spec: &'static Spec,
    pub(crate) handler: Handler,
    pub(crate) input_schema: fn(&mut SchemaGenerator) -> Schema,
    pub(crate) output_schema: fn(&mut SchemaGenerator) -> Option<Schema>,
}

#[derive(Default)]
pub struct Routes(Vec<Arc<Route>>);

/// Adds one service's handlers, each of which is given that service.
pub struct Mount<'a, S> {
    routes: &'a mut Routes,
    service: &'a Arc<S>,
}

impl Routes {
    pub fn of<'a, S>(&'a mut self, service: &'a Arc<S>) -> Mount<'a, S> {
        Mount { routes: self, service }
    }

    pub(crate) fn into_registry(self) -> Result<Registry> {
        let mut by_path = BTreeMap::<&str, Vec<Arc<Route>>>::new();
        for route in &self.0 {
            for path in route.spec.paths {
                let siblings = by_path.entry(path).or_default();
                if siblings.iter().any(|other| other.spec.method() == route.spec.method()) {
                    return Err(Error::internal(format!("{} {path} is mounted twice", route.spec.method())));
                }
                siblings.push(route.clone());
            }
        }
        let mut router = matchit::Router::new();
        for (path, routes) in by_path {
            router.insert(path, routes).map_err(Error::internal)?;
        }
        Ok(Registry { routes: self.0, router, document: OnceLock::new() })
    }
}

impl<S: Send + Sync + 'static> Mount<'_, S> {
    pub fn add<O, F>(&mut self, handler: fn(Arc<S>, Call<O>) -> F) -> &mut Self
    where
        O: Operation<Requires: Permit>,
        F: Future<Output = Result<O::Output>> + Send + 'static,
    {
        self.mount::<O, F>(move |service, input, Admitted { caller, request, writer, .. }| {
            let (caller, place) = caller.ok_or_else(|| Error::internal("a call skipped its checks"))?;
            Ok(handler(service, Call { proof: Allowed::after_check(caller, place)?, input, writer, request }))
        })
    }

    pub fn add_public<O, F>(&mut self, handler: fn(Arc<S>, PublicCall<O>) -> F) -> &mut Self
    where
        O: Operation<Requires = Anyone>,
        F: Future<Output = Result<O::Output>> + Send + 'static,
    {
        self.mount::<O, F>(move |service, input, Admitted { request, writer, .. }| {
            Ok(handler(service, PublicCall { input, writer, request }))
        })
    }

    fn mount<O: Operation, F: Future<Output = Result<O::Output>> + Send + 'static>(
        &mut self,
        start: impl Fn(Arc<S>, O, Admitted) -> Result<F> + Send + Sync + 'static,
    ) -> &mut Self {
        let service = self.service.clone();
        let handler: Handler = Box::new(move |mut call| {
            let path = std::mem::take(&mut call.path);
            let input = if O::SPEC.is_raw() {
                decode_query(O::SPEC, path, "")?
            } else if O::SPEC.takes_body() {
                decode_body(O::SPEC, path, &call.body)?
            } else {
                decode_query(O::SPEC, path, call.request.uri().query().unwrap_or_default())?
            };
            let output = start(service.clone(), input, call)?;
            Ok(output.map(|output| output.map(Reply::into_response)).boxed())
        });
        let route = Route { spec: O::SPEC, handler, input_schema: O::json_schema, output_schema: O::Output::schema };
        self.routes.0.push(Arc::new(route));
        self
    }
}

pub(crate) struct Registry {
    pub(crate) routes: Vec<Arc<Route>>,
    router: matchit::Router<Vec<Arc<Route>>>,
    document: OnceLock<serde_json::Value>,
}

impl Registry {
    /// Paths are matched exactly as they are spelled, so no other spelling leads to a route.
    pub(crate) fn find(&self, method: &str, path: &str) -> Result<(&Arc<Route>, PathArguments), Problem> {
        let is_for_programs = path == "/v1" || path.starts_with("/v1/") || path.starts_with("/.well-known/");
        let found = self.router.at(path).ok().filter(|found| !(is_for_programs && found.params.get("page").is_some()));
        let found = found.ok_or_else(|| {
            Problem::not_found(format!(
                "No route has the path {}. `search_api` and /v1/openapi.json list them.",
                excerpt(path)
            ))
        })?;

        let answering = |method: &str| found.value.iter().find(|route| route.spec.methods.contains(&method));
        let route = answering(method).or_else(|| answering("ANY")).ok_or_else(|| {
            let methods: Vec<_> = found.value.iter().map(|route| route.spec.method()).collect();
            let detail = format!("This path does not take {}. Use {}.", excerpt(method), methods.join(" or "));
            Problem::new(StatusCode::METHOD_NOT_ALLOWED, "method_not_allowed", detail)
        })?;

        let declared = found.params.iter().filter(|(name, _)| route.spec.placeholders().any(|known| known == *name));
        let decoded = declared
            .map(|(name, value)| (field_of_placeholder(name), percent_decode_str(value).decode_utf8_lossy().into()));
        Ok((route, decoded.collect()))
    }

    pub(crate) fn document(&self, public_url: &str) -> &serde_json::Value {
        self.document.get_or_init(|| openapi::document(&self.routes, public_url))
    }
}
