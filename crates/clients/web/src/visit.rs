//! One request to a page.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use beeuni_api::{
    Client, Operation, Problem, ProjectId, SessionId,
    changes::{Proposal, change_url},
    sessions::IDEMPOTENCY_KEY,
};
use http::{HeaderValue, Uri};

use crate::{
    Result,
    address::PublicAddress,
    fields::Fields,
    respond::{header_value, redirect},
};

#[derive(Clone)]
pub struct Visit {
    /// Calls the API as whoever is signed in.
    pub client: Client,
    pub address: Arc<PublicAddress>,
    pub uri: Uri,
    pub cookies: Option<HeaderValue>,
    pub path: Fields,
    pub query: Fields,
    /// What was typed into the form that was sent.
    pub form: Fields,
    /// Why that form was refused, when its page is shown again.
    pub refusal: Option<Arc<Refusal>>,
}

pub struct Refusal {
    pub problem: Problem,
    pub was_shown: AtomicBool,
}

impl Visit {
    pub async fn call<O: Operation>(&self, input: O) -> Result<O::Output> {
        self.client.call(input).await
    }

    /// Takes effect once, however often the form is sent. The form has the field `once`.
    pub async fn call_once<O: Operation>(&self, input: O) -> Result<O::Output> {
        let key = header_value(self.form.text("once"))?;
        self.client.clone().with_header(IDEMPOTENCY_KEY, key).call(input).await
    }

    pub fn project_id(&self) -> Result<ProjectId> {
        self.path.parse("projectId")
    }

    pub fn session_id(&self) -> Result<SessionId> {
        self.path.parse("sessionId")
    }

    /// The slug that the path names.
    pub fn connector(&self) -> String {
        self.path.text("connector").into()
    }

    /// The page of that connector.
    pub fn connector_path(&self) -> String {
        format!("/projects/{}/connectors/{}", self.path.text("projectId"), self.connector())
    }

    /// The path and the query.
    pub fn target(&self) -> &str {
        self.uri.path_and_query().map_or("/", |target| target.as_str())
    }

    pub fn is_at(&self, path: &str) -> bool {
        self.uri.path() == path
    }

    /// Whether the path goes on from its project's with this word.
    pub fn is_under(&self, word: &str) -> bool {
        self.uri.path().split('/').nth(3) == Some(word)
    }

    pub fn is_in_repository(&self) -> bool {
        ["files", "search", "edit", "history", "commits", "branches"].iter().any(|word| self.is_under(word))
    }

    /// Shows the page afresh, once its form has taken effect.
    pub fn reload(&self) -> Result {
        redirect(self.target())
    }

    /// Goes to the change request that an edit became, and otherwise on as `landed` has it.
    pub fn after_edit(&self, proposal: &Option<Proposal>, landed: impl FnOnce() -> Result) -> Result {
        match proposal {
            Some(proposal) => redirect(&change_url("", self.project_id()?, proposal.number)),
            None => landed(),
        }
    }

    pub fn action(&self) -> &str {
        self.form.text("action")
    }

    pub fn show_refusal_of(&self, action: &str) -> Option<&Problem> {
        let refusal = self.refusal.as_ref().filter(|_| self.action() == action)?;
        refusal.was_shown.store(true, Ordering::Relaxed);
        Some(&refusal.problem)
    }

    /// What a field held when its form was refused.
    pub fn typed(&self, name: &str) -> Option<&str> {
        self.refusal.as_ref().and(self.form.all(name).next())
    }

    pub fn chose(&self, name: &str, value: &str) -> bool {
        self.refusal.is_some() && self.form.has(name, value)
    }
}
