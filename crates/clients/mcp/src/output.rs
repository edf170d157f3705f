//! A tool's result, and the ways in which it is made to fit.

use beeuni_api::{Problem, Response, audit::Outcome, files::FileContent, keep_start};
use serde::Serialize;

pub(crate) const MAX_CHARS: usize = 60_000;

pub(crate) struct Output {
    content: Content,
    outcome: Outcome,
}

enum Content {
    Text(String),
    Image { media_type: String, base64: String },
}

fn to_json(value: &(impl Serialize + ?Sized)) -> String {
    serde_json::to_string(value).unwrap_or_default()
}

/// How many characters a text has beyond the limit.
pub(crate) fn excess(text: &str) -> usize {
    if text.len() <= MAX_CHARS { 0 } else { text.chars().count().saturating_sub(MAX_CHARS) }
}

/// How many of `items` must go to save `excess` characters of a JSON array.
pub(crate) fn count_to_drop(items: impl Iterator<Item = impl Serialize>, excess: usize) -> usize {
    let mut saved = 0;
    let is_needed = |item: &_| {
        let was_short = saved < excess;
        saved += to_json(item).chars().count() + 1;
        was_short
    };
    items.take_while(is_needed).count()
}

impl Output {
    pub(crate) fn text(text: impl Into<String>) -> Self {
        Self { content: Content::Text(text.into()), outcome: Outcome::Ok }
    }

    pub(crate) fn json(value: &impl Serialize) -> Self {
        Self::text(to_json(value))
    }

    /// The API's JSON as it came.
    pub(crate) async fn passed_on(response: Response) -> Result<Self, Problem> {
        Ok(Self::text(String::from_utf8_lossy(&response.into_body().bytes(usize::MAX).await?)))
    }

    /// JSON that stays valid: `shrink` is told how many characters are too many, until none are or it gains nothing.
    pub(crate) fn fitted<T: Serialize>(mut value: T, shrink: impl Fn(&mut T, usize)) -> Self {
        let mut json = to_json(&value);
        while let excess @ 1.. = excess(&json) {
            shrink(&mut value, excess);
            if std::mem::replace(&mut json, to_json(&value)) == json {
                break;
            }
        }
        Self::text(json)
    }

    #[must_use]
    pub(crate) fn with_outcome(self, outcome: Outcome) -> Self {
        Self { outcome, ..self }
    }

    pub(crate) fn outcome(&self) -> Outcome {
        self.outcome
    }

    /// The members of a `tools/call` result, as JSON without the braces.
    pub(crate) fn into_members(self) -> String {
        let is_error = if self.outcome == Outcome::Ok { "" } else { r#","isError":true"# };
        match self.content {
            Content::Text(mut text) => {
                if text.len() > MAX_CHARS && keep_start(&mut text, MAX_CHARS) {
                    text += &format!("…[truncated at {MAX_CHARS} chars]");
                }
                [r#""content":[{"type":"text","text":"#, &to_json(&text), "}]", is_error].concat()
            }
            Content::Image { media_type, base64 } => {
                format!(
                    r#""content":[{{"type":"image","mimeType":{},"data":{}}}]"#,
                    to_json(&media_type),
                    to_json(&base64)
                )
            }
        }
    }
}

impl From<Problem> for Output {
    fn from(problem: Problem) -> Self {
        let outcome = Outcome::of(problem.status());
        Self::text(problem.detail).with_outcome(outcome)
    }
}

impl From<FileContent> for Output {
    fn from(file: FileContent) -> Self {
        match file {
            FileContent::Text(page) => Self::text(page.to_string()),
            FileContent::Image { media_type, base64 } => {
                Self { content: Content::Image { media_type, base64 }, outcome: Outcome::Ok }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sent(text: &str) -> String {
        let result: serde_json::Value =
            serde_json::from_str(&format!("{{{}}}", Output::text(text).into_members())).unwrap();
        result["content"][0]["text"].as_str().unwrap().to_owned()
    }

    #[test]
    fn the_cut_counts_characters_and_splits_none() {
        let full = "🐝".repeat(MAX_CHARS);
        assert!(sent(&full) == full);
        assert!(sent(&format!("{full}é")) == format!("{full}…[truncated at 60000 chars]"));
    }
}
