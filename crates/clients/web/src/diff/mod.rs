//! The diff view. A page loads one, writes it with `{{ diff }}`, and includes `diff.js`.
//!
//! It takes these from the page's query: `w` to ignore white space, `offset`, and `file`, `from` and `whole` for one
//! file alone, which is also how its script gets more lines.

mod file;
mod tree;

use askama::{Template, filters::HtmlSafe};
use beeuni_api::{
    Operation,
    changes::ChangeEvent,
    diff::{Compared, Diff, DownloadRepositoryPatch, DownloadSessionPatch, FileDiff, Selection, Side, WHOLE_FILE},
};
use sha2::{Digest, Sha256};

use self::{file::FileView, tree::Node};
use crate::{Result, visit::Visit};

const LONG_BYTES: usize = 24 << 10;

#[derive(Template)]
#[template(path = "diff/view.html")]
pub struct DiffView {
    visit: Visit,
    compared: Compared,
    pub diff: Diff,
    comments: Vec<ChangeEvent>,
    /// Whether the page has the form `comment`, and the person may use it.
    takes_comments: bool,
}

impl HtmlSafe for DiffView {}

impl DiffView {
    pub async fn load(visit: &Visit, compared: Compared) -> Result<Self> {
        let given = |name| visit.query.all(name).next().map(str::to_owned);
        let selection = Selection {
            path: given("file"),
            old_path: given("from"),
            context: given("whole").map(|_| WHOLE_FILE),
            ignore_whitespace: given("w").map(|_| true),
            offset: visit.query.number("offset")?,
        };
        let diff = compared.diff(&visit.client, selection).await?;
        Ok(Self { visit: visit.clone(), compared, diff, comments: Vec::new(), takes_comments: false })
    }

    pub fn with_comments(self, comments: Vec<ChangeEvent>, takes_comments: bool) -> Self {
        Self { comments, takes_comments, ..self }
    }

    /// Its counts, without its files.
    pub fn totals(&self) -> Diff {
        let Diff { changed_files, additions, deletions, .. } = self.diff;
        Diff { changed_files, additions, deletions, ..Diff::default() }
    }

    /// Whether nothing has changed, and not just nothing that the query lets through.
    pub fn is_of_nothing(&self) -> bool {
        self.diff.changed_files == 0 && self.visit.query.0.is_empty()
    }

    /// Whether a browser should lay out only what is near the screen.
    fn is_long(&self) -> bool {
        self.diff.files.iter().map(|file| file.patch.len()).sum::<usize>() > LONG_BYTES
    }

    fn has(&self, name: &str) -> bool {
        self.visit.query.all(name).next().is_some()
    }

    fn files(&self) -> Vec<FileView<'_>> {
        self.diff.files.iter().map(|file| FileView::of(file, self)).collect()
    }

    fn tree(&self) -> Vec<Node<'_>> {
        tree::nodes(&self.diff.files)
    }

    /// This page's query from its first file on, less one field and with those given.
    fn query(&self, dropped: &str, given: &[(&str, &str)]) -> String {
        let is_kept = |name: &str| !["file", "from", "whole", "offset", dropped].contains(&name);
        let kept = self.visit.query.0.iter().filter(|(name, _)| is_kept(name));
        form_urlencoded::Serializer::for_suffix("?".to_owned(), 1).extend_pairs(kept).extend_pairs(given).finish()
    }

    fn link(&self, dropped: &str, given: &[(&str, &str)]) -> String {
        format!("{}{}", self.visit.uri.path(), self.query(dropped, given).trim_end_matches('?'))
    }

    fn query_of(&self, file: &FileDiff) -> String {
        let from = file.old_path.as_deref().map(|old_path| ("from", old_path));
        self.query("", &[("file", file.path.as_str())].into_iter().chain(from).collect::<Vec<_>>())
    }

    fn patch_link(&self) -> String {
        match &self.compared {
            Compared::Sandbox(session_id) => {
                DownloadSessionPatch::SPEC.path().replace("{sessionId}", session_id.as_str())
            }
            Compared::Commits { project_id, .. } => {
                let path = DownloadRepositoryPatch::SPEC.path().replace("{projectId}", project_id.as_str());
                let base = self.diff.base.as_ref().map(|base| format!("&base={base}&direct=true")).unwrap_or_default();
                format!("{path}?head={}{base}", self.diff.head.as_deref().unwrap_or_default())
            }
        }
    }
}

/// The id of a file's section. That of a line adds `L` or `R` for its side, and its number.
pub fn anchor(path: &str) -> String {
    format!("f{}", digest([path], 8))
}

fn digest<'a>(texts: impl IntoIterator<Item = &'a str>, bytes: usize) -> String {
    let hash = texts.into_iter().fold(Sha256::new(), Digest::chain_update).finalize();
    hash[..bytes].iter().map(|byte| format!("{byte:02x}")).collect()
}

pub fn line_anchor(file: &str, side: Side, line: u32) -> String {
    format!("{file}{}{line}", if side == Side::Old { 'L' } else { 'R' })
}
