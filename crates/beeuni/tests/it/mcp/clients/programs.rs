//! Runs a client's programs in an empty home, with no account, no model and no telemetry.

use std::{
    ffi::OsStr,
    iter::repeat_with,
    net::TcpListener,
    process::Stdio,
    sync::atomic::{AtomicU32, Ordering},
    time::Duration,
};

use anyhow::{Context, bail, ensure};
use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::Value;
use tempfile::{NamedTempFile, TempDir};
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines},
    net::TcpSocket,
    process::{Child, ChildStdin, ChildStdout, Command},
    time::timeout,
};

use crate::support::{TestResult, test_tool};

const PATIENCE: Duration = Duration::from_secs(180);
const SWITCHES: [(&str, &str); 9] = [
    ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
    ("DISABLE_AUTOUPDATER", "1"),
    ("DISABLE_ERROR_REPORTING", "1"),
    ("DISABLE_TELEMETRY", "1"),
    ("ENABLE_CLAUDEAI_MCP_SERVERS", "false"),
    ("MCP_AUTO_OPEN_ENABLED", "false"),
    ("MCP_INSPECTOR_SECRET_STORE", "memory"),
    ("MCP_TIMEOUT", "120000"),
    ("OTEL_SDK_DISABLED", "true"),
];

/// For a program that must be told its port. It is below those that the system hands out, so nothing takes it meanwhile.
pub fn free_port() -> TestResult<u16> {
    static TAKEN: AtomicU32 = AtomicU32::new(0);
    let next = || 20_000 + ((std::process::id() % 400) * 30 + TAKEN.fetch_add(1, Ordering::Relaxed)) as u16;
    repeat_with(next).take(100).find(|port| TcpListener::bind(("127.0.0.1", *port)).is_ok()).context("no free port")
}

pub struct Home {
    pub folder: TempDir,
    pub variables: Vec<(&'static str, String)>,
    /// A port that is held and never listened on, as the address of a model.
    no_model: TcpSocket,
}

impl Home {
    pub fn new() -> TestResult<Self> {
        let no_model = TcpSocket::new_v4()?;
        no_model.bind("127.0.0.1:0".parse()?)?;
        Ok(Self { folder: TempDir::with_prefix("beeuni-client-")?, variables: Vec::new(), no_model })
    }

    pub fn model_url(&self) -> String {
        format!("http://{}", self.no_model.local_addr().unwrap())
    }

    pub fn command(&self, program: &str, arguments: &[impl AsRef<OsStr>]) -> Command {
        let installed = ["bin", "node_modules/.bin", "venv/bin"].map(|folder| test_tool("clients").join(folder));
        let path = std::env::join_paths(installed.into_iter().chain(["/usr/bin".into(), "/bin".into()])).unwrap();
        let mut command = Command::new(program);
        command.args(arguments).current_dir(&self.folder).env_clear().env("PATH", path).envs(SWITCHES);
        command.envs(["HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME"].map(|name| (name, self.folder.path())));
        command.env("ANTHROPIC_BASE_URL", self.model_url()).envs(self.variables.clone());
        command.stdin(Stdio::null()).kill_on_drop(true);
        command
    }

    /// What a program prints, as it succeeds.
    pub async fn run(&self, program: &str, arguments: &[&str]) -> TestResult<String> {
        let output = timeout(PATIENCE, self.command(program, arguments).output()).await??;
        let (stdout, stderr) = (String::from_utf8(output.stdout)?, String::from_utf8(output.stderr)?);
        ensure!(output.status.success(), "{program} {arguments:?}: {stdout}{stderr}");
        Ok(stdout)
    }
}

/// A program that is talked to line by line.
pub struct Dialogue {
    process: Child,
    input: ChildStdin,
    lines: Lines<BufReader<ChildStdout>>,
    pub heard: String,
    errors: NamedTempFile,
}

impl Dialogue {
    pub fn start(mut command: Command) -> TestResult<Self> {
        let errors = NamedTempFile::new()?;
        let mut process =
            command.stderr(errors.reopen()?).stdin(Stdio::piped()).stdout(Stdio::piped()).process_group(0).spawn()?;
        let lines = BufReader::new(process.stdout.take().context("no output")?).lines();
        Ok(Self { input: process.stdin.take().context("no input")?, process, lines, heard: String::new(), errors })
    }

    pub async fn say(&mut self, line: impl std::fmt::Display) -> TestResult {
        Ok(self.input.write_all(format!("{line}\n").as_bytes()).await?)
    }

    /// Reads until `find` makes something of a line.
    pub async fn hear<T>(&mut self, find: impl Fn(&str) -> Option<T>) -> TestResult<T> {
        while let Ok(Ok(Some(line))) = timeout(PATIENCE, self.lines.next_line()).await {
            self.heard += &format!("{line}\n");
            if let Some(found) = find(&line) {
                return Ok(found);
            }
        }
        bail!("it said only: {}", self.heard)
    }

    pub async fn ask(&mut self, question: Value, is_answer: impl Fn(&Value) -> bool) -> TestResult<Value> {
        self.say(question).await?;
        self.hear(|line| serde_json::from_str(line).ok().filter(&is_answer)).await
    }

    /// All that it printed, once it has succeeded.
    pub async fn finish(mut self) -> TestResult<String> {
        let _at_the_end = self.hear(|_| None::<()>).await;
        ensure!(timeout(PATIENCE, self.process.wait()).await??.success(), "{}", self.heard);
        Ok(self.heard.clone())
    }
}

impl Drop for Dialogue {
    fn drop(&mut self) {
        // Shown only if the test fails.
        eprint!("{}", std::fs::read_to_string(&self.errors).unwrap_or_default());
        // Some are wrappers, whose child would outlive them.
        if let Some(group) = self.process.id().and_then(|id| Pid::from_raw(id.cast_signed())) {
            let _ = kill_process_group(group, Signal::KILL);
        }
    }
}
