//! Ties a comment to a line, and finds that line again once the branch has moved.

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use beeuni_api::{Problem, changes::Anchor, diff::Side, excerpt};
use beeuni_core::Result;
use serde::{Deserialize, Serialize};
use similar::{Algorithm, DiffOp, capture_diff_slices_deadline};

use super::Row;
use crate::{Projects, repository::Tree};

const MAX_LINE_CHARS: usize = 500;
/// For all the comments of a page. After it, lines are matched coarsely, and more of them pass for changed.
const MATCHING_TIME: Duration = Duration::from_millis(500);

/// An [`Anchor`] as it is stored.
#[derive(Serialize, Deserialize)]
pub(super) struct Pin {
    pub(super) path: String,
    pub(super) side: Side,
    pub(super) line: u32,
    pub(super) line_text: String,
    /// The commit whose file has the line.
    commit: String,
}

fn lines(bytes: &[u8]) -> Vec<&[u8]> {
    bytes.split_inclusive(|byte| *byte == b'\n').map(<[u8]>::trim_ascii_end).collect()
}

/// Each run of lines that `after` has kept: where it was, where it is, and its length.
fn kept_runs(before: &[u8], after: &[u8], deadline: Instant) -> Vec<[usize; 3]> {
    let steps = capture_diff_slices_deadline(Algorithm::Myers, &lines(before), &lines(after), Some(deadline));
    let kept = steps.into_iter().filter_map(|step| match step {
        DiffOp::Equal { old_index, new_index, len } => Some([old_index, new_index, len]),
        _ => None,
    });
    kept.collect()
}

fn moved(runs: &[[usize; 3]], line: u32) -> Option<u32> {
    let index = (line as usize).checked_sub(1)?;
    let [was, is, _] = runs.iter().find(|[was, _, length]| (*was..was + length).contains(&index))?;
    u32::try_from(index - was + is + 1).ok()
}

impl Projects {
    /// `head` is the change request's commit in whose diff the line was seen.
    pub(super) async fn pin(&self, row: &Row, head: &str, path: &str, side: Side, line: u32) -> Result<Pin> {
        let commit = match side {
            Side::New => head.to_owned(),
            Side::Old => self.base_of(row, head).await?,
        };
        let path = path.trim_start_matches("./").trim_start_matches('/').to_owned();
        let bytes = self.text_at(row, &commit, &path).await?;
        let found = bytes.as_deref().and_then(|bytes| lines(bytes).get((line as usize).checked_sub(1)?).copied());
        let text = found.ok_or_else(|| {
            Problem::invalid_input(format!(
                "The {side} side of #{0} has no line {line} in {1}. `beeuni cr diff {0}` shows its files and lines.",
                row.number,
                excerpt(&path)
            ))
        })?;
        let line_text = String::from_utf8_lossy(text).chars().filter(|c| *c != '\0').take(MAX_LINE_CHARS).collect();
        Ok(Pin { path, side, line, line_text, commit })
    }

    async fn text_at(&self, row: &Row, commit: &str, path: &str) -> Result<Option<Vec<u8>>> {
        let path = path.to_owned();
        self.repositories.of(row.project_id).at_commit(commit, move |tree: &Tree<'_>| tree.small_blob(&path)).await
    }

    pub(super) async fn anchors(&self, row: &Row, pins: Vec<Option<Pin>>) -> Result<Vec<Option<Anchor>>> {
        let has_old_side = pins.iter().flatten().any(|pin| pin.side == Side::Old);
        let base = if has_old_side { self.base_of(row, &row.head_commit).await? } else { String::new() };
        let (mut runs, deadline) = (HashMap::new(), Instant::now() + MATCHING_TIME);
        let mut anchors = Vec::new();
        for pin in pins {
            let Some(Pin { path, side, line, line_text, commit }) = pin else {
                anchors.push(None);
                continue;
            };
            let now = if side == Side::New { &row.head_commit } else { &base };
            let key = (commit.clone(), now, path.clone());
            if commit != *now && !runs.contains_key(&key) {
                let texts = self.text_at(row, &commit, &path).await?.zip(self.text_at(row, now, &path).await?);
                let matching = move || texts.map(|(before, after)| kept_runs(&before, &after, deadline));
                runs.insert(key.clone(), tokio::task::spawn_blocking(matching).await?.unwrap_or_default());
            }
            let current_line = runs.get(&key).map_or(Some(line), |runs| moved(runs, line));
            anchors.push(Some(Anchor { path, side, line, line_text, current_line }));
        }
        Ok(anchors)
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_comment_moves_only_to_a_line_that_says_the_same(before in "([abc]\r?\n){0,12}", after in "([abc]\n){0,12}") {
            let runs = kept_runs(before.as_bytes(), after.as_bytes(), Instant::now() + Duration::from_secs(60));
            for (line, text) in (1..).zip(before.lines()) {
                let found = moved(&runs, line).map(|line| after.lines().nth(line as usize - 1));
                prop_assert!(found.is_none_or(|found| found == Some(text)));
            }
            let longer = format!("new\n{before}");
            let runs = kept_runs(before.as_bytes(), longer.as_bytes(), Instant::now() + Duration::from_secs(60));
            prop_assert!((1..).zip(before.lines()).all(|(line, _)| moved(&runs, line) == Some(line + 1)));
        }
    }
}
