use beeuni_api::{
    Problem,
    sandbox::{FoundLine, GlobSandboxFiles, GrepSandboxFiles},
};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Bench, Output, Tool};
use crate::text::without_torn_words;

/// Find files by name. What git ignores is left out.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Glob {
    /// Such as `src/**/*.{ts,tsx}`. One with no slash matches a name at any depth.
    pattern: String,
    /// The folder to search. By default /workspace.
    path: Option<String>,
}

impl Tool for Glob {
    async fn run(self, bench: &Bench<'_>) -> Result<Output, Problem> {
        let Self { pattern, path } = self;
        let found =
            bench.client.call(GlobSandboxFiles { session_id: bench.session_id, pattern, path, limit: None }).await?;
        Ok(listing(found.paths, found.truncated))
    }
}

/// Search the text of files, and get `path:line:text` for each match. Binary files and what git ignores are left out.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Grep {
    /// A regular expression, matched against each line. Escape `(`, `[`, `{` and `.` to find them as text.
    pattern: String,
    /// The file or folder to search. By default /workspace.
    path: Option<String>,
    /// Only files that match this, such as `*.py`.
    glob: Option<String>,
    ignore_case: Option<bool>,
}

impl Tool for Grep {
    async fn run(self, bench: &Bench<'_>) -> Result<Output, Problem> {
        let (Self { pattern, path, glob, ignore_case }, session_id) = (self, bench.session_id);
        let glob = glob.filter(|glob| !glob.is_empty());
        let found =
            bench.client.call(GrepSandboxFiles { session_id, pattern, path, glob, ignore_case, limit: None }).await?;
        let lines = found
            .matches
            .into_iter()
            .map(|FoundLine { path, line, text }| format!("{path}:{line}:{}", without_torn_words(&text)));
        Ok(listing(lines.collect(), found.truncated))
    }
}

fn listing(mut lines: Vec<String>, is_truncated: bool) -> Output {
    if is_truncated {
        lines.push("[The search stopped early, and there may be more. Narrow the pattern or the path.]".into());
    }
    Output::text(if lines.is_empty() { "Nothing matches.".into() } else { lines.join("\n") })
}
