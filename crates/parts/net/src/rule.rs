//! Rules that name hosts.

use std::{net::IpAddr, str::FromStr};

use ipnet::IpNet;
use url::Host;

/// A host (`db.corp`), the hosts under a domain (`*.corp` or `.corp`), an address or a CIDR range; with an optional port.
#[derive(Clone, Debug, PartialEq)]
pub struct HostRule {
    hosts: Hosts,
    port: Option<u16>,
}

#[derive(Clone, Debug, PartialEq)]
enum Hosts {
    Name(String),
    /// With its leading dot.
    Under(String),
    Range(IpNet),
}

/// One spelling for each host, whatever its letter case, final dot or way of writing an address.
pub(crate) fn parse_host(text: &str) -> Option<Host> {
    let text = text.strip_suffix('.').unwrap_or(text);
    Host::parse(text).ok().filter(|_| !text.contains('*'))
}

pub(crate) fn address_of(host: &Host) -> Option<IpAddr> {
    match host {
        Host::Domain(_) => None,
        Host::Ipv4(address) => Some((*address).into()),
        Host::Ipv6(address) => Some(address.to_canonical()),
    }
}

impl Hosts {
    fn parse(text: &str) -> Option<Self> {
        if let Ok(range) = text.replace(['[', ']'], "").parse() {
            return Some(Self::Range(range));
        }
        if let Ok(address) = text.parse::<IpAddr>() {
            return Some(Self::Range(address.to_canonical().into()));
        }
        match text.strip_prefix("*.").or_else(|| text.strip_prefix('.')) {
            Some(domain) => parse_host(domain).map(|domain| Self::Under(format!(".{domain}"))),
            None => parse_host(text).map(|host| match address_of(&host) {
                Some(address) => Self::Range(address.into()),
                None => Self::Name(host.to_string()),
            }),
        }
    }
}

impl FromStr for HostRule {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        let with_port = || {
            let (hosts, port) = text.rsplit_once(':')?;
            Some(Self { hosts: Hosts::parse(hosts)?, port: Some(port.parse().ok()?) })
        };
        Hosts::parse(text).map(|hosts| Self { hosts, port: None }).or_else(with_port).ok_or_else(|| {
            format!(
                "{text:?} names no host. Write it as example.com, *.example.com or 10.0.0.0/8, with an optional :port"
            )
        })
    }
}

impl HostRule {
    /// Whether it matches this name or address, on some port.
    pub fn names(&self, host: &str) -> bool {
        let host = parse_host(host).or_else(|| parse_host(&format!("[{host}]")));
        host.is_some_and(|host| self.matches(&host, address_of(&host), self.port.unwrap_or_default()))
    }

    /// `address` is what the host resolved to, where that is known.
    pub(crate) fn matches(&self, host: &Host, address: Option<IpAddr>, port: u16) -> bool {
        self.port.is_none_or(|own| own == port)
            && match (&self.hosts, host) {
                (Hosts::Name(name), Host::Domain(domain)) => domain == name,
                (Hosts::Under(suffix), Host::Domain(domain)) => domain.ends_with(suffix),
                (Hosts::Range(range), _) => address.is_some_and(|address| range.contains(&address.to_canonical())),
                _ => false,
            }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn matches(rule: &str, host: &str, port: u16) -> bool {
        let host = parse_host(host).unwrap();
        rule.parse::<HostRule>().unwrap().matches(&host, address_of(&host), port)
    }

    #[test]
    fn a_rule_matches_its_hosts_however_they_are_spelled() {
        for (rule, host) in [
            ("Git.Corp", "git.corp."),
            ("*.corp", "a.b.CORP"),
            (".corp:443", "a.corp"),
            ("10.0.0.0/8", "10.1.2.3"),
            ("10.0.0.0/8:443", "0x0a.1"),
            ("10.0.0.1", "[::ffff:10.0.0.1]"),
            ("::1", "[::1]"),
            ("[::1]:443", "[::1]"),
            ("fd00::/8:443", "[fd00::2]"),
        ] {
            assert!(matches(rule, host, 443), "{rule} should match {host}");
        }
    }

    #[test]
    fn a_rule_matches_nothing_else() {
        for (rule, host) in [
            ("git.corp", "a.git.corp"),
            ("*.corp", "corp"),
            ("*.corp", "evilcorp"),
            ("git.corp:80", "git.corp"),
            ("10.0.0.0/8", "11.0.0.1"),
            ("10.0.0.1", "10.0.0.1.example.com"),
        ] {
            assert!(!matches(rule, host, 443), "{rule} should not match {host}");
        }
    }

    #[test]
    fn what_is_not_a_rule_is_refused() {
        for text in ["", "*", "a.*.b", "https://git.corp", "git.corp/path", "git.corp:99999", "10.0.0.0/33"] {
            assert!(text.parse::<HostRule>().is_err(), "{text}");
        }
    }
}
