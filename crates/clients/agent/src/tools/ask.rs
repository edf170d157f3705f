use beeuni_api::{Problem, turn::Entry};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Bench, Output, Tool};

/// Ask the person a question, and stop until they answer, which may take hours. First do all that does not depend on
/// the answer.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Ask {
    /// One question, with what they need to know to answer it.
    question: String,
    /// Likely answers, with the one that you recommend first.
    choices: Option<Vec<String>>,
}

impl Tool for Ask {
    async fn run(self, _: &Bench<'_>) -> Result<Output, Problem> {
        if self.question.trim().is_empty() {
            return Err(Problem::invalid_input("The question is empty. Call `ask` again."));
        }
        let question = Some(Entry::Question { text: self.question, choices: self.choices.unwrap_or_default() });
        Ok(Output { question, ..Output::text("Asked. The person's answer is their next message.") })
    }

    /// The person reads labels too.
    fn literal_part(&self, _: &str) -> &str {
        ""
    }
}
