//! Commits: the history of a ref or a path, and how far branches are apart. Git walks it, and gix reads each commit.

use std::{collections::HashMap, fs, time::Duration};

use beeuni_api::{Problem, Timestamp, clip, history::Commit};
use beeuni_core::{Error, Result};
use gix::{ObjectId, bstr::ByteSlice};

use super::{Repository, is_index, read::object_id};

const MAX_LINE_CHARS: usize = 200;
const MAX_BODY_BYTES: usize = 50_000;
const WALK_TIME_LIMIT: Duration = Duration::from_secs(30);
/// A pack of some 3,000 objects, which may hold a long history, has an index of this size.
const LARGE_INDEX_BYTES: u64 = 100_000;
const GRAPH: &str = "objects/info/commit-graph";

pub(crate) struct Walk<'a> {
    pub(crate) tip: &'a str,
    pub(crate) not_in: Option<&'a str>,
    /// Empty for every commit.
    pub(crate) path: &'a str,
    pub(crate) skip: u32,
    pub(crate) limit: u32,
}

/// The commits that a tip has and its base lacks, and the other way round.
#[derive(Clone, Copy, Default)]
pub(crate) struct Distance {
    pub(crate) ahead: u64,
    pub(crate) behind: u64,
}

pub(super) fn describe(git: &gix::Repository, id: ObjectId, with_body: bool) -> Result<Commit> {
    let commit = git.find_commit(id).map_err(Error::internal)?;
    let line = |text: &[u8]| text.trim().chars().take(MAX_LINE_CHARS).collect::<String>();
    let message = commit.message_raw_sloppy().trim_start();
    let (subject, rest) = message.split_once_str("\n").unwrap_or((message, b""));
    // A subject that is cut is there in full in the body.
    let body = if subject.chars().count() > MAX_LINE_CHARS { message } else { rest };
    let author = commit.author().ok();
    Ok(Commit {
        commit: id.to_string(),
        parents: commit.parent_ids().map(|parent| parent.to_string()).collect(),
        subject: line(subject),
        body: if with_body { clip(&body.trim().to_str_lossy(), MAX_BODY_BYTES).into() } else { String::new() },
        author_name: author.map(|author| line(author.name)).unwrap_or_default(),
        author_email: author.map(|author| line(author.email)).unwrap_or_default(),
        committed_at: Timestamp::from_seconds(commit.time().map_or(0, |time| time.seconds)),
    })
}

impl Repository {
    pub(crate) async fn describe(&self, commit: &str) -> Result<Commit> {
        let id = object_id(commit)?;
        self.read(move |git| describe(git, id, true)).await
    }

    pub(super) async fn rev_list(&self, arguments: &[&str]) -> Result<String> {
        let walk = self.git(&[&["rev-list"], arguments].concat()).env("GIT_LITERAL_PATHSPECS", "1").run("");
        let walked = tokio::time::timeout(WALK_TIME_LIMIT, walk).await.map_err(|_| {
            Problem::too_large("Going through this history takes over 30 seconds. Use `git log` in a clone.")
        })?;
        walked?.map_err(Error::internal)
    }

    pub(crate) async fn history(&self, Walk { tip, not_in, path, skip, limit }: Walk<'_>) -> Result<Vec<Commit>> {
        let (skip, limit) = (format!("--skip={skip}"), format!("--max-count={limit}"));
        let mut arguments = vec![&*skip, &*limit, tip, "--not"];
        arguments.extend(not_in.into_iter().chain(["--"]).chain(Some(path).filter(|path| !path.is_empty())));
        let ids = self.rev_list(&arguments).await?;
        self.read(move |git| ids.lines().map(|id| describe(git, object_id(id)?, false)).collect()).await
    }

    /// The length of a commit's whole history.
    pub(crate) async fn count(&self, commit: &str) -> Result<u64> {
        self.rev_list(&["--count", commit]).await?.trim().parse().map_err(Error::internal)
    }

    pub(crate) async fn are_related(&self, one: &str, other: &str) -> Result<bool> {
        Ok(self.git(&["merge-base", one, other]).run("").await?.is_ok())
    }

    /// How far each tip is from `base`, in one walk for many.
    pub(crate) async fn distances(&self, base: &str, tips: &[&str]) -> Result<Vec<Distance>> {
        let mut distances = Vec::new();
        for tips in tips.chunks(u128::BITS as usize - 1) {
            let all = [&[base], tips].concat();
            // It fails where some have no history in common.
            let shared = self.git(&[&["merge-base", "--octopus"], &*all].concat()).run("").await?.unwrap_or_default();
            let mut arguments = [&["--topo-order", "--parents"], &*all, &["--not"]].concat();
            arguments.extend(shared.lines());
            distances.extend(count_apart(&all, &self.rev_list(&arguments).await?));
        }
        Ok(distances)
    }

    /// Whether much has come in since the commit graph was written.
    pub(crate) fn needs_graph(&self) -> bool {
        let written = fs::metadata(self.0.join(GRAPH)).and_then(|graph| graph.modified()).ok();
        let mut indexes = self.pack_files().filter(is_index).filter_map(|index| index.metadata().ok());
        indexes.any(|index| index.len() > LARGE_INDEX_BYTES && index.modified().ok() > written)
    }

    /// With it, git walks a long history, and finds a path's commits there, without reading each commit.
    pub(crate) async fn write_graph(&self) -> Result<()> {
        // One job writes at a time, so a lock file is what a crash left.
        let _ = fs::remove_file(self.0.join(GRAPH).with_extension("lock"));
        let write = self.git(&["commit-graph", "write", "--reachable", "--changed-paths", "--no-progress"]);
        write.run("").await?.map(drop).map_err(Error::internal)
    }
}

/// `tips` start with the base. `graph` has a line for each commit, with its parents, and children come first.
fn count_apart(tips: &[&str], graph: &str) -> Vec<Distance> {
    // Bit n says that tip n reaches the commit.
    let (mut reached, mut counts) = (HashMap::<&str, u128>::new(), HashMap::<u128, u64>::new());
    for (number, tip) in tips.iter().enumerate() {
        *reached.entry(tip).or_default() |= 1 << number;
    }
    for mut ids in graph.lines().map(|line| line.split(' ')) {
        let by = ids.next().and_then(|commit| reached.remove(commit)).unwrap_or_default();
        ids.for_each(|parent| *reached.entry(parent).or_default() |= by);
        *counts.entry(by).or_default() += 1;
    }
    let only = |has: usize, lacks: usize| {
        counts.iter().filter(|(by, _)| *by >> has & 1 == 1 && *by >> lacks & 1 == 0).map(|(_, count)| count).sum()
    };
    (1..tips.len()).map(|tip| Distance { ahead: only(tip, 0), behind: only(0, tip) }).collect()
}
