//! The cookies of signing in.

use cookie::{Cookie, SameSite, time::Duration};
use http::header;

use crate::{Result, respond::header_value, visit::Visit};

impl Visit {
    pub fn cookie(&self, name: &str) -> Option<String> {
        let cookies = Cookie::split_parse(String::from_utf8_lossy(self.cookies.as_ref()?.as_bytes()));
        cookies.flatten().find(|cookie| cookie.name() == name).map(|cookie| cookie.value().to_owned())
    }

    /// With a `lifetime` of zero, it removes the cookie.
    pub fn with_cookie(&self, response: Result, name: &str, value: &str, lifetime: Duration) -> Result {
        let cookie = Cookie::build((name, value)).path("/").max_age(lifetime);
        // Lax, since an app or a provider sends a person here, and they should arrive with it.
        let cookie = cookie.http_only(true).same_site(SameSite::Lax).secure(self.address.is_https());
        let mut response = response?;
        response.headers_mut().append(header::SET_COOKIE, header_value(&cookie.to_string())?);
        Ok(response)
    }
}
