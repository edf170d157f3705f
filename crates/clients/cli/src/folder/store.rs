//! The repository in which `ship` makes its commits, so that the folder's own is left alone. It is only a cache.

use std::{
    fs::{self, File},
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    io,
    path::{Path, PathBuf},
};

use beeuni_manifest::STARTER;

use super::{
    Folder, Remote,
    git::{Git, Paths, failure, join, split, text},
};
use crate::{
    failure::{Failure, Result},
    machine::Machine,
};

pub struct Store {
    /// The folder that it is for.
    pub(super) root: PathBuf,
    pub(super) path: PathBuf,
    pub(super) git: Git,
    /// Makes a second `ship` of the folder wait.
    _lock: File,
}

/// A commit, or the paths that conflict.
type Merged = std::result::Result<String, Vec<String>>;

impl Store {
    pub fn open(folder: &Folder, machine: &Machine, email: &str) -> Result<Self> {
        let root = folder.root.clone();
        let homeless = || Failure::Failed("There is no home folder to prepare this in. Set HOME.".into());
        let cache = machine.cache.as_deref().ok_or_else(homeless)?;
        let own_files = [Some(cache), machine.home.file.as_deref()];
        if own_files
            .iter()
            .flatten()
            .flat_map(|own| own.ancestors())
            .any(|own| own.canonicalize().is_ok_and(|own| own == root))
        {
            let root = root.display();
            return Err(Failure::Usage(format!("{root} holds your own settings. Run this in the project's folder.")));
        }
        let path = cache.join(format!("ship/{:x}", BuildHasherDefault::<DefaultHasher>::new().hash_one(&root)));
        let unusable = |error| Failure::Failed(format!("Cannot write to {} ({error}).", path.display()));
        let lock = lock(&path).map_err(unusable)?;

        let name = email.split('@').next().unwrap_or_default();
        let git =
            Git::within(&root).with("GIT_DIR", &path).set([format!("user.name={name}"), format!("user.email={email}")]);
        let git = git.set(machine.host.is_loopback().then_some("http.proxy="));
        let git = git.set(["http.followRedirects=false", "merge.directoryRenames=false", "gc.autoDetach=false"]);
        git.run(&["init", "--bare", "--template=", "--object-format=sha1"])?;
        Ok(Self { root, path, git, _lock: lock })
    }

    fn reaching(&self, remote: &Remote) -> Git {
        self.git.clone().set(&remote.settings)
    }

    /// Fetches a ref or a commit to `refs/<name>`, and returns the commit.
    fn fetch_with(git: &Git, url: &str, source: &str, name: &str) -> Result<String> {
        git.run(&["fetch", "--quiet", "--no-tags", "--no-recurse-submodules", url, &format!("+{source}:refs/{name}")])?;
        git.run(&["rev-parse", "--verify", &format!("refs/{name}")])
    }

    pub fn fetch(&self, remote: &Remote, source: &str, name: &str) -> Result<String> {
        Self::fetch_with(&self.reaching(remote), &remote.url, source, name)
    }

    /// `None` if the folder's repository lacks a part of its own history.
    pub(super) fn fetch_own_head(&self) -> Result<Option<String>> {
        let head = Git::within(&self.root).run(&["rev-parse", "HEAD"])?;
        // Git reports no failure when it turns down a shallow history.
        Ok(Self::fetch_with(&self.git, ".", "HEAD", "folder").ok().filter(|fetched| *fetched == head))
    }

    /// Whether `ancestor` is in the history of `commit`.
    pub fn holds(&self, commit: &str, ancestor: &str) -> Result<bool> {
        Ok(self.git.ask(&["merge-base", "--is-ancestor", "--end-of-options", ancestor, commit])?.is_some())
    }

    pub(super) fn merge_base(&self, one: &str, other: &str) -> Result<Option<String>> {
        self.git.ask(&["merge-base", one, other])
    }

    /// Every path that a commit of `head` writes, less the commits of `main`.
    pub(super) fn paths_written(&self, head: &str, main: &str) -> Result<Paths> {
        let commits = self.git.feed(&["rev-list", head, "--not", main], &[])?;
        let flags = "diff-tree --stdin -r -c --root --no-commit-id --name-only --diff-filter=d -z";
        Ok(split(&self.git.feed(&flags.split(' ').collect::<Vec<_>>(), &commits)?).collect())
    }

    /// How many files differ.
    pub fn count_changes(&self, from: &str, to: &str) -> Result<usize> {
        Ok(split(&self.git.feed(&["diff-tree", "-r", "--name-only", "-z", from, to], &[])?).count())
    }

    /// A commit of `tree`. That is the newest of the parents itself, if it has the others and this tree.
    pub(super) fn commit_unless_held(&self, tree: &str, parents: &[String], message: &str) -> Result<String> {
        let mut parents: Vec<_> = parents.iter().map(String::as_str).collect();
        if let [first, second] = parents[..] {
            if self.holds(first, second)? {
                parents = vec![first];
            } else if self.holds(second, first)? {
                parents = vec![second];
            }
        }
        match parents[..] {
            [only] if self.count_changes(only, tree)? == 0 => Ok(only.into()),
            _ => self.commit(tree, &parents, message),
        }
    }

    fn commit(&self, tree: &str, parents: &[&str], message: &str) -> Result<String> {
        let parents = parents.iter().flat_map(|parent| ["-p", parent]);
        let arguments: Vec<_> = ["commit-tree", "--no-gpg-sign", tree].into_iter().chain(parents).collect();
        Ok(text(&self.git.feed(&arguments, format!("{}\n", message.trim()).as_bytes())?))
    }

    /// Joins two commits. Where `mine_wins`, the file is taken from `mine`, and so is
    /// one that `theirs` has just as a new project does.
    pub fn merge(&self, theirs: &str, mine: &str, mine_wins: impl Fn(&str) -> bool) -> Result<Merged> {
        for (newer, older) in [(theirs, mine), (mine, theirs)] {
            if self.holds(newer, older)? {
                return Ok(Ok(newer.into()));
            }
        }
        let flags = "merge-tree --write-tree --allow-unrelated-histories --name-only --no-messages -z";
        let merged = self.git.attempt(&flags.split(' ').chain([theirs, mine]).collect::<Vec<_>>(), &[])?;
        let mut records = split(&merged.stdout);
        let Some(mut tree) = records.next().filter(|_| matches!(merged.status.code(), Some(0 | 1))).map(|id| text(&id))
        else {
            let cause = text(&merged.stderr);
            return Err(Failure::Failed(format!("Cannot merge, which takes git 2.38 or later:\n{cause}")));
        };
        let conflicts: Paths = records.collect();
        let is_starter = |path: &str| {
            let theirs = || self.git.feed(&["cat-file", "blob", &format!("{theirs}:{path}")], &[]).ok();
            STARTER.text(path).is_some_and(|starter| theirs() == Some(starter.into()))
        };
        let open: Vec<_> =
            conflicts.iter().map(|path| text(path)).filter(|path| !mine_wins(path) && !is_starter(path)).collect();
        if !open.is_empty() {
            return Ok(Err(open));
        }
        if !conflicts.is_empty() {
            tree = self.replace(&tree, &conflicts, mine)?;
        }
        self.commit(&tree, &[theirs, mine], "Merge the shipped folder").map(Ok)
    }

    /// `tree`, with these paths as they are in `source`.
    fn replace(&self, tree: &str, paths: &Paths, source: &str) -> Result<String> {
        let git = self.git.clone().with("GIT_INDEX_FILE", self.path.join("merging"));
        let is_wanted = |entry: &Vec<u8>| entry.splitn(2, |byte| *byte == b'\t').any(|path| paths.contains(path));
        let entries: Vec<_> = split(&git.feed(&["ls-tree", "-r", "-z", source], &[])?).filter(is_wanted).collect();
        let changes = [join(&format!("0 {}\t", "0".repeat(40)), paths), join("", &entries)].concat();
        git.run(&["read-tree", tree])?;
        git.feed(&["update-index", "-z", "--index-info"], &changes)?;
        git.run(&["write-tree"])
    }

    /// It never forces. Returns the reason, if the push is turned down.
    pub fn push(&self, remote: &Remote, commit: &str, branch: &str) -> Result<Option<String>> {
        let flags = "push --porcelain --no-follow-tags --no-signed --no-recurse-submodules";
        let update = format!("{commit}:refs/heads/{branch}");
        let pushed =
            self.reaching(remote).attempt(&flags.split(' ').chain([&*remote.url, &update]).collect::<Vec<_>>(), &[])?;
        let report = text(&pushed.stdout);
        match report.lines().find_map(|line| line.strip_prefix('!')?.split_once("] (")?.1.strip_suffix(')')) {
            None if !pushed.status.success() => Err(failure("push", &pushed)),
            refusal => Ok(refusal.map(String::from)),
        }
    }
}

/// The store holds the folder's history, so it is for its owner alone.
fn lock(path: &Path) -> io::Result<File> {
    fs::create_dir_all(path)?;
    #[cfg(unix)]
    fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
    let lock = File::create(path.join("in-use"))?;
    lock.lock()?;
    // Only a run that was cut off can have left this.
    let _ = fs::remove_file(path.join("index.lock"));
    Ok(lock)
}
