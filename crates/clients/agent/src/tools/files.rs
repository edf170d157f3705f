use beeuni_api::{
    Problem,
    files::{FileContent, Position, TextPage},
    sandbox::{ReadSandboxFile, WriteSandboxFile},
    sandbox_files::{NOT_EDITABLE, OpenSandboxText, OpenedText, SaveSandboxText},
    turn::Image,
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Bench, Output, Tool};
use crate::{
    edit::{self, Replacement},
    text::numbered,
};

/// Read a text file, or look at a PNG, JPEG, GIF or WebP image. Each line comes after its number and a tab, which are
/// not part of the file. A long file comes in pages.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Read {
    /// Absolute, or relative to /workspace.
    #[serde(alias = "file_path")]
    path: String,
    /// The first line to show, from 1.
    #[serde(alias = "offset")]
    start_line: Option<u32>,
    /// The most lines to show. By default, a whole page.
    limit: Option<u32>,
}

impl Tool for Read {
    async fn run(self, bench: &Bench<'_>) -> Result<Output, Problem> {
        let skipped = self.start_line.unwrap_or(1).saturating_sub(1);
        let (offset, limit) = (Some(skipped.into()), self.limit.filter(|limit| *limit > 0).map(u64::from));
        let read = ReadSandboxFile { session_id: bench.session_id, path: self.path, offset, limit, column: None };
        match bench.client.call(read).await {
            Ok(FileContent::Text(page)) => show(bench, &page, skipped as usize).await.map(Output::text),
            Ok(FileContent::Image { media_type, base64 }) => {
                let text = format!("An image, {media_type}.");
                Ok(Output { image: Some(Image { media_type, base64 }), ..Output::text(text) })
            }
            // The API names MCP's tool for running a command.
            Err(problem) => Ok(Output::error(problem.detail.replace("`run_command`, in a session", "`bash`"))),
        }
    }
}

async fn show(bench: &Bench<'_>, page: &TextPage, skipped: usize) -> Result<String, Problem> {
    const ROOM_FOR_THE_NOTE: usize = 100;
    // A page that ends within a line is followed by the next line, since only a line's start is shown.
    let mut next = page.next.map(|Position { offset, column }| offset as usize + 1 + usize::from(column > 0));
    let mut shown = String::new();
    for (number, line) in bench.view(&page.text).await?.lines() {
        let line = numbered(skipped + number, line);
        if shown.len() + line.len() + ROOM_FOR_THE_NOTE > bench.max_result_bytes {
            next = Some(skipped + number);
            break;
        }
        shown += &line;
    }
    Ok(match next {
        Some(next) => format!("{shown}[More follows. Continue with start_line={next}.]"),
        None if shown.is_empty() && skipped == 0 => "[The file is empty.]".into(),
        None if shown.is_empty() => "[The file ends before that line.]".into(),
        None => shown,
    })
}

/// Create a file, with its folders, or replace all that it holds. To change a part of a file, use `edit`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Write {
    /// Absolute, or relative to /workspace.
    #[serde(alias = "file_path")]
    path: String,
    content: String,
}

impl Tool for Write {
    async fn run(self, bench: &Bench<'_>) -> Result<Output, Problem> {
        let Self { path, content } = self;
        let lines = content.lines().count();
        let opened = match open(bench, &path).await {
            Err(problem) if ["not_found", NOT_EDITABLE].contains(&&*problem.code) => None,
            opened => Some(opened?),
        };
        let (old, version) = match opened {
            Some(OpenedText { is_news_to_agent: true, text, .. }) if !text.is_empty() => {
                return Ok(Output::error(format!(
                    "{path} was not changed: a person has saved it since you last read it. `read` it, and keep what \
                     they did."
                )));
            }
            Some(OpenedText { text, version, .. }) => (text, Some(version)),
            None => Default::default(),
        };
        let new = bench.view(&old).await?.rewrite(&content);
        let mut report = format!("Wrote {lines} line{} to {path}", if lines == 1 { "" } else { "s" });
        if !old.is_empty() {
            report += &format!(", in place of its {}", old.lines().count());
        }
        report += if new.contains("\r\n") { ". Its line endings are CRLF." } else { "." };
        refuse_labels(bench, &path, &old, &new).await?;
        let Bench { client, session_id, .. } = *bench;
        match version {
            Some(_) => drop(client.call(SaveSandboxText { session_id, path, text: new, version }).await?),
            None => drop(client.call(WriteSandboxFile { session_id, path, content: new, encoding: None }).await?),
        }
        Ok(Output::text(report))
    }

    fn literal_part(&self, _: &str) -> &str {
        &self.path
    }
}

/// Change a text file by replacing exact text, and get the diff. Put all changes to one file in one call: each is
/// matched against the file as it is now, and either all are made or none. Line endings and the file's mode are kept.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Edit {
    /// Absolute, or relative to /workspace.
    #[serde(alias = "file_path")]
    path: String,
    /// They must not overlap.
    edits: Vec<Replacement>,
}

impl Tool for Edit {
    async fn run(self, bench: &Bench<'_>) -> Result<Output, Problem> {
        let Self { path, edits } = self;
        let OpenedText { text: old, version, .. } = open(bench, &path).await?;
        let before = bench.view(&old).await?;
        let new = match edit::apply(&before, &edits) {
            Ok(new) => new,
            Err(why) => return Ok(Output::error(format!("{path} was not changed.\n{why}"))),
        };
        let report = format!("Edited {path}.\n{}", edit::diff(&before, &bench.view(&new).await?));
        refuse_labels(bench, &path, &old, &new).await?;
        let save = SaveSandboxText { session_id: bench.session_id, path, text: new, version: Some(version) };
        bench.client.call(save).await?;
        Ok(Output::text(report))
    }

    fn literal_part(&self, _: &str) -> &str {
        &self.path
    }

    /// One edit's fields may stand beside the path.
    fn reshape(mut arguments: Value) -> Value {
        let Some(fields) = arguments.as_object_mut().filter(|fields| fields.contains_key("old_string")) else {
            return arguments;
        };
        let path = fields.remove("path").or_else(|| fields.remove("file_path"));
        json!({ "path": path, "edits": [arguments] })
    }
}

async fn open(bench: &Bench<'_>, path: &str) -> Result<OpenedText, Problem> {
    bench.client.call(OpenSandboxText { session_id: bench.session_id, path: path.into() }).await
}

/// The labels of the file's own secrets have become their values again.
async fn refuse_labels(bench: &Bench<'_>, path: &str, old: &str, new: &str) -> Result<(), Problem> {
    bench.refuse_labels(old, new, &format!("{path} was not changed")).await
}
