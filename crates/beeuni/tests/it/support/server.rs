//! A real `beeuni serve`, with a data folder and a database of its own.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Stdio,
    sync::{Arc, LazyLock},
    time::Duration,
};

use anyhow::{Context, bail, ensure};
use beeuni_api::{Client, RequestId};
use beeuni_cli::HttpTransport;
use beeuni_db::Db;
use tempfile::TempDir;
use tokio::{
    io::{AsyncBufReadExt, BufReader},
    process::{Child, Command},
};

use super::{Operator, TestResult};

pub const BINARY: &str = env!("CARGO_BIN_EXE_beeuni");

/// Follows no redirect and keeps no connection, so that any test's runtime can use it.
pub static HTTP: LazyLock<reqwest::Client> = LazyLock::new(|| {
    let builder = reqwest::Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none());
    builder.pool_max_idle_per_host(0).timeout(Duration::from_secs(120)).build().unwrap()
});

type Configure = Box<dyn Fn(&mut Command) + Send + Sync>;

pub struct TestServer {
    /// Where it listens, which is also its public URL unless a test set another.
    pub url: String,
    pub setup_link: Option<String>,
    /// Holds `data`, and whatever else the test needs to put somewhere.
    pub folder: TempDir,
    pub database_url: Option<String>,
    process: Option<Child>,
    wrapper: Vec<&'static str>,
    configure: Configure,
}

impl TestServer {
    pub async fn start() -> TestResult<Self> {
        Self::start_with(|_| {}).await
    }

    /// `configure` adds flags or variables to `beeuni serve`, at each start.
    pub async fn start_with(configure: impl Fn(&mut Command) + Send + Sync + 'static) -> TestResult<Self> {
        Self::start_under(Vec::new(), Box::new(configure)).await
    }

    pub async fn start_as(operator: Operator, configure: fn(&mut Command)) -> TestResult<Self> {
        Self::start_under(operator.wrapper(), Box::new(configure)).await
    }

    /// Stops it, and starts it on the same data with other flags or variables.
    pub async fn restart_with(&mut self, configure: impl Fn(&mut Command) + Send + Sync + 'static) -> TestResult {
        self.stop().await?;
        self.configure = Box::new(configure);
        self.launch().await
    }

    async fn start_under(wrapper: Vec<&'static str>, configure: Configure) -> TestResult<Self> {
        let mut server = Self::unlaunched().await?;
        (server.wrapper, server.configure) = (wrapper, configure);
        server.launch().await?;
        Ok(server)
    }

    /// With nothing stored yet, for a test that puts an older release's data there.
    pub async fn unlaunched() -> TestResult<Self> {
        Ok(Self {
            url: "http://127.0.0.1:0".into(),
            setup_link: None,
            folder: TempDir::with_prefix("beeuni-test-")?,
            database_url: create_database().await?,
            process: None,
            wrapper: Vec::new(),
            configure: Box::new(|_| {}),
        })
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join(name)
    }

    /// The binary, pointed at this server's storage, with nothing else from the test's environment but `PATH`.
    pub fn command(&self) -> Command {
        let words = [&self.wrapper[..], &[BINARY]].concat();
        let mut command = Command::new(words[0]);
        command.args(&words[1..]);
        command.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        command.env("HOME", self.path("home")).env("BEEUNI_DATA_DIR", self.path("data"));
        // The default one would be fetched from the internet.
        command.env("BEEUNI_EMBEDDING_MODEL", "off");
        command.envs(self.database_url.iter().map(|url| ("BEEUNI_DATABASE_URL", url)));
        command.stdin(Stdio::null()).kill_on_drop(true);
        command
    }

    /// Starts it on the same data and port as before.
    pub async fn launch(&mut self) -> TestResult {
        let mut command = self.command();
        command.args(["serve", "--listen", self.url.trim_start_matches("http://"), "--clock-file"]);
        command.arg(self.path("clock")).stdout(Stdio::piped());
        command.stderr(fs::File::options().create(true).append(true).open(self.path("log"))?);
        (self.configure)(&mut command);

        let mut process = command.spawn()?;
        let mut lines = BufReader::new(process.stdout.as_mut().context("no output")?).lines();
        self.setup_link = loop {
            let Some(line) = lines.next_line().await? else { bail!("the server did not start: {}", self.log()) };
            if let Some(address) = line.strip_prefix("Beeuni is listening on ") {
                self.url = format!("http://{address}");
            } else if line.contains("/setup?token=") {
                break Some(line.trim().to_owned());
            } else if line.starts_with("Sign in at") {
                break None;
            }
        };
        self.process = Some(process);
        Ok(())
    }

    pub fn pid(&self) -> u32 {
        self.process.as_ref().and_then(Child::id).expect("the server is not running")
    }

    /// `kill -9`.
    pub async fn kill(&mut self) -> TestResult {
        Ok(self.process.take().context("the server is not running")?.kill().await?)
    }

    /// Moves the server's clock on.
    pub fn advance(&self, by: Duration) -> TestResult {
        let ahead: u64 = fs::read_to_string(self.path("clock")).map_or(Ok(0), |text| text.parse())?;
        fs::write(self.path("clock.next"), (ahead + by.as_secs()).to_string())?;
        Ok(fs::rename(self.path("clock.next"), self.path("clock"))?)
    }

    /// A connection of the test's own.
    pub fn database(&self) -> TestResult<Db> {
        Ok(match &self.database_url {
            Some(url) => Db::open_postgres(url)?,
            None => Db::open_sqlite(&self.path("data/beeuni.sqlite"))?,
        })
    }

    pub fn log(&self) -> String {
        fs::read_to_string(self.path("log")).unwrap_or_default()
    }

    pub fn anonymous(&self) -> Client {
        Client::new(Arc::new(HttpTransport::new(HTTP.clone(), &self.url)))
    }

    pub fn client(&self, token: &str) -> Client {
        self.anonymous().with_token(token).unwrap()
    }

    /// Stops it as an operator would, and fails if it had logged an error.
    pub async fn finish(mut self) -> TestResult {
        self.stop().await
    }

    /// The same, for a test that launches it again.
    pub async fn stop(&mut self) -> TestResult {
        let pid = rustix::process::Pid::from_raw(self.pid().try_into()?).context("no process id")?;
        rustix::process::kill_process(pid, rustix::process::Signal::TERM)?;
        let mut process = self.process.take().context("the server is not running")?;
        let exit = tokio::time::timeout(Duration::from_secs(30), process.wait()).await.context("it did not stop")??;
        let log = self.log();
        ensure!(exit.success() && !log.contains(" ERROR ") && !log.contains("panicked"), "{exit}, after: {log}");
        Ok(())
    }
}

impl Drop for TestServer {
    fn drop(&mut self) {
        // Shown only if the test fails.
        eprint!("{}", self.log());
    }
}

async fn create_database() -> TestResult<Option<String>> {
    let Ok(cluster) = std::env::var("BEEUNI_TEST_POSTGRES") else { return Ok(None) };
    let (client, connection) = tokio_postgres::connect(&format!("{cluster}/postgres"), tokio_postgres::NoTls).await?;
    tokio::spawn(connection);
    let name = RequestId::generate();
    client.batch_execute(&format!("CREATE DATABASE {name}")).await?;
    Ok(Some(format!("{cluster}/{name}")))
}
