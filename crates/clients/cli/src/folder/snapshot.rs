//! What of a folder may be sent, and a commit of that. The folder's own repository is only read, but it decides what
//! is ignored and which filters apply, as it would for `git add`.

use beeuni_manifest::is_env_file;

use super::{
    Shipped, Store,
    git::{Git, Paths, join, split, text},
};
use crate::failure::{Failure, Result};

pub struct Contents<'a> {
    store: &'a Store,
    /// Reads the folder's files, and writes to the store's index and objects.
    work: Git,
    /// Where the folder lies in its own repository, if it is in one. The top is the empty path.
    prefix: Option<String>,
    sent: Paths,
    /// Tracked files that git is told not to look at, as in a sparse checkout.
    frozen: Paths,
    /// What someone might expect to be sent, and is not: `.env` files, nested repositories, and tracked files that are
    /// also ignored.
    pub left_out: Vec<String>,
}

pub struct Snapshot {
    pub shipped: Shipped,
    /// Why the commits of the folder's own repository stay behind.
    pub held_back: Option<String>,
}

impl<'a> Contents<'a> {
    pub fn of(store: &'a Store) -> Result<Self> {
        let own = Git::within(&store.root);
        let repository = store.root.ancestors().find(|folder| folder.join(".git").exists());
        let prefix = repository.map(|_| own.run(&["rev-parse", "--show-prefix"])).transpose()?;
        // A repository that ignores the whole folder, such as one of dotfiles, is not the folder's.
        let is_ignored = repository.is_some_and(|top| top != store.root) && own.ask(&["check-ignore", "."])?.is_some();
        let prefix = prefix.filter(|_| !is_ignored);

        let (mut frozen, mut left_out) = (Paths::new(), Paths::new());
        if prefix.is_some() {
            for tagged in own.list(&["-v"])? {
                match tagged[0] {
                    b'H' => {}
                    b'M' => return Err(unmerged(&tagged[2..])),
                    _ => drop(frozen.insert(tagged[2..].into())),
                }
            }
            left_out = own.list(&["--cached", "--ignored", "--exclude-standard"])?;
        }
        let work = match prefix {
            Some(_) => own.with("GIT_OBJECT_DIRECTORY", store.path.join("objects")),
            None => store.git.clone().with("GIT_WORK_TREE", "."),
        };
        let work = work.set(["core.splitIndex=false", "core.sparseCheckout=false", "core.safecrlf=false"]);
        // With an empty index every file is untracked, so no ignored one gets through for being tracked.
        let unignored = work.clone().with("GIT_INDEX_FILE", store.path.join("empty"));
        let unignored = unignored.list(&["--others", "--exclude-standard"])?;
        let is_sent = |path: &Vec<u8>| !path.ends_with(b"/") && !is_env_file(&text(path));
        let (sent, withheld): (Paths, Paths) = unignored.into_iter().partition(is_sent);

        let left_out = left_out.union(&withheld).map(|path| text(path)).collect();
        let work = work.with("GIT_INDEX_FILE", store.path.join("index"));
        Ok(Self { store, work, prefix, sent: &sent - &frozen, frozen, left_out })
    }

    pub fn files(&self) -> impl ExactSizeIterator<Item = String> {
        self.sent.iter().map(|path| text(path))
    }

    /// The URL of the repository that the folder is a clone of.
    pub fn origin(&self) -> Result<Option<String>> {
        if self.is_repository() { self.work.ask(&["config", "remote.origin.url"]) } else { Ok(None) }
    }

    fn is_repository(&self) -> bool {
        self.prefix.as_deref() == Some("")
    }

    /// Commits the folder on top of what it is known to hold: its own history, and the `last` snapshot. A merge with
    /// `main` then changes only what was changed here.
    pub fn commit(&self, main: &str, last: Option<Shipped>, message: &str) -> Result<Snapshot> {
        let (start, held_back) = if self.is_repository() { self.start(main)? } else { (None, None) };
        let branch = Git::within(&self.store.root).ask(&["symbolic-ref", "HEAD"])?.filter(|_| self.is_repository());
        let has = |commit: &Option<String>| match (&start, commit) {
            (Some(start), Some(commit)) => self.store.holds(start, commit),
            _ => Ok(commit.is_none()),
        };
        // Building on the last snapshot undoes what it has and the folder lacks. That is meant after an amend or a
        // reset, but not after a switch of branches, and never for other people's commits.
        let last = match last {
            Some(last) if has(&last.start)? || last.branch == branch && has(&last.pulled)? => Some(last),
            _ => None,
        };
        let shared = start.as_deref().map(|start| self.store.merge_base(start, main)).transpose()?.flatten();
        let pulled = match (&last, shared) {
            (Some(last), Some(shared)) if self.store.holds(&last.snapshot, &shared)? => last.pulled.clone(),
            (_, shared) => shared,
        };
        let parents: Vec<_> = start.iter().cloned().chain(last.map(|last| last.snapshot)).collect();
        let snapshot = self.store.commit_unless_held(&self.tree(start.as_deref())?, &parents, message)?;
        Ok(Snapshot { shipped: Shipped { snapshot, start, branch, pulled, change: None }, held_back })
    }

    /// The folder's `HEAD`. If that may not be sent, its newest ancestor that the project has, and the reason.
    fn start(&self, main: &str) -> Result<(Option<String>, Option<String>)> {
        if Git::within(&self.store.root).ask(&["rev-parse", "--verify", "HEAD"])?.is_none() {
            return Ok((None, None));
        }
        let Some(head) = self.store.fetch_own_head()? else {
            return Ok((None, Some("the repository is shallow, partial or not SHA-1".into())));
        };
        match self.first_withheld(&self.store.paths_written(&head, main)?)? {
            None => Ok((Some(head), None)),
            Some(path) => Ok((self.store.merge_base(&head, main)?, Some(format!("one holds {path}")))),
        }
    }

    fn first_withheld(&self, paths: &Paths) -> Result<Option<String>> {
        if let Some(env_file) = paths.iter().map(|path| text(path)).find(|path| is_env_file(path)) {
            return Ok(Some(env_file));
        }
        let unknown = join("./", paths.difference(&self.sent));
        let ignored = self.work.attempt(&["check-ignore", "--no-index", "-z", "--stdin"], &unknown)?;
        Ok(match (split(&ignored.stdout).next(), ignored.status.code()) {
            (Some(path), _) => Some(format!("{}, which is ignored", text(&path[2..]))),
            (None, Some(1)) => None,
            (None, _) => Some("a path that git cannot check against .gitignore".into()),
        })
    }

    /// A file of `start` that is not sent stays as it is there. The index is kept between runs, so that only changed
    /// files are read.
    fn tree(&self, start: Option<&str>) -> Result<String> {
        start.map(|start| self.work.run(&["read-tree", "--reset", start])).transpose()?;
        let stale = self.work.list(&[if start.is_some() { "--deleted" } else { "--cached" }])?;
        let gone = stale.difference(&self.sent).filter(|path| !self.frozen.contains(*path));
        self.work.feed(&["update-index", "--force-remove", "-z", "--stdin"], &join("", gone))?;
        self.work.feed(&["update-index", "--add", "--remove", "--replace", "-z", "--stdin"], &join("", &self.sent))?;
        self.work.run(&["write-tree", &format!("--prefix={}", self.prefix.as_deref().unwrap_or_default())])
    }
}

fn unmerged(path: &[u8]) -> Failure {
    Failure::Failed(format!(
        "{} has a conflict that is not resolved. Finish the merge or the rebase first.",
        text(path)
    ))
}
