//! A folder with its README, or a file.

use std::time::Duration;

use askama::Template;
use beeuni_api::{
    browse::RepositoryEntry,
    files::{BranchList, EntryKind},
    history::Commit,
};
use futures_util::try_join;

use super::{
    download::image_type,
    spot::{Spot, extension_of, folder_of, name_of},
};
use crate::{Result, frame::Frame, icon, respond::render, visit::Visit};

const MAX_SHOWN_BYTES: usize = 2 << 20;
const MAX_SHOWN_LINES: usize = 20_000;
const SNIFFED_BYTES: usize = 8000;
/// The last change of a path can lie far back, and the page does not depend on it.
const PATIENCE_FOR_LAST_COMMIT: Duration = Duration::from_millis(500);

enum Content {
    /// HTML from the sanitiser.
    Markdown(String),
    Text(String),
    Image,
    Binary,
    TooLarge,
}

#[derive(Template)]
#[template(path = "repository/files.html")]
struct FilesPage {
    visit: Visit,
    frame: Frame,
    spot: Spot,
    branches: BranchList,
    last_commit: Option<Commit>,
    /// Absent where the path leads to nothing.
    entry: Option<RepositoryEntry>,
    /// The file's, or that of the folder's README.
    content: Option<Content>,
}

impl FilesPage {
    /// In blocks, which a browser lays out only when they are near.
    fn blocks(text: &str) -> Vec<Vec<(usize, &str)>> {
        let lines: Vec<_> = (1..).zip(text.lines()).take(MAX_SHOWN_LINES).collect();
        lines.chunks(100).map(Vec::from).collect()
    }

    fn icon(kind: &EntryKind) -> &'static str {
        match kind {
            EntryKind::File => icon::FILE,
            EntryKind::Symlink => icon::LINK,
            EntryKind::Folder | EntryKind::Submodule => icon::FOLDER,
        }
    }

    fn is_folder(&self) -> bool {
        self.entry.as_ref().is_some_and(|entry| entry.kind == EntryKind::Folder)
    }

    fn is_rendered(&self) -> bool {
        is_markdown(&self.spot.path) || extension_of(&self.spot.path) == "svg"
    }

    fn can_edit(&self) -> bool {
        self.frame.works_on_project() && self.spot.revision.is_empty()
    }
}

fn is_markdown(path: &str) -> bool {
    matches!(&*extension_of(path), "md" | "markdown")
}

async fn content(visit: &Visit, spot: &Spot, file: &RepositoryEntry) -> Result<Content> {
    let wants_source = visit.query.has("view", "source");
    if image_type(&file.path).is_some() && !wants_source {
        return Ok(Content::Image);
    }
    let Some(bytes) = spot.bytes(visit, file, MAX_SHOWN_BYTES).await? else { return Ok(Content::TooLarge) };
    if bytes.iter().take(SNIFFED_BYTES).any(|byte| *byte == 0) {
        return Ok(Content::Binary);
    }
    let text = String::from_utf8_lossy(&bytes);
    Ok(match text.trim_start_matches('\u{feff}') {
        text if is_markdown(&file.path) && !wants_source => Content::Markdown(spot.markdown(&file.path, text)),
        text => Content::Text(text.into()),
    })
}

async fn look(visit: &Visit, spot: &Spot) -> Result<(Option<RepositoryEntry>, Option<Content>)> {
    // The page is still shown, as a way on, when another branch lacks the path.
    let find = async |path, offset| match spot.entry(visit, path, offset).await {
        Err(problem) if problem.status == 404 => Ok(None),
        found => found.map(Some),
    };
    let Some(entry) = find(&spot.path, visit.query.number("offset")?).await? else { return Ok((None, None)) };
    let file = match &entry.readme {
        Some(readme) => spot.entry(visit, readme, None).await.ok(),
        None => Some(entry.clone()),
    };
    match file.filter(|file| file.kind == EntryKind::File) {
        Some(file) => Ok((Some(entry), Some(content(visit, spot, &file).await?))),
        None => Ok((Some(entry), None)),
    }
}

pub async fn show(visit: Visit) -> Result {
    let spot = Spot::of(&visit).await?;
    let last_commit = async {
        let listed = tokio::time::timeout(PATIENCE_FOR_LAST_COMMIT, visit.call(spot.commits(Some(1), None))).await;
        Ok(listed.ok().transpose()?.and_then(|mut page| page.commits.pop()))
    };
    let (last_commit, branches, (entry, content)) = try_join!(last_commit, spot.branches(&visit), look(&visit, &spot))?;
    let page = FilesPage { frame: Frame::load(&visit).await?, visit, spot, branches, last_commit, entry, content };
    let mut response = render(&page)?;
    if page.entry.is_none() {
        *response.status_mut() = http::StatusCode::NOT_FOUND;
    }
    Ok(response)
}
