//! Responses, and the headers that keep a browser safe.

use askama::Template;
use beeuni_api::{Body, Problem, Response};
use http::{HeaderValue, StatusCode, header};

use crate::Result;

macro_rules! policy {
    ($more:literal) => {
        HeaderValue::from_static(concat!(
            "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; ",
            "base-uri 'none'; frame-ancestors 'none'",
            $more
        ))
    };
}

pub fn typed(content_type: &'static str, body: impl Into<Body>) -> Response {
    let mut response = Response::new(body.into());
    let headers = response.headers_mut();
    headers.insert(header::CONTENT_TYPE, HeaderValue::from_static(content_type));
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    headers.insert(header::CONTENT_SECURITY_POLICY, policy!("; form-action 'self'"));
    // Under `no-referrer`, browsers would send our own forms with `Origin: null`.
    headers.insert(header::REFERRER_POLICY, HeaderValue::from_static("same-origin"));
    response
}

pub fn html(page: &impl Template) -> Result<String> {
    page.render().map_err(|error| Problem::internal(format!("The page cannot be shown: {error}")))
}

pub fn render(page: &impl Template) -> Result {
    Ok(typed("text/html; charset=utf-8", html(page)?))
}

/// For a page whose form may end at an app's callback. Browsers hold redirects to `form-action` too.
pub fn render_leading_away(page: &impl Template) -> Result {
    let mut response = render(page)?;
    response.headers_mut().insert(header::CONTENT_SECURITY_POLICY, policy!(""));
    Ok(response)
}

/// Lets a page show frames of `origins`, which it has no right to by itself.
pub fn allow_frames(mut response: Response, origins: &str) -> Result {
    let policy = response.headers().get(header::CONTENT_SECURITY_POLICY).and_then(|policy| policy.to_str().ok());
    let policy = header_value(&format!("{}; frame-src {origins}", policy.unwrap_or_default()))?;
    response.headers_mut().insert(header::CONTENT_SECURITY_POLICY, policy);
    Ok(response)
}

/// A 303, so that the browser never repeats a form there.
pub fn redirect(location: &str) -> Result {
    let mut response = typed("text/plain", Body::empty());
    *response.status_mut() = StatusCode::SEE_OTHER;
    response.headers_mut().insert(header::LOCATION, header_value(location)?);
    Ok(response)
}

pub fn header_value(text: &str) -> Result<HeaderValue> {
    text.try_into().map_err(|_| Problem::invalid_input("The address has a control character. Copy it again."))
}
