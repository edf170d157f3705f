//! Runs the user's git.

use std::{
    collections::BTreeSet,
    ffi::{OsStr, OsString},
    io::Write,
    path::{Path, PathBuf},
    process::{Command, Output, Stdio},
    thread,
};

use beeuni_api::projects::Project;
use url::Url;

use crate::{
    failure::{Failure, Result},
    machine::Machine,
};

/// As git spells them, which need not be UTF-8.
pub(super) type Paths = BTreeSet<Vec<u8>>;

/// How git reaches a project's repository. It holds no token: git asks this binary for one, and only for this server.
pub struct Remote {
    pub url: String,
    /// Each as `key=value`.
    pub settings: [String; 2],
}

impl Remote {
    pub fn of(project: &Project, machine: &Machine) -> Result<Self> {
        let host = machine.host.as_str();
        let broken = |error| Failure::Failed(format!("The project's git URL is broken ({error}). Tell the operator."));
        // The public URL may be another way to this server, and the token is for this one.
        let url = format!("{host}{}", Url::parse(&project.git_url).map_err(broken)?.path());
        // The empty value drops the user's other helpers, which would store the token.
        let none = format!("credential.{host}.helper=");
        let own = format!("{none}!{}", shell_words::join([&machine.own_path()?, "git-credential", "--host", host]));
        Ok(Self { url, settings: [none, own] })
    }
}

#[derive(Clone)]
pub(super) struct Git {
    folder: PathBuf,
    settings: Vec<String>,
    variables: Vec<(&'static str, OsString)>,
}

impl Git {
    pub fn within(folder: &Path) -> Self {
        let git = Self { folder: folder.into(), settings: Vec::new(), variables: Vec::new() };
        git.set(["core.fsmonitor=false", "core.hooksPath=/dev/null"]).with("GIT_TERMINAL_PROMPT", "0")
    }

    pub fn set(mut self, settings: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.settings.extend(settings.into_iter().map(Into::into));
        self
    }

    pub fn with(mut self, variable: &'static str, value: impl AsRef<OsStr>) -> Self {
        self.variables.push((variable, value.as_ref().into()));
        self
    }

    /// Fails only if git cannot be run.
    pub fn attempt(&self, arguments: &[&str], input: &[u8]) -> Result<Output> {
        let mut git = Command::new("git");
        git.args(self.settings.iter().flat_map(|setting| ["-c", setting])).args(arguments).current_dir(&self.folder);
        // A git hook that runs this command has these set.
        for variable in ["GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY"] {
            git.env_remove(variable);
        }
        git.envs(self.variables.iter().cloned()).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let output = git.spawn().and_then(|mut child| {
            let stdin = child.stdin.take();
            thread::scope(|scope| {
                scope.spawn(move || stdin.map(|mut stdin| stdin.write_all(input)));
                child.wait_with_output()
            })
        });
        output.map_err(|error| Failure::Failed(format!("Cannot run git ({error}). Install it and try again.")))
    }

    pub fn feed(&self, arguments: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        let output = self.attempt(arguments, input)?;
        if output.status.success() { Ok(output.stdout) } else { Err(failure(arguments[0], &output)) }
    }

    pub fn run(&self, arguments: &[&str]) -> Result<String> {
        Ok(text(&self.feed(arguments, &[])?))
    }

    /// For a command whose failure is its way of saying no.
    pub fn ask(&self, arguments: &[&str]) -> Result<Option<String>> {
        let output = self.attempt(arguments, &[])?;
        Ok(output.status.success().then(|| text(&output.stdout)))
    }

    /// The paths that `ls-files` lists with these flags.
    pub fn list(&self, flags: &[&str]) -> Result<Paths> {
        Ok(split(&self.feed(&[&["ls-files", "-z"], flags].concat(), &[])?).collect())
    }
}

pub(super) fn failure(command: &str, output: &Output) -> Failure {
    Failure::Failed(format!("`git {command}` failed:\n{}", text(&output.stderr)))
}

pub(super) fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).trim_end_matches('\n').into()
}

/// Reads what `-z` writes.
pub(super) fn split(records: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    records.split(|byte| *byte == 0).filter(|record| !record.is_empty()).map(Vec::from)
}

/// Writes what `-z` reads, with `prefix` before each record.
pub(super) fn join<'a>(prefix: &str, records: impl IntoIterator<Item = &'a Vec<u8>>) -> Vec<u8> {
    records.into_iter().flat_map(|record| [prefix.as_bytes(), record, b"\0"]).flatten().copied().collect()
}
