//! What a visitor gets in place of a site. It stands alone, since nothing of the web app is served on a site's host.

use askama::Template;
use beeuni_api::{Problem, Response};
use http::{HeaderValue, header};

/// The header that tells Beeuni's own refusal from the site's.
pub(super) const MARK: &str = "beeuni-notice";

#[derive(Template)]
#[template(path = "notice.html")]
struct Notice<'a> {
    problem: &'a Problem,
}

impl Notice<'_> {
    /// Whether the site may come up by itself, and the page should then show it.
    fn is_waiting(&self) -> bool {
        self.problem.status == 503
    }

    fn title(&self) -> &'static str {
        match self.problem.status {
            401 | 403 => "This preview is private",
            404 => "Nothing is here",
            503 => "Nothing is listening yet",
            _ => "The preview did not load",
        }
    }
}

pub(super) fn of(problem: &Problem, wants_page: bool) -> Response {
    let mut response = problem.to_response();
    response.headers_mut().insert(MARK, HeaderValue::from_static("1"));
    if wants_page && let Ok(page) = (Notice { problem }).render() {
        *response.body_mut() = page.into();
        response.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static("text/html; charset=utf-8"));
    }
    response
}
