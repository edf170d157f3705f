//! The host names of sites.

use std::str::FromStr;

use http::{HeaderMap, header, uri::Authority};
use url::{Host, Url};

use crate::{Error, Result};

const LOCALHOST: &str = "localhost";

/// The value of `--apps-domain`.
#[derive(Clone, Debug)]
pub struct AppsDomain {
    scheme: Option<String>,
    name: String,
    port: Option<u16>,
}

impl FromStr for AppsDomain {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let advice = "give a domain name, not an IP address or a path, such as apps.example.com";
        let (scheme, rest) = text.trim().split_once("://").map_or((None, text.trim()), |(s, rest)| (Some(s), rest));
        let scheme = scheme.map(str::to_lowercase);
        let authority: Authority = rest.trim_start_matches(['*', '.']).trim_end_matches('/').parse().or(Err(advice))?;
        let is_plain = |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '.'));
        match Host::parse(authority.host().trim_end_matches('.')) {
            Ok(Host::Domain(name)) if is_plain(&name) && matches!(scheme.as_deref(), None | Some("http" | "https")) => {
                Ok(Self { scheme, name, port: authority.port_u16() })
            }
            _ => Err(advice),
        }
    }
}

pub struct Sites {
    /// The domain itself, with the scheme and the port of every site.
    base: Url,
    public: Url,
}

impl Sites {
    /// What `domain` leaves open is as in the public URL, unless it names this machine and that URL does not.
    pub fn new(domain: &AppsDomain, public_url: &str, listening_port: u16) -> Result<Self> {
        let public = Url::parse(public_url).map_err(Error::internal)?;
        let (scheme, port) = match &domain.scheme {
            Some(scheme) => (scheme.as_str(), None),
            None if domain.name == LOCALHOST && (public.scheme() == "https" || !is_local(&public)) => {
                ("http", Some(listening_port))
            }
            None => (public.scheme(), public.port()),
        };
        let port = domain.port.or(port).map(|port| format!(":{port}")).unwrap_or_default();
        Ok(Self { base: Url::parse(&format!("{scheme}://{}{port}", domain.name)).map_err(Error::internal)?, public })
    }

    /// With the label `*`, it stands for all of them in a content security policy.
    pub fn origin(&self, label: &str) -> String {
        format!("{}://{label}.{}", self.base.scheme(), self.base.authority())
    }

    /// Any name under the domain, but Beeuni's own, is a site's.
    pub(crate) fn label_of(&self, headers: &HeaderMap) -> Option<String> {
        let host = super::text(headers, header::HOST)?.split(':').next()?.trim_end_matches('.');
        let (label, domain) = host.split_at_checked(host.len().checked_sub(name(&self.base).len())?)?;
        let is_site = domain.eq_ignore_ascii_case(name(&self.base)) && !host.eq_ignore_ascii_case(name(&self.public));
        label.strip_suffix('.').filter(|_| is_site).map(str::to_ascii_lowercase)
    }

    pub fn is_https(&self) -> bool {
        self.base.scheme() == "https"
    }

    /// Whether sites' names lead to whichever machine the browser is on.
    pub fn is_local(&self) -> bool {
        is_local(&self.base)
    }

    /// Why someone who reaches Beeuni may not reach its sites.
    pub fn caveat(&self) -> Option<&'static str> {
        (self.is_local() && !is_local(&self.public)).then_some(
            "Previews open only on the server's own machine, until its operator gives them a domain with \
             `--apps-domain`.",
        )
    }

    /// Why this domain is no safe place for sites.
    pub fn hazard(&self) -> Option<&'static str> {
        let parent = |url| name(url).rsplit('.').take(2).collect::<Vec<_>>();
        let are_related = name(&self.base).contains('.') && parent(&self.base) == parent(&self.public);
        (are_related && self.public.scheme() == "http").then_some(
            "Over plain HTTP, a preview's script can set cookies for Beeuni's host, and so disturb a sign-in. Use HTTPS, \
             or an `--apps-domain` that has no parent in common with the public URL.",
        )
    }
}

fn name(url: &Url) -> &str {
    url.host_str().unwrap_or_default()
}

fn is_local(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        _ => name(url).rsplit('.').next() == Some(LOCALHOST),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sites(domain: &str, public_url: &str) -> Sites {
        Sites::new(&domain.parse().unwrap(), public_url, 8787).unwrap()
    }

    #[test]
    fn a_domain_is_taken_as_people_write_it_and_completed_from_the_public_url() {
        for (domain, public_url, origin) in [
            ("localhost", "http://127.0.0.1:9000", "http://a.localhost:9000"),
            ("localhost", "https://beeuni.example", "http://a.localhost:8787"),
            ("*.Apps.Example.", "https://beeuni.example", "https://a.apps.example"),
            (".apps.example", "https://beeuni.example:8443", "https://a.apps.example:8443"),
            ("apps.example:9443", "https://beeuni.example", "https://a.apps.example:9443"),
            ("HTTPS://*.apps.example/", "http://127.0.0.1:9000", "https://a.apps.example"),
        ] {
            assert_eq!(sites(domain, public_url).origin("a"), origin);
        }
        for wrong in ["", "*", "127.0.0.1", "[::1]", "apps.example/path", "ftp://apps.example", "a;b.example"] {
            assert!(wrong.parse::<AppsDomain>().is_err(), "{wrong}");
        }
    }

    #[test]
    fn only_a_related_domain_over_plain_http_is_a_hazard() {
        assert!(sites("apps.corp.example", "http://beeuni.corp.example").hazard().is_some());
        assert!(sites("apps.corp.example", "https://beeuni.corp.example").hazard().is_none());
        assert!(sites("apps.example", "http://beeuni.corp.example").hazard().is_none());
        assert!(sites("localhost", "http://localhost:8787").hazard().is_none());
    }

    #[test]
    fn every_spelling_of_a_name_under_the_domain_is_a_site_but_beeunis_own() {
        let sites = sites("example.com", "https://beeuni.example.com");
        let label = |host: &str| sites.label_of(&HeaderMap::from_iter([(header::HOST, host.parse().unwrap())]));
        assert_eq!(label("A.Example.COM.:8443").as_deref(), Some("a"));
        assert_eq!(label("b.a.example.com").as_deref(), Some("b.a"));
        for other in ["Beeuni.example.com:443", "example.com", "anexample.com", "a.example.com.org", "[::1]:80"] {
            assert_eq!(label(other), None, "{other}");
        }
    }
}
