//! Whoever can be given something: a person, a group or a service account.

use crate::{GroupId, Name, UserId, checked_text, excerpt, operation::types, users::Email, words};

const GROUP: &str = "group:";
const SERVICE: &str = "service:";

words! {
    PrincipalKind { User = "user", Group = "group", ServiceAccount = "service_account" }
}

checked_text! {
    /// A person's email address, `group:<name>`, `service:<name>`, or the id of one of these.
    Principal,
    |text| {
        let text = text.trim();
        let spelled = match text.split_once(':') {
            Some((kind, name)) if kind.eq_ignore_ascii_case("group") => {
                name.parse::<Name>().ok().map(|name| format!("{GROUP}{name}"))
            }
            Some((kind, name)) if kind.eq_ignore_ascii_case("service") => {
                name.parse::<Handle>().ok().map(|name| format!("{SERVICE}{name}"))
            }
            _ if text.parse::<UserId>().is_ok() || text.parse::<GroupId>().is_ok() => Some(text.to_owned()),
            _ => text.parse::<Email>().ok().map(|email| email.to_string()),
        };
        spelled.ok_or_else(|| {
            format!("{} names nobody. Give an email address, group:<name>, service:<name> or an id.", excerpt(text))
        })
    }
}

checked_text! {
    /// A name to type: 1 to 50 letters, digits, `-` and `_`. Letter case does not matter.
    Handle,
    |text| {
        let name = text.trim().to_ascii_lowercase();
        let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_'));
        if is_plain && name.len() <= 50 && name.starts_with(|first: char| first.is_ascii_alphanumeric()) {
            Ok(name)
        } else {
            Err(format!("{} cannot be this name. Use 1 to 50 letters, digits, - and _, as in ci-deploy.", excerpt(text)))
        }
    }
}

impl Principal {
    pub fn group(name: &Name) -> Self {
        Self(format!("{GROUP}{name}"))
    }

    pub fn service(name: &Handle) -> Self {
        Self(format!("{SERVICE}{name}"))
    }

    /// Its kind, and its name in lower case, unless it is an id.
    pub fn name(&self) -> Option<(PrincipalKind, String)> {
        let (kind, name) = match (self.strip_prefix(GROUP), self.strip_prefix(SERVICE)) {
            (Some(name), _) => (PrincipalKind::Group, name),
            (_, Some(name)) => (PrincipalKind::ServiceAccount, name),
            _ if self.contains('@') => (PrincipalKind::User, self.0.as_str()),
            _ => return None,
        };
        Some((kind, name.to_lowercase()))
    }
}

macro_rules! named_by {
    ($($type:ty),*) => {$(
        impl From<$type> for Principal {
            fn from(name: $type) -> Self {
                Self(name.to_string())
            }
        }
    )*};
}
named_by!(UserId, GroupId, Email);

types! {
    PrincipalInfo {
        /// A user's id, which a service account has too, or a group's.
        principal_id: String,
        kind: PrincipalKind,
        /// As one types it: an email address, `group:<name>` or `service:<name>`.
        name: String,
    }
}

impl PrincipalInfo {
    /// Its name without the kind.
    pub fn label(&self) -> &str {
        let name = self.name.split_once(':').filter(|_| self.kind != PrincipalKind::User);
        name.map_or(self.name.as_str(), |(_, name)| name)
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn case_and_spaces_around_it_change_nothing_and_its_spelling_reads_back(
            text in "(group:[a-zé@:.][a-zé@:. ]{0,8}|service:[a-z][a-z0-9_-]{0,8}|[a-zé]{1,5}@[a-z.]{1,5})",
        ) {
            let principal: Principal = text.parse().unwrap();
            let shouted: Principal = format!(" {}\r\n", text.to_uppercase()).parse().unwrap();
            prop_assert!(principal.name().is_some());
            prop_assert_eq!(shouted.name(), principal.name());
            prop_assert_eq!(principal.parse::<Principal>().unwrap(), principal);
        }
    }
}
