//! The `graphql` provider: an action for each query and each mutation.

mod advice;
mod call;
mod import;
mod inputs;
mod schema;
mod select;

use std::{collections::HashSet, fmt, sync::Arc};

use serde::{Deserialize, de::IgnoredAny};

pub use self::{call::introspection, import::import};
use crate::wording::shorten;
use schema::{Field, Input, Schema, Type};

const SELECT: &str = "select";

/// One query or mutation.
#[derive(Debug)]
pub struct Operation {
    service: Arc<Service>,
    keyword: &'static str,
    /// One field of the root, or several where the server groups its mutations.
    path: Vec<Arc<Field>>,
    arguments: Vec<Argument>,
}

#[derive(Debug)]
struct Argument {
    /// Its own name, unless that is taken. It also names the variable.
    name: String,
    /// The index in the path of the field that takes it.
    step: usize,
    input: Input,
}

#[derive(Debug)]
struct Service {
    schema: Schema,
    /// The roots, and the groups of mutations.
    action_holders: HashSet<String>,
}

impl Service {
    /// Policy judges each field of such a type by name, so no other action may be a way into it.
    fn holds_actions(&self, of: &Type) -> bool {
        self.action_holders.contains(&of.name)
    }
}

impl Operation {
    /// What it returns, if that has fields to select.
    fn result(&self) -> Option<&Type> {
        self.service.schema.composite(&self.path.last()?.result)
    }
}

impl fmt::Display for Operation {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let path = Vec::from_iter(self.path.iter().map(|field| field.name.as_str()));
        write!(formatter, "{} {}", self.keyword, path.join("."))
    }
}

/// How a request went, which GraphQL says in the body and not by the status.
#[derive(Debug, PartialEq, Eq)]
pub enum Outcome {
    Done,
    /// With the first error's message. `has_begun` unless the server refused the request as a whole.
    Failed {
        message: String,
        has_begun: bool,
    },
    /// The reply is no GraphQL response, such as a page for signing in.
    Foreign,
}

impl Outcome {
    pub fn of(reply: &[u8]) -> Self {
        #[derive(Deserialize)]
        struct Response {
            data: Option<IgnoredAny>,
            errors: Option<Vec<Error>>,
        }
        #[derive(Deserialize)]
        struct Error {
            #[serde(default)]
            message: String,
            /// Only an error in a field has one.
            path: Option<IgnoredAny>,
        }
        let Ok(Response { data, errors }) = serde_json::from_slice(reply) else { return Self::Foreign };
        let errors = errors.unwrap_or_default();
        match errors.first() {
            Some(first) => Self::Failed {
                message: shorten(&first.message, 300),
                has_begun: data.is_some() || errors.iter().any(|error| error.path.is_some()),
            },
            None if data.is_some() => Self::Done,
            None => Self::Foreign,
        }
    }
}
