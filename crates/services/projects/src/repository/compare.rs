//! Finds the two commits that a diff lies between.

use beeuni_core::{Error, Result};

use super::{Repository, Revision};
use crate::state::ProjectRow;

/// Git knows the empty tree without storing it.
const EMPTY_TREE: &str = "4b825dc642cb6eb9a060e54bf8d69288fbee4904";

pub(crate) struct Comparison {
    /// A first commit has none, and nor have unrelated histories.
    pub(crate) base: Option<String>,
    pub(crate) head: String,
}

impl Comparison {
    pub(crate) fn base_or_nothing(&self) -> &str {
        self.base.as_deref().unwrap_or(EMPTY_TREE)
    }
}

impl Repository {
    pub(crate) async fn compare(
        &self,
        project: ProjectRow,
        base: Option<String>,
        head: Option<String>,
        is_direct: bool,
    ) -> Result<Comparison> {
        self.read(move |git| {
            let is_base_named = base.is_some();
            let resolve = |name| Revision { project: project.clone(), name }.resolve(git);
            let (base, head) = (resolve(base)?, resolve(head)?);
            let base = match is_direct {
                true => Some(base),
                false => match git.merge_base(base, head).map_err(Error::internal)? {
                    Some(shared) if shared == head && !is_base_named => {
                        git.find_commit(head).map_err(Error::internal)?.parent_ids().next().map(gix::Id::detach)
                    }
                    shared => shared.map(gix::Id::detach),
                },
            };
            Ok(Comparison { base: base.map(|base| base.to_string()), head: head.to_string() })
        })
        .await
    }
}
