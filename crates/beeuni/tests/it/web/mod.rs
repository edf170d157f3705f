//! The web app: its rules over HTTP, and its pages in a real browser.

mod agents;
mod approvals;
pub mod browser;
mod changes;
mod consent;
mod conversation;
mod files_panel;
mod projects;
mod repository;
mod sign_in;
mod team;
mod terminal;

use anyhow::Context;
use http::{HeaderMap, header};

use crate::support::{HTTP, PASSWORD, Person, TestResult, TestServer};

struct Reply {
    status: u16,
    headers: HeaderMap,
    html: String,
}

impl Reply {
    async fn to(request: reqwest::RequestBuilder) -> TestResult<Self> {
        let response = request.send().await?;
        Ok(Self {
            status: response.status().as_u16(),
            headers: response.headers().clone(),
            html: response.text().await?,
        })
    }

    fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }

    #[track_caller]
    fn location(&self) -> &str {
        assert_eq!(self.status, 303, "{}", self.html);
        self.header("location")
    }

    #[track_caller]
    fn assert_shows(&self, status: u16, text: &str) {
        assert!(self.status == status && self.html.contains(text), "{}: {}", self.status, self.html);
    }
}

/// Asks for pages as a browser would, but follows no redirect.
#[derive(Clone)]
struct Visitor {
    server_url: String,
    origin: String,
    cookie: String,
}

impl Visitor {
    fn new(server: &TestServer) -> Self {
        Self { server_url: server.url.clone(), origin: server.url.clone(), cookie: String::new() }
    }

    async fn signed_in(server: &TestServer, person: &Person) -> TestResult<Self> {
        let visitor = Self::new(server);
        let reply = visitor.sign_in("/sign-in", person).await?;
        let (cookie, _) = reply.header("set-cookie").split_once(';').context("no cookie")?;
        Ok(Self { cookie: cookie.into(), ..visitor })
    }

    fn with_origin(&self, origin: &str) -> Self {
        Self { origin: origin.into(), ..self.clone() }
    }

    async fn sign_in(&self, path: &str, person: &Person) -> TestResult<Reply> {
        self.post(path, &[("email", &person.email), ("password", PASSWORD)]).await
    }

    async fn get(&self, path: &str) -> TestResult<Reply> {
        Reply::to(HTTP.get(format!("{}{path}", self.server_url)).header(header::COOKIE, &self.cookie)).await
    }

    async fn post(&self, path: &str, form: &[(&str, &str)]) -> TestResult<Reply> {
        let request = HTTP.post(format!("{}{path}", self.server_url)).form(form);
        Reply::to(request.header(header::COOKIE, &self.cookie).header(header::ORIGIN, &self.origin)).await
    }
}
