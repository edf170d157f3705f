use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What an action can do to the service behind it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
pub enum Risk {
    Read,
    Write,
    Destructive,
}
