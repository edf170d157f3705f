//! Takes a request to its page. A form is sent to the page that it is on, and its field `action` says which it is.

use std::sync::{Arc, atomic::Ordering};

use beeuni_api::{Client, Operation, Problem, Request, Response, server::ServePage};
use futures_util::{FutureExt, future::BoxFuture};
use http::{Method, StatusCode, header};

use crate::{
    Result,
    address::PublicAddress,
    assets,
    fields::Fields,
    pages::{self, error},
    respond::{allow_frames, redirect},
    visit::{Refusal, Visit},
};

/// The header with which a script asks for a part of a page.
const FRAGMENT: &str = "beeuni-fragment";

type Handler = Box<dyn Fn(Visit) -> BoxFuture<'static, Result> + Send + Sync>;

pub struct Page {
    path: &'static str,
    show: Handler,
    actions: Vec<(&'static str, Handler)>,
}

fn boxed<F: Future<Output = Result> + Send + 'static>(handler: fn(Visit) -> F) -> Handler {
    Box::new(move |visit| handler(visit).boxed())
}

impl Page {
    pub fn at<F: Future<Output = Result> + Send + 'static>(path: &'static str, show: fn(Visit) -> F) -> Self {
        Self { path, show: boxed(show), actions: Vec::new() }
    }

    /// The empty name is for a form that sends no `action`.
    pub fn action<F: Future<Output = Result> + Send + 'static>(
        mut self,
        name: &'static str,
        run: fn(Visit) -> F,
    ) -> Self {
        self.actions.push((name, boxed(run)));
        self
    }

    /// A form that is refused comes back on its page, with the reason and with what was typed.
    async fn submit(&self, visit: &Visit) -> Result {
        let (_, run) = self.actions.iter().find(|(name, _)| *name == visit.action()).ok_or_else(|| {
            Problem::invalid_input("This page has no such form. Load the page again, and use one of its buttons.")
        })?;
        let refusal = match run(visit.clone()).await {
            Err(problem) if !error::needs_sign_in(&problem) => Arc::new(Refusal { problem, was_shown: false.into() }),
            outcome => return outcome,
        };
        let mut response = (self.show)(Visit { refusal: Some(refusal.clone()), ..visit.clone() }).await?;
        // The page may no longer have the form, as after a change of role.
        if !refusal.was_shown.load(Ordering::Relaxed) {
            return Err(refusal.problem.clone());
        }
        *response.status_mut() = refusal.problem.status();
        Ok(response)
    }
}

pub struct WebApp {
    address: Arc<PublicAddress>,
    /// The origins of previews, with a wildcard.
    previews: String,
    pages: matchit::Router<Page>,
}

impl WebApp {
    pub fn new(public_url: &str, previews: String) -> Result<Self> {
        let mut pages = matchit::Router::new();
        for page in pages::all() {
            pages.insert(page.path, page).map_err(|error| Problem::internal(error.to_string()))?;
        }
        Ok(Self { address: Arc::new(PublicAddress::new(public_url)?), previews, pages })
    }

    /// `client` has no credential: the request's cookie is the only one that a page uses.
    pub async fn serve(&self, mut client: Client, request: Request) -> Response {
        if let Some(asset) = assets::at(request.uri().path()) {
            return asset;
        }
        for name in [header::COOKIE, header::ORIGIN, header::USER_AGENT] {
            if let Some(value) = request.headers().get(&name) {
                client = client.with_header(name, value.clone());
            }
        }
        let mut visit = Visit {
            client,
            address: self.address.clone(),
            uri: request.uri().clone(),
            cookies: request.headers().get(header::COOKIE).cloned(),
            path: Fields::default(),
            query: Fields::decode(request.uri().query().unwrap_or_default().as_bytes()),
            form: Fields::default(),
            refusal: None,
        };
        let is_for_a_script = request.headers().contains_key(FRAGMENT);
        let mut answer = self.answer(&mut visit, request).await;
        if visit.is_under("sessions") {
            answer = answer.and_then(|page| allow_frames(page, &self.previews));
        }
        let shown =
            answer.or_else(|problem| if is_for_a_script { Err(problem) } else { error::show(&visit, &problem) });
        shown.unwrap_or_else(|problem| problem.to_response())
    }

    async fn answer(&self, visit: &mut Visit, request: Request) -> Result {
        let (request, body) = request.into_parts();
        let found = self.pages.at(request.uri.path());
        let found = found.map_err(|_| Problem::not_found("No page has this address. Check the link."))?;
        visit.path = Fields(found.params.iter().map(|(name, value)| (name.into(), value.into())).collect());

        match request.method {
            Method::GET | Method::HEAD if self.address.is_misspelled_in(&request.headers) => {
                redirect(&format!("{}{}", self.address.origin(), visit.target()))
            }
            Method::GET | Method::HEAD => (found.value.show)(visit.clone()).await,
            Method::POST => {
                self.address.refuse_other_origins(&request.headers)?;
                visit.form = Fields::decode(&body.bytes(ServePage::SPEC.max_body_bytes).await?);
                found.value.submit(visit).await
            }
            _ => Err(Problem::new(
                StatusCode::METHOD_NOT_ALLOWED,
                "method_not_allowed",
                "Pages take GET and POST. The API is under /v1.",
            )),
        }
    }
}
