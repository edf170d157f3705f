//! Which addresses a request that a user can aim may reach. Pure: it sends nothing.

use std::{
    net::{IpAddr, Ipv4Addr, Ipv6Addr},
    sync::LazyLock,
};

use ipnet::IpNet;
use url::Host;

use crate::{Error, HostRule};

/// IANA's special-purpose ranges, multicast, and the address of Azure's host agent.
const NOT_PUBLIC: &str = "0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 168.63.129.16/32 169.254.0.0/16 \
    172.16.0.0/12 192.0.0.0/24 192.0.2.0/24 192.88.99.0/24 192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 \
    203.0.113.0/24 224.0.0.0/3 2001::/23 2001:db8::/32 2002::/16 3fff::/20";

const PRIVATE_SUFFIXES: &[&str] =
    &[".arpa", ".corp", ".home", ".internal", ".intranet", ".lan", ".local", ".localdomain", ".localhost", ".svc"];

pub(crate) fn is_public(address: IpAddr) -> bool {
    static RANGES: LazyLock<Vec<IpNet>> =
        LazyLock::new(|| NOT_PUBLIC.split_whitespace().flat_map(str::parse).collect());
    match address.to_canonical() {
        IpAddr::V6(address) if address.segments()[..6] == [0x64, 0xff9b, 0, 0, 0, 0] => {
            is_public(nat64_target(address).into())
        }
        // Global unicast is 2000::/3, and nothing else.
        IpAddr::V6(address) if address.segments()[0] >> 13 != 1 => false,
        address => !RANGES.iter().any(|range| range.contains(&address)),
    }
}

fn nat64_target(address: Ipv6Addr) -> Ipv4Addr {
    Ipv4Addr::from_bits(address.to_bits() as u32)
}

/// For a name that only the operator's proxy can resolve.
pub(crate) fn is_public_name(name: &str) -> bool {
    name.contains('.') && !PRIVATE_SUFFIXES.iter().any(|suffix| name.ends_with(suffix))
}

pub(crate) struct Guard {
    pub(crate) allowed: Vec<HostRule>,
    pub(crate) setting: &'static str,
}

impl Guard {
    /// Lets through a destination that is not public only if the operator named it.
    pub(crate) fn admit_private(&self, host: &Host, address: Option<IpAddr>, port: u16) -> Result<(), Error> {
        if self.allowed.iter().any(|rule| rule.matches(host, address, port)) {
            return Ok(());
        }
        Err(Error::Refused(format!(
            "{host} is not a public address. The server's operator can allow it with `{} {host}:{port}`.",
            self.setting
        )))
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    #[test]
    fn only_global_addresses_are_public() {
        let private = "0.0.0.0 10.1.1.1 100.100.100.200 127.0.0.2 168.63.129.16 169.254.169.254 172.31.0.1 192.0.0.192 \
            192.168.1.1 198.19.0.1 224.0.0.1 255.255.255.255 :: ::1 ::127.0.0.1 fd00:ec2::254 fe80::1 ff02::1 \
            2001::1 2001:db8::1 2002:7f00:1:: 64:ff9b:1::1 3fff::1";
        for address in private.split_whitespace() {
            assert!(!is_public(address.parse().unwrap()), "{address}");
        }
        for address in ["1.1.1.1", "100.128.0.1", "172.32.0.1", "223.255.255.255", "2606:4700::1", "2001:4860::1"] {
            assert!(is_public(address.parse().unwrap()), "{address}");
        }
        assert!(NOT_PUBLIC.split_whitespace().all(|range| range.parse::<IpNet>().is_ok()));
    }

    #[test]
    fn names_of_private_networks_are_not_public() {
        assert!(["wiki", "metadata.google.internal", "a.localhost"].iter().all(|name| !is_public_name(name)));
        assert!(is_public_name("github.com"));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 5000, ..ProptestConfig::default() })]

        #[test]
        fn no_ipv6_spelling_changes_the_verdict(address: Ipv4Addr) {
            let verdict = is_public(address.into());
            prop_assert!(!(verdict && (address.is_private() || address.is_loopback() || address.is_multicast())));
            prop_assert_eq!(is_public(address.to_ipv6_mapped().into()), verdict);
            prop_assert_eq!(is_public(format!("64:ff9b::{address}").parse().unwrap()), verdict);
        }
    }
}
