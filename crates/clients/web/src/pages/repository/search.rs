//! Searching a repository's text and file names.

use askama::Template;
use beeuni_api::{
    browse::{Findings, FoundLine, SearchRepository},
    files::BranchList,
};

use super::spot::Spot;
use crate::{Result, frame::Frame, respond::render, visit::Visit};

#[derive(Template)]
#[template(path = "repository/search.html")]
struct SearchPage {
    visit: Visit,
    frame: Frame,
    spot: Spot,
    branches: BranchList,
    /// Absent until something is asked.
    found: Option<Result<Findings>>,
}

impl SearchPage {
    fn line_href(&self, found: &FoundLine) -> String {
        let joint = if self.spot.revision.is_empty() { '?' } else { '&' };
        format!("{}{joint}view=source#L{}", self.spot.file(&found.path), found.line)
    }

    fn by_file(lines: &[FoundLine]) -> impl Iterator<Item = (&str, &[FoundLine])> {
        lines.chunk_by(|line, next| line.path == next.path).map(|lines| (&*lines[0].path, lines))
    }
}

pub async fn show(visit: Visit) -> Result {
    let (spot, asked) = (Spot::of(&visit).await?, &visit.query);
    let search = SearchRepository {
        project_id: spot.project.project_id,
        query: asked.text("query").into(),
        path: Some(spot.path.clone()),
        r#ref: Some(spot.revision.clone()),
        regex: Some(asked.has("regex", "true")),
        case_sensitive: Some(asked.has("case_sensitive", "true")),
        limit: None,
        cursor: asked.filled("cursor").map(Into::into),
    };
    let found = if search.query.is_empty() { None } else { Some(visit.call(search).await) };
    let (frame, branches) = (Frame::load(&visit).await?, spot.branches(&visit).await?);
    render(&SearchPage { visit, frame, spot, branches, found })
}
