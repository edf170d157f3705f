//! Why a model gave no answer.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Failure {
    pub kind: FailureKind,
    pub message: String,
    /// How long the provider asked to be left alone.
    pub retry_after_ms: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum FailureKind {
    /// The provider is busy or failing, or the answer broke off. The same request may work later.
    Transient,
    /// The conversation is longer than the model takes.
    ContextOverflow,
    /// The key is missing or wrong.
    Unauthorized,
    /// Sending the same request again will not help.
    Rejected,
}
