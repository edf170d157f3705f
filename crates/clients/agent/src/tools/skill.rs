use beeuni_api::{Problem, excerpt, skills::ReadSkill};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Bench, Output, Tool};

/// Load a skill's instructions, or one of its reference files.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Skill {
    /// From the list of skills.
    name: String,
    /// A reference file that the skill names.
    file: Option<String>,
    /// Where a long one said to continue.
    offset: Option<u64>,
}

impl Tool for Skill {
    async fn run(self, bench: &Bench<'_>) -> Result<Output, Problem> {
        let (Self { name, file, offset }, project_id) = (self, bench.turn.brief.project_id);
        let file = file.filter(|file| !file.is_empty());
        let unknown =
            file.is_none().then(|| format!("There is no skill {}. Your instructions list them.", excerpt(&name)));
        match (bench.client.call(ReadSkill { project_id, name, file, offset, column: None }).await, unknown) {
            (Err(problem), Some(unknown)) if problem.code == "not_found" => Ok(Output::error(unknown)),
            (skill, _) => Ok(Output::text(skill?.to_string())),
        }
    }
}
