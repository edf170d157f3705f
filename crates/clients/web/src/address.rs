//! Keeps a browser at the server's public address, which is the only one that changes are taken from.

use beeuni_api::{Problem, excerpt};
use http::{HeaderMap, header};
use url::{Host, Position, Url};

use crate::Result;

pub struct PublicAddress {
    origin: String,
    url: Url,
}

impl PublicAddress {
    pub fn new(origin: &str) -> Result<Self> {
        let url = Url::parse(origin).map_err(|error| Problem::internal(format!("{origin} is no URL: {error}")))?;
        Ok(Self { origin: origin.to_owned(), url })
    }

    pub fn origin(&self) -> &str {
        &self.origin
    }

    pub fn is_https(&self) -> bool {
        self.url.scheme() == "https"
    }

    pub fn loopback_port(&self) -> Option<u16> {
        loopback_port(&self.url)
    }

    /// Whether the request names this very port by another loopback name, as `localhost` for `127.0.0.1`. Any other
    /// `Host` may be a proxy's, where a redirect would never end.
    pub fn is_misspelled_in(&self, headers: &HeaderMap) -> bool {
        let host = headers.get(header::HOST).and_then(|host| host.to_str().ok());
        host.and_then(|host| Url::parse(&format!("http://{host}")).ok()).is_some_and(|asked| {
            asked.host() != self.url.host()
                && loopback_port(&asked).is_some_and(|port| Some(port) == self.loopback_port())
        })
    }

    /// The API refuses another site's use of the cookie. This also covers the forms that need none.
    pub fn refuse_other_origins(&self, headers: &HeaderMap) -> Result<()> {
        let Some(other) = headers.get(header::ORIGIN).filter(|origin| **origin != self.origin) else { return Ok(()) };
        let detail = format!(
            "This form came from {}, but Beeuni's address is {}. Open it there, or have the operator change \
             `--public-url`.",
            excerpt(&String::from_utf8_lossy(other.as_bytes())),
            self.origin,
        );
        Err(Problem::forbidden(detail).with_code("wrong_origin"))
    }

    /// `target` as a browser would read it, if it stays on this server.
    pub fn own_path(&self, target: &str) -> Option<String> {
        let url = self.url.join(target).ok().filter(|url| url.origin() == self.url.origin())?;
        (target.starts_with('/') && !url.path().starts_with("//")).then(|| url[Position::BeforePath..].to_owned())
    }
}

fn loopback_port(url: &Url) -> Option<u16> {
    let is_loopback = match url.host()? {
        Host::Domain(name) => name == "localhost",
        // People also type the `0.0.0.0` that the server listens on.
        Host::Ipv4(address) => address.is_loopback() || address.is_unspecified(),
        Host::Ipv6(address) => address.is_loopback(),
    };
    url.port_or_known_default().filter(|_| is_loopback)
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 2000, ..ProptestConfig::default() })]

        #[test]
        fn a_browser_that_follows_an_own_path_stays_on_the_server(
            target in r"/(/|\\|\.|%2e|%2f|\t|\n| |@|:|\?|#|é|other\.example|beeuni\.example){0,7}",
        ) {
            let address = PublicAddress::new("https://beeuni.example").unwrap();
            if let Some(path) = address.own_path(&target) {
                prop_assert!(path.starts_with('/') && path.is_ascii());
                prop_assert_eq!(address.url.join(&path).unwrap().origin(), address.url.origin());
            }
        }
    }
}
