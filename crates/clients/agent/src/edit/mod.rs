//! Replaces exact text in a file. It never guesses: text that is missing or ambiguous is refused, with enough of the
//! file for the next try to be right.

mod hints;
#[cfg(test)]
mod tests;
mod view;

use std::{ops::Range, time::Duration};

use beeuni_api::sandbox_files::MAX_TEXT_BYTES;
use schemars::JsonSchema;
use serde::Deserialize;
use similar::TextDiff;
pub(crate) use view::View;

use crate::{edit::view::with_lf, text::clip};

const MAX_EDITS: usize = 100;
const MAX_FAULTS_SHOWN: usize = 5;
const MAX_DIFF_BYTES: usize = 4000;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Replacement {
    /// Text copied from the file, with its indentation and without line numbers. Use as little as makes it unique.
    old_string: String,
    /// What takes its place. Empty deletes it.
    new_string: String,
    /// Replace every occurrence, as for a rename. Without this, there must be exactly one.
    replace_all: Option<bool>,
}

/// The file after all the edits, or what is wrong with them.
pub(crate) fn apply(view: &View<'_>, edits: &[Replacement]) -> Result<String, String> {
    if !(1..=MAX_EDITS).contains(&edits.len()) {
        return Err(format!("Give from 1 to {MAX_EDITS} edits."));
    }
    let (mut changes, mut faults, mut added_bytes) = (Vec::new(), Vec::new(), 0);
    for (at, edit) in edits.iter().enumerate() {
        match places(view, edit) {
            Ok(places) => {
                added_bytes += places.len() * edit.new_string.len().max(1);
                changes.extend(places.into_iter().map(|place| (place, at)));
            }
            Err(fault) if edits.len() == 1 => return Err(fault),
            Err(fault) => faults.push(format!("Edit {}: {}", at + 1, fault.trim_end())),
        }
        if added_bytes > MAX_TEXT_BYTES {
            return Err(format!("The edits would write over {MAX_TEXT_BYTES} bytes. Use `bash` for that."));
        }
        if faults.len() == MAX_FAULTS_SHOWN {
            break;
        }
    }
    if !faults.is_empty() {
        return Err(faults.join("\n") + "\nCorrect that, and send all the edits again.");
    }
    changes.sort_by_key(|(place, _)| place.start);
    if let Some([(_, first), (_, second)]) =
        changes.array_windows().find(|[(left, _), (right, _)]| left.end > right.start)
    {
        return Err(format!("Edits {} and {} overlap. Make them one edit.", first + 1, second + 1));
    }
    let new_texts: Vec<String> = edits.iter().map(|edit| with_lf(&edit.new_string)).collect();
    Ok(view.splice(changes.into_iter().map(|(place, at)| (place, &*new_texts[at]))))
}

/// Where in the file an edit applies.
fn places(view: &View<'_>, edit: &Replacement) -> Result<Vec<Range<usize>>, String> {
    let (old, new) = (with_lf(&edit.old_string), with_lf(&edit.new_string));
    if old.is_empty() {
        return Err("old_string is empty. To insert text, give the line next to it in both strings.".into());
    }
    if old == new {
        return Err("old_string and new_string are the same.".into());
    }
    let locate = |at: usize| view.locate(at..at + old.len());
    let mut starts: Vec<usize> =
        view.text.match_indices(&old).map(|(at, _)| at).filter(|at| locate(*at).is_some()).collect();
    let Some(&first) = starts.first() else { return Err(hints::missing(view, &old, &new)) };
    if edit.replace_all != Some(true) {
        if starts.len() == 1 {
            // A second occurrence may overlap the first, as in a run of equal lines.
            let after = view.text.ceil_char_boundary(first + 1);
            starts.extend(view.text[after..].find(&old).map(|at| after + at).filter(|at| locate(*at).is_some()));
        }
        if starts.len() > 1 {
            return Err(hints::ambiguous(view, &old, &starts));
        }
    }
    Ok(starts.into_iter().filter_map(locate).collect())
}

pub(crate) fn diff(before: &View<'_>, after: &View<'_>) -> String {
    let diff = TextDiff::configure().timeout(Duration::from_millis(100)).diff_lines(&before.text, &after.text);
    clip(&diff.unified_diff().context_radius(2).to_string(), MAX_DIFF_BYTES).into_owned()
}
