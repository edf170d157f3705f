//! Ids: a prefix that names the kind, and 26 characters that sort by time of creation.

use std::{borrow::Cow, fmt, str::FromStr};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error as _};

use crate::{Problem, Timestamp, text::excerpt};

const ALPHABET: &[u8; 32] = b"0123456789abcdefghjkmnpqrstvwxyz";
const DIGITS: usize = 26;
const RANDOM_BITS: u32 = 72;

/// A prefix of three letters, an underscore and the digits. Kept as text, which is how ids are mostly used.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Spelling([u8; 4 + DIGITS]);

impl Spelling {
    fn generate(prefix: &str) -> Self {
        let time = u128::from(Timestamp::now().as_microseconds().unsigned_abs());
        let number = time << RANDOM_BITS | rand::random::<u128>() >> (128 - RANDOM_BITS);
        Self(std::array::from_fn(|at| match prefix.as_bytes().get(at) {
            Some(letter) => *letter,
            None => ALPHABET[(number >> (5 * (3 + DIGITS - at))) as usize % 32],
        }))
    }

    fn parse(prefix: &str, text: &str) -> Option<Self> {
        let digits = text.strip_prefix(prefix)?;
        let well_formed = digits.bytes().all(|digit| digit.is_ascii_digit() || digit.is_ascii_lowercase());
        text.as_bytes().try_into().ok().filter(|_| well_formed).map(Self)
    }
}

macro_rules! ids {
    ($($name:ident: $prefix:literal, $noun:literal, $where_to_look:literal;)*) => {$(
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(Spelling);

        impl $name {
            pub fn generate() -> Self {
                Self(Spelling::generate($prefix))
            }

            pub fn as_str(&self) -> &str {
                str::from_utf8(&self.0.0).unwrap_or_default()
            }

            pub fn not_found(&self) -> Problem {
                Problem::not_found(format!("There is no {} {self}. {}", $noun, $where_to_look))
            }
        }

        impl FromStr for $name {
            type Err = Problem;

            fn from_str(text: &str) -> Result<Self, Problem> {
                Spelling::parse($prefix, text).map(Self).ok_or_else(|| {
                    Problem::invalid_input(format!(
                        "{} is not a valid {} id, which is {} and {DIGITS} letters or digits. {}",
                        excerpt(text), $noun, $prefix, $where_to_look
                    ))
                })
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.pad(self.as_str())
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.write_str(self.as_str())
            }
        }

        impl Serialize for $name {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_str(self.as_str())
            }
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                String::deserialize(deserializer)?.parse().map_err(D::Error::custom)
            }
        }

        impl JsonSchema for $name {
            fn inline_schema() -> bool {
                true
            }

            fn schema_name() -> Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                json_schema!({ "type": "string", "pattern": format!("^{}[0-9a-z]{{{DIGITS}}}$", $prefix) })
            }
        }
    )*};
}

impl ApprovalId {
    /// Its page in the web app.
    pub fn url(&self, public_url: &str) -> String {
        format!("{public_url}/approvals/{self}")
    }
}

ids! {
    AccountId: "acc_", "account", "List yours with `beeuni accounts ls`.";
    ApprovalId: "apr_", "approval", "List those that wait with `beeuni review ls`.";
    AttachmentId: "att_", "attachment", "One lasts 24 hours. Upload the file again.";
    ClientId: "app_", "app", "List those connected with `beeuni tokens apps ls`.";
    ConnectorAccountId: "cac_", "connector account", "List them with `beeuni connectors accounts <slug>`.";
    ConnectorId: "cnr_", "connector", "List them with `beeuni connectors ls`.";
    ConsentId: "con_", "consent", "List connected apps with `beeuni tokens apps ls`.";
    CredentialId: "tok_", "token", "List yours with `beeuni tokens ls`.";
    GroupId: "grp_", "group", "List them with `beeuni groups ls`.";
    GrantId: "gnt_", "grant", "List them with `beeuni grants ls`.";
    InvitationId: "inv_", "invitation", "List them with `beeuni members invites`.";
    JobId: "job_", "job", "`run_command` gives one for each command, and the newest 200 are kept.";
    ProjectId: "prj_", "project", "List yours with `list_projects` or `beeuni projects ls`.";
    RequestId: "req_", "request", "List recent ones with `beeuni audit ls`.";
    RoleId: "rol_", "role", "List them with `beeuni roles ls`.";
    SessionId: "ses_", "session", "List yours with `list_sessions` or `beeuni sessions ls`.";
    TerminalId: "trm_", "terminal", "One ends with its shell or its sandbox. `beeuni sessions shell` opens another.";
    UserId: "usr_", "user", "List an account's people with `beeuni members ls`.";
    WebhookId: "whk_", "webhook", "List them with `beeuni audit webhooks ls`.";
}
