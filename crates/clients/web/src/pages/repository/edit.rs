//! Editing, adding and deleting a file on the default branch.

use askama::Template;
use beeuni_api::{
    Problem,
    files::{DeleteRepositoryFile, EntryKind, WriteRepositoryFile},
};
use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::spot::{Spot, folder_of};
use crate::{
    Result,
    frame::Frame,
    respond::{redirect, render},
    visit::Visit,
};

/// A form's encoding can make it three times as large.
const MAX_EDITED_BYTES: usize = 256 << 10;
const BOM: char = '\u{feff}';

struct File {
    /// Behind any link.
    path: String,
    version: String,
    /// Absent if a text area could not hold it as it is.
    text: Option<String>,
}

#[derive(Template)]
#[template(path = "repository/edit.html")]
struct EditPage {
    visit: Visit,
    frame: Frame,
    spot: Spot,
    /// As it is now. Absent for one that is new, or has been deleted.
    file: Option<File>,
}

impl EditPage {
    fn is_adding(&self) -> bool {
        self.visit.query.has("new", "file")
    }

    fn version(&self) -> &str {
        self.file.as_ref().map_or("", |file| &file.version)
    }

    fn text(&self) -> Option<&str> {
        Some(self.file.as_ref()?.text.as_ref()?.trim_start_matches(BOM))
    }

    /// Whether the file is no longer the one that the refused form started from.
    fn is_overtaken(&self) -> bool {
        self.visit.typed("version").is_some_and(|started_from| started_from != self.version())
    }
}

async fn file(visit: &Visit, spot: &Spot, path: &str) -> Result<Option<File>> {
    let entry = match spot.entry(visit, path, Some(u64::MAX)).await {
        Err(problem) if problem.status != 404 => return Err(problem),
        Ok(entry) if entry.kind == EntryKind::File => entry,
        _ => return Ok(None),
    };
    let text =
        spot.bytes(visit, &entry, MAX_EDITED_BYTES).await?.and_then(|bytes| String::from_utf8(bytes.into()).ok());
    let text = text.filter(|text| !text.replace("\r\n", "").contains(['\r', '\0']));
    Ok(Some(File { path: entry.path, version: entry.version, text }))
}

/// The page is about the default branch, whatever its address says.
async fn spot(visit: &Visit) -> Result<Spot> {
    Ok(Spot { revision: String::new(), ..Spot::of(visit).await? })
}

pub async fn show(visit: Visit) -> Result {
    let spot = spot(&visit).await?;
    let file = file(&visit, &spot, &spot.path).await?;
    render(&EditPage { frame: Frame::load(&visit).await?, visit, spot, file })
}

pub async fn save(visit: Visit) -> Result {
    let (spot, form) = (spot(&visit).await?, &visit.form);
    let named = form.filled("name").map(|name| format!("{}/{name}", spot.path).trim_matches('/').to_owned());
    let path = named.unwrap_or_else(|| spot.path.clone());
    // The person has seen the newer version, and chosen to replace it.
    let version = form.all("replace").chain(form.all("version")).next().filter(|version| !version.is_empty());
    let (path, content) = match file(&visit, &spot, &path).await? {
        Some(File { text: None, .. }) => {
            return Err(Problem::conflict("A file that cannot be edited here is at this path. Change it in a clone."));
        }
        Some(File { path, text: Some(old), .. }) => (path, as_saved(&old, &form.lines("content"))),
        None => (path, form.lines("content")),
    };
    let (project_id, next) = (spot.project.project_id, spot.file(&path));
    let (version, message) = (version.map(Into::into), form.filled("message").map(Into::into));
    let propose = Some(visit.action() == "propose");
    let edited = visit.call(WriteRepositoryFile { project_id, path, content, version, message, propose }).await?;
    visit.after_edit(&edited.change_request, || redirect(&next))
}

pub async fn delete(visit: Visit) -> Result {
    let spot = spot(&visit).await?;
    let (project_id, path, version) = (spot.project.project_id, spot.path.clone(), visit.form.text("target").into());
    let edited = visit.call(DeleteRepositoryFile { project_id, path, version, message: None, propose: None }).await?;
    // A folder goes with its last file.
    let folder = spot.entry(&visit, folder_of(&spot.path), Some(u64::MAX)).await.map(|folder| folder.path);
    visit.after_edit(&edited.change_request, || redirect(&spot.file(&folder.unwrap_or_default())))
}

/// Gives back what a text area drops: the byte order mark, and each kept line's ending. A new line ends as most do.
fn as_saved(old: &str, typed: &str) -> String {
    let body = old.trim_start_matches(BOM);
    let mark = &old[..old.len() - body.len()];
    let (crlfs, breaks) = (body.matches("\r\n").count(), body.matches('\n').count());
    let usual = |text: &str| if crlfs * 2 > breaks { text.replace('\n', "\r\n") } else { text.into() };
    if crlfs == 0 || crlfs == breaks {
        return mark.to_owned() + &usual(typed);
    }
    let plain = body.replace("\r\n", "\n");
    let [exact, before, after] = [body, &plain, typed].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let steps = capture_diff_slices(Algorithm::Myers, &before, &after).into_iter().map(|step| match step.tag() {
        DiffTag::Equal => exact[step.old_range()].concat(),
        _ => usual(&after[step.new_range()].concat()),
    });
    steps.fold(mark.into(), |saved, part| saved + &part)
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    #[test]
    fn lines_that_are_kept_keep_their_endings() {
        assert_eq!(as_saved("\u{feff}a\r\nb\nc\r\n", "a\nnew\nb\nc\n"), "\u{feff}a\r\nnew\r\nb\nc\r\n");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn saving_changes_only_what_was_typed(old in "\u{feff}?(a|é|\n|\r\n){0,12}", typed in "[aé\n]{0,12}") {
            let shown = |text: &str| text.trim_start_matches(BOM).replace("\r\n", "\n");
            prop_assert_eq!(&as_saved(&old, &shown(&old)), &old);
            prop_assert_eq!(shown(&as_saved(&old, &typed)), typed);
        }
    }
}
