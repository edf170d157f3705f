//! An operation is declared once. The router, access checks, audit, OpenAPI document and client all follow from that.

use schemars::JsonSchema;
use serde::{Serialize, de::DeserializeOwned};

use crate::{Credentials, Permission, Reply, Requirement};

/// An operation's input. Made by `operation!`.
pub trait Operation: Serialize + DeserializeOwned + JsonSchema + Send + 'static {
    type Output: Reply;
    type Requires: Requirement;
    const SPEC: &'static Spec;
}

/// What travels on the wire, which the operation's output type decides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Json,
    Events,
    Download,
    /// Messages both ways: over HTTP, a WebSocket.
    Socket,
    /// Git's smart HTTP, where the token is a password.
    Git,
    /// Another protocol (OAuth, MCP, web pages), whose handler reads the request itself.
    Raw,
}

#[derive(Debug)]
pub struct Spec {
    pub name: &'static str,
    pub help: &'static str,
    /// The first is the one that clients use. `ANY` matches every other.
    pub methods: &'static [&'static str],
    /// The first is the one that clients use.
    pub paths: &'static [&'static str],
    pub kind: Kind,
    pub permission: Option<Permission>,
    pub credentials: Credentials,
    pub audit_action: &'static str,
    pub max_body_bytes: usize,
}

impl Spec {
    pub(crate) const DEFAULT_MAX_BODY_BYTES: usize = 1 << 20;
    /// As `max_body_bytes`, it makes the operation an upload.
    pub(crate) const STREAMED: usize = usize::MAX;

    pub const fn method(&self) -> &'static str {
        self.methods[0]
    }

    pub const fn path(&self) -> &'static str {
        self.paths[0]
    }

    /// The first sentence of the help.
    pub fn summary(&self) -> &'static str {
        self.help.trim().split_inclusive(". ").next().unwrap_or_default().trim_end()
    }

    /// Whether input that is not in the path travels as a JSON body, and not in the query.
    pub fn takes_body(&self) -> bool {
        matches!(self.method(), "POST" | "PUT" | "PATCH") && !self.is_upload()
    }

    /// Whether the body is a file's bytes, which the handler reads as they come.
    pub fn is_upload(&self) -> bool {
        self.max_body_bytes == Self::STREAMED
    }

    /// Whether the handler reads the request itself.
    pub fn is_raw(&self) -> bool {
        matches!(self.kind, Kind::Git | Kind::Raw)
    }

    pub fn placeholders(&self) -> impl Iterator<Item = &'static str> {
        self.path().split('/').filter_map(placeholder)
    }

    /// Stops the build on an access rule that could not be checked.
    pub(crate) const fn checked(self) -> Self {
        let is_public = matches!(self.credentials, Credentials::None | Credentials::Direct);
        assert!(is_public == self.permission.is_none(), "`Anyone` goes with `None` or `Direct`");
        if let Some(permission) = self.permission {
            let named = contains(self.path().as_bytes(), permission.holders().placeholder().as_bytes());
            assert!(named, "the path must name what the permission is held on");
        }
        self
    }
}

const fn contains(text: &[u8], part: &[u8]) -> bool {
    let mut matched = 0;
    while matched < part.len() && matched < text.len() && text[matched] == part[matched] {
        matched += 1;
    }
    match text {
        _ if matched == part.len() => true,
        [_, rest @ ..] => contains(rest, part),
        [] => false,
    }
}

pub(crate) fn placeholder(segment: &str) -> Option<&str> {
    segment.strip_prefix('{')?.strip_suffix('}')
}

/// `projectId` in a path is `project_id` in the input.
pub fn field_of_placeholder(placeholder: &str) -> String {
    let mut field = String::with_capacity(placeholder.len() + 1);
    for letter in placeholder.chars() {
        if letter.is_ascii_uppercase() {
            field.push('_');
        }
        field.push(letter.to_ascii_lowercase());
    }
    field
}

/// Declares operations. Fields named in the path travel there; the rest go in the body, or in the query of a `GET`
/// or `DELETE`. Every operation must say what it `requires` and which `credentials` may call it.
macro_rules! operation {
    ($(
        $(#[doc = $help:literal])+
        $name:ident: $($method:ident)|+ $($path:literal)|+,
        input: { $($(#[$field_attribute:meta])* $field:ident: $type:ty),* $(,)? },
        output: $output:ty,
        requires: $requires:ty,
        credentials: $credentials:ident,
        audit: $audit:literal,
        $(max_body_bytes: $max_body_bytes:expr,)?
    )+) => {$(
        $(#[doc = $help])+
        #[derive(Clone, Debug, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        #[serde(deny_unknown_fields)]
        pub struct $name {
            $($(#[$field_attribute])* pub $field: $type),*
        }

        impl $crate::Operation for $name {
            type Output = $output;
            type Requires = $requires;
            const SPEC: &'static $crate::Spec = &$crate::Spec {
                name: stringify!($name),
                help: concat!($($help),+),
                methods: &[$(stringify!($method)),+],
                paths: &[$($path),+],
                kind: <$output as $crate::Reply>::KIND,
                permission: <$requires as $crate::Requirement>::PERMISSION,
                credentials: $crate::Credentials::$credentials,
                audit_action: $audit,
                max_body_bytes: [$($max_body_bytes,)? $crate::Spec::DEFAULT_MAX_BODY_BYTES][0],
            }
            .checked();
        }

        const _: &$crate::Spec = <$name as $crate::Operation>::SPEC;
    )+};
}
pub(crate) use operation;

/// Declares plain structs of the API, with public fields.
macro_rules! types {
    ($(
        $(#[$attribute:meta])*
        $name:ident { $($(#[$field_attribute:meta])* $field:ident: $type:ty),* $(,)? }
    )+) => {$(
        #[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        $(#[$attribute])*
        pub struct $name {
            $($(#[$field_attribute])* pub $field: $type),*
        }
    )+};
}
pub(crate) use types;
