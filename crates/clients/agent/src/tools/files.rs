use beeuni_api::{
    Problem,
    files::{FileContent, Position, TextPage},
    sandbox::{DownloadSandboxFile, ReadSandboxFile, WriteSandboxFile},
    turn::Image,
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Bench, Output, Tool};
use crate::{
    edit::{self, MAX_FILE_BYTES, Replacement},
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
        let old = match load(bench, &path).await {
            Err(problem) if ["not_found", NOT_EDITABLE].contains(&&*problem.code) => String::new(),
            loaded => loaded?,
        };
        let new = bench.view(&old).await?.rewrite(&content);
        let mut report = format!("Wrote {lines} line{} to {path}", if lines == 1 { "" } else { "s" });
        if !old.is_empty() {
            report += &format!(", in place of its {}", old.lines().count());
        }
        report += if new.contains("\r\n") { ". Its line endings are CRLF." } else { "." };
        save(bench, path, &old, new).await?;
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
        let old = load(bench, &path).await?;
        let before = bench.view(&old).await?;
        let new = match edit::apply(&before, &edits) {
            Ok(new) => new,
            Err(why) => return Ok(Output::error(format!("{path} was not changed.\n{why}"))),
        };
        let report = format!("Edited {path}.\n{}", edit::diff(&before, &bench.view(&new).await?));
        save(bench, path, &old, new).await?;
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

const NOT_EDITABLE: &str = "not_editable";

async fn load(bench: &Bench<'_>, path: &str) -> Result<String, Problem> {
    let refuse = |why: String| {
        Problem::invalid_input(format!("{path} was not changed: {why}. Change it with `bash`.")).with_code(NOT_EDITABLE)
    };
    let download = bench.client.call(DownloadSandboxFile { session_id: bench.session_id, path: path.into() }).await?;
    let bytes = download.0.bytes(MAX_FILE_BYTES).await.map_err(|problem| match &*problem.code {
        "too_large" => refuse(format!("it is over {MAX_FILE_BYTES} bytes")),
        _ => problem,
    })?;
    let text = String::from_utf8(bytes.into());
    text.map_err(|error| refuse(format!("it is not UTF-8, at byte {}", error.utf8_error().valid_up_to())))
}

async fn save(bench: &Bench<'_>, path: String, old: &str, content: String) -> Result<(), Problem> {
    // The labels of the file's own secrets have become their values again.
    bench.refuse_labels(old, &content, &format!("{path} was not changed")).await?;
    bench.client.call(WriteSandboxFile { session_id: bench.session_id, path, content, encoding: None }).await.map(drop)
}
