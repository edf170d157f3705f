//! nginx on loopback, in front of a test server.

use std::fs;

use anyhow::Context;
use tokio::{net::TcpStream, process::Child};

use super::programs::{Home, free_port};
use crate::support::{TestResult, TestServer, eventually};

/// Its port is chosen first, since the server behind it has to be told its public URL.
pub struct Nginx {
    pub home: Home,
    pub port: u16,
    process: Option<Child>,
}

impl Nginx {
    pub fn new() -> TestResult<Self> {
        Ok(Self { home: Home::new()?, port: free_port()?, process: None })
    }

    pub fn path(&self, name: &str) -> String {
        self.home.folder.path().join(name).display().to_string()
    }

    /// With the manual's own settings, and a certificate from the new authority in `ca.crt`.
    pub async fn serve_tls(&mut self, server: &TestServer) -> TestResult {
        self.serve_tls_for(&server.url).await
    }

    pub async fn serve_tls_for(&mut self, url: &str) -> TestResult {
        let authority = "-subj /CN=Authority -keyout ca.key -out ca.crt -addext keyUsage=keyCertSign";
        let leaf = "-subj /CN=127.0.0.1 -keyout beeuni.key -out beeuni.crt -CA ca.crt -CAkey ca.key \
                    -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
        for certificate in [authority, leaf] {
            let line = format!("req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc {certificate}");
            self.home.run("openssl", &line.split(' ').collect::<Vec<_>>()).await?;
        }
        let manual = include_str!("../../../../../../docs/running.md").split_once("```nginx");
        let (block, _) =
            manual.and_then(|(_, rest)| rest.split_once("```")).context("the manual has no nginx block")?;
        let block = block.replace("listen 443", &format!("listen 127.0.0.1:{}", self.port));
        self.start(&block.replace("http://127.0.0.1:8787", url).replace("/etc/ssl/", &self.path(""))).await
    }

    /// Writes each request's method and protocol version to `versions`.
    pub async fn serve_plainly(&mut self, server: &TestServer, directives: &str) -> TestResult {
        let (port, url) = (self.port, &server.url);
        self.start(&format!(
            "log_format versions '$request_method $http_mcp_protocol_version';
             server {{
                 listen 127.0.0.1:{port};
                 access_log versions versions;
                 proxy_set_header Host $http_host;
                 {directives}
                 location / {{ proxy_pass {url}; }}
             }}"
        ))
        .await
    }

    async fn start(&mut self, block: &str) -> TestResult {
        let folders =
            ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(|use_| format!("{use_}_temp_path temp;"));
        let folders = folders.concat();
        let settings = format!(
            "daemon off; master_process off; pid pid; events {{}} http {{ access_log off; {folders} {block} }}"
        );
        fs::write(self.path("nginx.conf"), settings)?;
        let mut nginx = self.home.command("/usr/sbin/nginx", &["-p", &self.path(""), "-c", "nginx.conf", "-e", "log"]);
        self.process = Some(nginx.spawn()?);
        eventually("nginx to listen", async || Ok(TcpStream::connect(("127.0.0.1", self.port)).await.is_ok())).await
    }
}
