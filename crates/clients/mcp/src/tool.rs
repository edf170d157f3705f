//! What a tool is: a declaration, and a function from its arguments to its output.

use std::panic::AssertUnwindSafe;

use beeuni_api::{Client, Problem, UserId};
use futures_util::{FutureExt, future::BoxFuture};
use schemars::JsonSchema;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json, value::RawValue};
use tokio::time::{Instant, timeout_at};

use crate::{
    arguments,
    output::{MAX_CHARS, Output},
    schema,
};

/// Who makes a request, and by when it must be answered.
pub(crate) struct Caller {
    pub(crate) client: Client,
    pub(crate) user_id: UserId,
    pub(crate) deadline: Instant,
}

/// Clients decide from these whether to ask before a call.
#[derive(Clone, Copy, Serialize)]
pub(crate) struct Hints {
    #[serde(rename = "readOnlyHint")]
    pub(crate) read_only: bool,
    #[serde(rename = "destructiveHint")]
    pub(crate) destructive: bool,
    #[serde(rename = "idempotentHint")]
    pub(crate) idempotent: bool,
    #[serde(rename = "openWorldHint")]
    pub(crate) open_world: bool,
}

impl Hints {
    pub(crate) const READS: Self = Self { read_only: true, destructive: false, idempotent: true, open_world: false };
    pub(crate) const OVERWRITES: Self = Self { read_only: false, destructive: true, ..Self::READS };
    pub(crate) const ADDS: Self = Self { read_only: false, idempotent: false, ..Self::READS };
    /// It takes nothing away, and what it sets going can reach the network.
    pub(crate) const DELEGATES: Self = Self { open_world: true, ..Self::ADDS };
    pub(crate) const DOES_ANYTHING: Self =
        Self { read_only: false, destructive: true, idempotent: false, open_world: true };
}

pub(crate) struct Declaration {
    pub(crate) name: &'static str,
    pub(crate) title: &'static str,
    pub(crate) description: &'static str,
    pub(crate) hints: Hints,
}

/// A tool's arguments. Made by `tool!`.
pub(crate) trait Declared: DeserializeOwned + JsonSchema {
    const DECLARATION: Declaration;
}

/// Declares tools. Models read the doc comments, and pay for them in every conversation.
macro_rules! tool {
    ($(
        $(#[doc = $description:literal])+
        $type:ident: $name:literal, $title:literal, $hints:expr,
        arguments: { $($(#[$attribute:meta])* $field:ident: $field_type:ty),* $(,)? },
    )+) => {$(
        #[derive(serde::Deserialize, schemars::JsonSchema)]
        #[serde(deny_unknown_fields)]
        pub(super) struct $type {
            $($(#[$attribute])* $field: $field_type),*
        }

        impl $crate::tool::Declared for $type {
            const DECLARATION: $crate::tool::Declaration = $crate::tool::Declaration {
                name: $name,
                title: $title,
                description: concat!($($description),+),
                hints: $hints,
            };
        }
    )+};
}
pub(crate) use tool;

type Running = BoxFuture<'static, Result<Output, Problem>>;
type Start = Box<dyn Fn(Caller, Option<&RawValue>, &Value) -> Result<Running, Problem> + Send + Sync>;

pub(crate) struct Tool {
    declaration: Declaration,
    schema: Value,
    has_long_results: bool,
    start: Start,
}

impl Tool {
    pub(crate) fn new<A: Declared + 'static, F>(run: fn(Client, A) -> F) -> Self
    where
        F: Future<Output = Result<Output, Problem>> + Send + 'static,
    {
        Self::with_caller(move |caller, arguments| run(caller.client, arguments))
    }

    pub(crate) fn with_caller<A: Declared, F>(run: impl Fn(Caller, A) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<Output, Problem>> + Send + 'static,
    {
        let start: Start = Box::new(move |caller, given, schema| {
            Ok(run(caller, arguments::read(A::DECLARATION.name, given, schema)?).boxed())
        });
        Self { declaration: A::DECLARATION, schema: schema::of::<A>(), has_long_results: false, start }
    }

    /// Keeps Claude Code from moving a full page into a file.
    pub(crate) fn with_long_results(self) -> Self {
        Self { has_long_results: true, ..self }
    }

    pub(crate) fn name(&self) -> &'static str {
        self.declaration.name
    }

    pub(crate) fn definition(&self) -> Value {
        let Declaration { name, title, description, hints } = self.declaration;
        let mut definition = json!({
            "name": name,
            "title": title,
            "description": description.trim(),
            "inputSchema": self.schema,
            "annotations": hints,
        });
        if self.has_long_results {
            definition["_meta"] = json!({ "anthropic/maxResultSizeChars": MAX_CHARS + 100 });
        }
        definition
    }

    /// Gives `None` if the tool panics.
    pub(crate) async fn call(&self, arguments: Option<&RawValue>, caller: &Caller) -> Option<Output> {
        let client = caller.client.clone().for_mcp_tool(self.name());
        let running =
            async { (self.start)(Caller { client: client.clone(), ..*caller }, arguments, &self.schema)?.await };
        let output = match timeout_at(caller.deadline, AssertUnwindSafe(running).catch_unwind()).await {
            Ok(ended) => ended.ok().map(|result| result.unwrap_or_else(Output::from)),
            Err(_) => Some(Output::from(Problem::unavailable(
                "This took too long to wait for. A change that has begun still finishes: look at how things stand, \
                 and then call again.",
            ))),
        };
        client.conclude_mcp_tool(output.as_ref().map_or(beeuni_api::audit::Outcome::Failed, Output::outcome));
        output
    }
}
