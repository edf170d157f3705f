//! Merges two commits with no checkout.

use std::{collections::BTreeSet, time::Duration};

use beeuni_api::Problem;
use beeuni_core::{Error, Result};
use gix::objs::{Kind, Write};

use super::{Author, Incoming, Repository, read::object_id};

const TIME_LIMIT: Duration = Duration::from_secs(30);

pub(crate) struct Merge<'a> {
    pub(crate) ours: &'a str,
    pub(crate) theirs: &'a str,
    pub(crate) author: Author<'a>,
    pub(crate) message: &'a str,
}

impl Incoming {
    /// The merge commit, or the paths that conflict. The two must have some history in common.
    pub(crate) async fn merge(&self, merge: Merge<'_>) -> Result<Result<String, Vec<String>>> {
        let Merge { ours, theirs, author, message } = merge;
        // With `--stdin`, conflicts are output and no failure. Loose objects last only until they are packed.
        let merging = self.git(&["merge-tree", "--stdin", "--name-only", "--no-messages"]).config("core.fsync", "none");
        let output =
            tokio::time::timeout(TIME_LIMIT, merging.run(format!("{ours} {theirs}\n"))).await.map_err(|_| {
                Problem::too_large("This merge takes over 30 seconds. Merge it with git in a clone, and push that.")
            })??;
        let output = output.map_err(Error::internal)?;
        let mut fields = output.split_terminator('\0').filter(|field| !field.is_empty());
        let (is_clean, tree) = (fields.next() == Some("1"), fields.next().unwrap_or_default());
        if !is_clean {
            // Where a file meets a folder, git moves the file aside under the name of its side.
            let sides = [ours, theirs].map(|side| format!("~{side}"));
            let paths = fields.map(|path| sides.iter().find_map(|side| path.strip_suffix(side)).unwrap_or(path));
            return Ok(Err(paths.collect::<BTreeSet<_>>().into_iter().map(String::from).collect()));
        }
        let (by, message) = (author.signature(), message.replace('\0', ""));
        let commit = format!("tree {tree}\nparent {ours}\nparent {theirs}\nauthor {by}\ncommitter {by}\n\n{message}");
        let write = move |git: &gix::Repository| {
            git.objects.write_buf(Kind::Commit, commit.as_bytes()).map_err(Error::internal)
        };
        Ok(Ok(self.read(write).await?.to_string()))
    }

    /// Packs what a merge has made, since only packs are admitted.
    pub(crate) async fn pack_merge(&self, commit: &str) -> Result<()> {
        let packing = self.git(&["pack-objects", "--revs", "--local", "--quiet", "objects/pack/pack"]);
        packing.run(format!("{commit}\n^{commit}^1\n^{commit}^2\n")).await?.map(drop).map_err(Error::internal)
    }
}

impl Repository {
    /// The newest commit that both descend from.
    pub(crate) async fn merge_base(&self, one: &str, other: &str) -> Result<Option<String>> {
        let (one, other) = (object_id(one)?, object_id(other)?);
        self.read(move |git| Ok(git.merge_base(one, other).map_err(Error::internal)?.map(|base| base.to_string())))
            .await
    }

    /// The commits that `to` holds and `from` does not.
    pub(crate) async fn gained(&self, from: &str, to: &str) -> Result<BTreeSet<String>> {
        Ok(self.rev_list(&[to, "--not", from]).await?.lines().map(String::from).collect())
    }
}
