//! A shell with `beeuni` on its path and a home of its own, with or without a terminal.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    process::Stdio,
    time::Duration,
};

use anyhow::{Context, ensure};
use tempfile::TempDir;
use tokio::process::Command;

use crate::support::*;

pub const PATIENCE: Duration = Duration::from_secs(120);

/// What differs from run to run, and what stands for it in snapshots.
pub const VOLATILE: &[(&str, &str)] = &[
    (r"beeuni_(pat|oat|ses|sa)_[\w-]{20,}", "[TOKEN]"),
    (r"\b([a-z]{3})_[0-9a-z]{26}\b", "[$1]"),
    (r"\d{4}-\d\d-\d\dT[\d:.]+Z", "[TIME]"),
    (r"127\.0\.0\.1:\d{5}", "[ADDRESS]"),
    (r"\b([0-9a-f]{40}|[0-9a-f]{12})\b", "[COMMIT]"),
    (r"(at |in |pushed |merged: |\| )[0-9a-f]{7}\b", "$1[COMMIT]"),
    (r"/\S*beeuni-home-\w+", "~"),
    (r"\d+ ms\b", "[N] ms"),
    (r"--cursor \d+", "--cursor [N]"),
];

pub struct Shell {
    home: TempDir,
    variables: BTreeMap<&'static str, String>,
}

impl Shell {
    /// With nothing saved and no variable set.
    pub fn new() -> TestResult<Self> {
        let home = TempDir::with_prefix("beeuni-home-")?;
        let binary_folder = Path::new(BINARY).parent().context("no folder")?;
        let path = format!("{}:{}", binary_folder.display(), std::env::var("PATH")?);
        let variables = [("HOME", home.path().display().to_string()), ("PATH", path), ("LANG", "C.UTF-8".into())];
        Ok(Self { variables: variables.into(), home })
    }

    pub fn of(server: &TestServer, person: &Person) -> TestResult<Self> {
        Ok(Self::new()?.with("BEEUNI_API_URL", &server.url).with("BEEUNI_TOKEN", &person.token))
    }

    pub fn with(mut self, name: &'static str, value: impl ToString) -> Self {
        self.variables.insert(name, value.to_string());
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.home.path().join(name)
    }

    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(&self.variables).current_dir(self.home.path());
        command.stdin(Stdio::null()).kill_on_drop(true);
        command
    }

    pub fn line(&self, line: &str) -> Command {
        let mut command = self.command("bash");
        command.args(["-o", "pipefail", "-c", line]);
        command
    }

    /// The standard output of a line that must succeed.
    pub async fn output(&self, line: &str) -> TestResult<String> {
        let output = tokio::time::timeout(PATIENCE, self.line(line).output()).await??;
        ensure!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
        Ok(String::from_utf8(output.stdout)?.trim_end().to_owned())
    }

    /// Each line, then its standard output, its standard error after `!`, and its exit code unless that is 0.
    pub async fn transcript(&self, lines: &str) -> TestResult<String> {
        let mut transcript = String::new();
        for line in lines.lines().map(str::trim).filter(|line| !line.is_empty()) {
            let output = tokio::time::timeout(PATIENCE, self.line(line).output()).await.context(line.to_owned())??;
            transcript += &format!("$ {line}\n{}", String::from_utf8(output.stdout)?);
            transcript.extend(String::from_utf8(output.stderr)?.lines().map(|line| format!("! {line}\n")));
            transcript.extend((!output.status.success()).then(|| format!("[{}]\n", output.status)));
            transcript.push('\n');
        }
        Ok(transcript)
    }

    /// An interactive bash in a tmux of its own.
    pub async fn terminal(&self) -> TestResult<Terminal<'_>> {
        fs::write(self.path("rc"), "PS1='$ '")?;
        let terminal = Terminal { shell: self };
        terminal.tmux(&["new-session", "-d", "-x", "200", "-y", "100", "bash --noprofile --rcfile rc"]).await?;
        terminal.shows("$").await?;
        Ok(terminal)
    }
}

pub struct Terminal<'a> {
    shell: &'a Shell,
}

impl Terminal<'_> {
    fn tmux_command(&self, arguments: &[&str]) -> Command {
        let mut command = self.shell.command("tmux");
        command.args(["-u", "-f", "/dev/null", "-S"]).arg(self.shell.path("tmux")).args(arguments);
        command
    }

    pub async fn tmux(&self, arguments: &[&str]) -> TestResult<String> {
        let output = self.tmux_command(arguments).output().await.context("tmux must be installed")?;
        ensure!(output.status.success(), "tmux: {}", String::from_utf8_lossy(&output.stderr));
        Ok(String::from_utf8(output.stdout)?)
    }

    /// Types a line, and returns the screen once it holds `expected`.
    pub async fn enter(&self, line: &str, expected: &str) -> TestResult<String> {
        self.tmux(&["send-keys", "-l", &format!("{line}\r")]).await?;
        self.shows(expected).await
    }

    /// The screen, with its colours as escape codes, once it holds `expected`.
    pub async fn shows(&self, expected: &str) -> TestResult<String> {
        let deadline = tokio::time::Instant::now() + PATIENCE;
        loop {
            let screen = self.tmux(&["capture-pane", "-p", "-e"]).await?;
            if screen.contains(expected) {
                return Ok(screen);
            }
            ensure!(tokio::time::Instant::now() < deadline, "{expected:?} never showed in:\n{}", screen.trim_end());
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    }

    /// Waits until the program has turned off the echo of what is typed.
    pub async fn hides_typing(&self) -> TestResult {
        let device = self.tmux(&["display-message", "-p", "#{pane_tty}"]).await?;
        let hidden = format!("until stty -F {} -a | grep -c ' -echo '; do sleep 0.02; done", device.trim());
        self.shell.output(&hidden).await.map(drop)
    }
}

impl Drop for Terminal<'_> {
    fn drop(&mut self) {
        let _ = self.tmux_command(&["kill-server"]).as_std_mut().output();
    }
}
