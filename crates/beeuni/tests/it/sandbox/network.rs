//! The sandbox's way out, against mirrors on loopback.

use std::{net::TcpListener, process::Stdio};

use anyhow::Context;
use tempfile::TempDir;
use tokio::{
    io::{AsyncBufReadExt, BufReader},
    net::TcpStream,
    process::{Child, Command},
};

use super::*;

struct Mirror {
    url: String,
    address: String,
    folder: TempDir,
    _process: Child,
}

impl Mirror {
    async fn start(scheme: &str) -> TestResult<Self> {
        let folder = TempDir::with_prefix("beeuni-mirror-")?;
        let mut python = Command::new("python3");
        python.args(["-c", include_str!("mirror.py"), scheme]).current_dir(&folder).kill_on_drop(true);
        let mut process = python.stdout(Stdio::piped()).stderr(fs::File::create(folder.path().join("log"))?).spawn()?;
        let url = BufReader::new(process.stdout.as_mut().unwrap()).lines().next_line().await?;
        let url = url.with_context(|| fs::read_to_string(folder.path().join("log")).unwrap_or_default())?;
        Ok(Self { address: url.split_once("://").unwrap().1.into(), url, folder, _process: process })
    }

    /// A server whose sandboxes may reach it.
    async fn bench(&self, variables: Vec<(&'static str, String)>) -> TestResult<Bench> {
        let allow = ["--sandbox-allow-private-host".to_owned(), self.address.clone()];
        Bench::on(TestServer::start_with(move |serve| _ = serve.args(&allow).envs(variables.clone())).await?).await
    }

    async fn installs_last_in(&self, bench: &Bench) -> TestResult {
        let url = &self.url;
        bench.output(&format!("git clone {url}/honey.git ~/honey")).await?;
        bench.output(&format!("pip install --disable-pip-version-check --index-url {url}/simple honey")).await?;
        bench.output(&format!("npm install --global --no-update-notifier --registry {url}/npm honey")).await?;
        bench.stop().await?;
        assert_eq!(bench.output("cat ~/honey/file; python3 -m honey; honey").await?, "from git\nfrom pip\nfrom npm");
        Ok(())
    }
}

#[tokio::test]
async fn git_pip_and_npm_work_and_what_they_install_survives_a_stop() -> TestResult {
    let mirror = Mirror::start("http").await?;
    let bench = mirror.bench(Vec::new()).await?;
    mirror.installs_last_in(&bench).await?;
    bench.server.finish().await
}

#[tokio::test]
async fn they_work_behind_a_proxy_with_a_password_and_an_authority_of_its_own() -> TestResult {
    let mirror = Mirror::start("https").await?;
    let path = |name| mirror.folder.path().join(name).display().to_string();
    let address = TcpListener::bind("127.0.0.1:0")?.local_addr()?;
    fs::write(path("proxy.conf"), format!("Listen 127.0.0.1\nPort {}\nBasicAuth gate opensesame\n", address.port()))?;
    let mut proxy = Command::new("tinyproxy");
    proxy.args(["-d", "-c", &path("proxy.conf")]).stdout(fs::File::create(path("proxy.log"))?).kill_on_drop(true);
    let _proxy = proxy.spawn()?;
    eventually("the proxy", async || Ok(TcpStream::connect(address).await.is_ok())).await?;

    let proxy_url = format!("http://gate:opensesame@{address}");
    let bench = mirror.bench(vec![("HTTPS_PROXY", proxy_url), ("SSL_CERT_FILE", path("ca.pem"))]).await?;
    mirror.installs_last_in(&bench).await?;
    assert_says(&fs::read_to_string(path("proxy.log"))?, &format!("CONNECT {}", mirror.address));
    assert!(!bench.output("env; cat /etc/gitconfig").await?.contains("opensesame"));
    bench.server.finish().await?;

    let untrusting = mirror.bench(Vec::new()).await?;
    assert_says(&untrusting.run(&format!("git clone {}/honey.git", mirror.url)).await?.stderr, "certificate");
    untrusting.server.finish().await
}

#[tokio::test]
async fn the_agents_network_applies_from_the_next_connection() -> TestResult {
    let mirror = Mirror::start("http").await?;
    let bench = mirror.bench(Vec::new()).await?;
    let refusal = "does not include 127.0.0.1";
    for (network, answer) in
        [("none", refusal), (&*format!("[\"{}\"]", mirror.address), "from git"), ("[example.com]", refusal)]
    {
        let manifest = format!("version: 1\nagents:\n  builder:\n    network: {network}\n");
        bench.mira.push_files(&bench.project, &[("beeuni.yaml", &manifest)]).await?;
        assert_says(&bench.output(&format!("beeuni whoami; curl --silent {}/source/file", mirror.url)).await?, answer);
    }
    bench.server.finish().await
}

#[tokio::test]
async fn a_sandboxs_own_servers_answer_on_its_loopback_and_many_callers_get_through() -> TestResult {
    let bench = Bench::start("").await?;
    bench.launch("python3 -u -m http.server --bind 127.0.0.1 8787").await?;
    assert_eq!(
        bench.output("curl -s {localhost,127.0.0.1,0.0.0.0,$HOSTNAME}:8787/beeuni.yaml | grep -c ^version").await?,
        "4"
    );

    let many =
        "curl -sZ --parallel-immediate --parallel-max 300 -H 'Connection: close' $BEEUNI_API_URL/v1/health#[1-600]";
    assert_eq!(bench.output(&format!("{many} | grep -o public_url | wc -l")).await?, "600");
    bench.server.finish().await
}
