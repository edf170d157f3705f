//! Editing a sandbox's text files, so that nobody's save undoes what somebody else did meanwhile.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use beeuni_api::{
    Problem, SessionId, excerpt,
    sandbox_files::{
        CombineSandboxText, CombinedText, MAX_TEXT_BYTES, NOT_EDITABLE, OpenSandboxText, OpenedText, SaveSandboxText,
        SavedText,
    },
};
use beeuni_core::{Call, Channel, Result, Routes};
use beeuni_sandbox::{Replaces, Text};
use beeuni_sandboxes::problem;
use similar::{TextDiff, TextMerge};

use super::Sandboxes;

/// Combining cannot be interrupted, so it is tried only on texts that can each be compared in this time.
const COMPARING_TIME: Duration = Duration::from_secs(2);

pub(super) fn mount(routes: &mut Routes, sandboxes: &Arc<Sandboxes>) {
    routes.of(sandboxes).add(open_text).add(save_text).add(combine_text);
}

async fn open_text(sandboxes: Arc<Sandboxes>, call: Call<OpenSandboxText>) -> Result<OpenedText> {
    open(&sandboxes, call.proof.session_id, &call.input.path).await
}

async fn open(sandboxes: &Arc<Sandboxes>, session_id: SessionId, path: &str) -> Result<OpenedText> {
    let refuse = |why: String| {
        let detail = format!("{} cannot be edited: {why}. Change it with a command.", excerpt(path));
        Problem::invalid_input(detail).with_code(NOT_EDITABLE)
    };
    let opened = sandboxes.reach(session_id).await?.guest.open(path.into(), MAX_TEXT_BYTES as u64).await;
    let too_large = || refuse(format!("it is over {} MiB", MAX_TEXT_BYTES >> 20));
    let Text { content, version, is_news } = opened.map_err(problem)?.ok_or_else(too_large)?;
    let text = String::from_utf8(content.into())
        .map_err(|error| refuse(format!("it is not UTF-8, at byte {}", error.utf8_error().valid_up_to())))?;
    Ok(OpenedText { text, version, is_news_to_agent: is_news })
}

fn within_limit(text: &str) -> Result<(), Problem> {
    let detail = || format!("The text is over {} MiB. Shorten it, or upload it as a file.", MAX_TEXT_BYTES >> 20);
    if text.len() > MAX_TEXT_BYTES { Err(Problem::too_large(detail())) } else { Ok(()) }
}

async fn save_text(sandboxes: Arc<Sandboxes>, call: Call<SaveSandboxText>) -> Result<SavedText> {
    let SaveSandboxText { path, text, version, .. } = call.input;
    within_limit(&text)?;
    let max_bytes = MAX_TEXT_BYTES as u64;
    let replaces = version.map_or(Replaces::Nothing, |version| Replaces::Version { version, max_bytes });
    let is_news = Channel::of(&call.request) == Channel::Network;
    let sandbox = sandboxes.reach_to_change(call.proof.session_id, &call.writer).await?;
    Ok(SavedText { version: sandbox.guest.save(path, text.into(), replaces, is_news).await.map_err(problem)? })
}

async fn combine_text(sandboxes: Arc<Sandboxes>, call: Call<CombineSandboxText>) -> Result<CombinedText> {
    let CombineSandboxText { path, base, text, .. } = call.input;
    within_limit(&base).and(within_limit(&text))?;
    let current = open(&sandboxes, call.proof.session_id, &path).await?;
    Ok(tokio::task::spawn_blocking(move || combine(&base, &text, current)).await??)
}

fn combine(base: &str, yours: &str, current: OpenedText) -> Result<CombinedText, Problem> {
    let deadline = Instant::now() + COMPARING_TIME;
    let [theirs, _] =
        [&*current.text, yours].map(|side| TextDiff::configure().deadline(deadline).diff_lines(base, side));
    if Instant::now() > deadline {
        return Err(Problem::too_large("The two versions differ too much to be combined. Save yours as a copy."));
    }
    let changes = theirs.unified_diff().context_radius(2).to_string();
    let mut merge = TextMerge::from_lines(base, yours, &*current.text);
    let (clashes, text) = (merge.conflict_count() as u64, merge.labels("opened", "yours", "sandbox").to_string());
    Ok(CombinedText { current, changes, text, clashes })
}
