//! The server's settings. Each is a flag, and a variable of the same name.

use std::{net::SocketAddr, path::PathBuf, time::Duration};

use beeuni_core::{
    ModelSource,
    sites::{AppsDomain, Sites},
};
use beeuni_identity::OAuthSettings;
use beeuni_net::{Egress, HostRule};
use clap::Args;
use url::Url;

use crate::storage::Storage;

const DEFAULT_EMBEDDING_MODEL: &str = "sentence-transformers/all-MiniLM-L6-v2";

#[derive(Args)]
pub struct Settings {
    #[command(flatten)]
    pub storage: Storage,

    /// The address and port to listen on
    #[arg(long, env = "BEEUNI_LISTEN", default_value = "127.0.0.1:8787", value_name = "ADDRESS")]
    pub listen: SocketAddr,

    /// The address that people and clients use, for links and OAuth [default: from --listen]
    #[arg(long, env = "BEEUNI_PUBLIC_URL", value_name = "URL", value_parser = origin)]
    pub public_url: Option<String>,

    /// The domain under which each port preview gets a host name, with a scheme and a port if they are not the public URL's
    #[arg(long, env = "BEEUNI_APPS_DOMAIN", default_value = "localhost", value_name = "DOMAIN")]
    pub apps_domain: AppsDomain,

    /// The key that encrypts secrets [default: made in the data folder]
    #[arg(long, env = "BEEUNI_KEY_FILE", value_name = "FILE")]
    pub key_file: Option<PathBuf>,

    /// A private host, *.domain or CIDR, with an optional port, that connectors, imports and providers may reach. Repeatable
    #[arg(long, env = "BEEUNI_ALLOW_PRIVATE_HOST", value_name = "HOST", value_delimiter = ',')]
    pub allow_private_host: Vec<HostRule>,

    /// The model that search ranks by meaning with: a Hugging Face id, a folder, or `off`
    #[arg(long, env = "BEEUNI_EMBEDDING_MODEL", default_value = DEFAULT_EMBEDDING_MODEL, value_name = "MODEL")]
    pub embedding_model: ModelSource,

    /// How long an app's replaced refresh token still works. Its use after that revokes the app's tokens
    #[arg(long, env = "BEEUNI_OAUTH_REFRESH_GRACE_SECONDS", default_value_t = 60, value_name = "SECONDS")]
    pub oauth_refresh_grace_seconds: u64,

    /// Accept OAuth clients whose id is the URL of their metadata. The server must then reach their sites
    #[arg(long, env = "BEEUNI_OAUTH_CLIENT_DOCUMENTS", value_parser = clap::builder::BoolishValueParser::new())]
    pub oauth_client_documents: bool,

    /// A private host, *.domain or CIDR, with an optional port, that such metadata may come from. Repeatable
    #[arg(long, env = "BEEUNI_OAUTH_CLIENT_DOCUMENTS_HOST", value_name = "HOST", value_delimiter = ',')]
    pub oauth_client_documents_host: Vec<HostRule>,

    #[command(flatten)]
    pub mail: beeuni_identity::MailSettings,

    #[command(flatten)]
    pub repositories: beeuni_projects::Limits,

    #[command(flatten)]
    pub mcp: crate::mcp::McpSettings,

    #[command(flatten)]
    pub catalogue: beeuni_connectors::CatalogueSettings,

    /// For tests: a file that says how many seconds the clock runs ahead
    #[arg(long, hide = true)]
    pub clock_file: Option<PathBuf>,

    #[command(flatten)]
    pub sandboxes: beeuni_sandboxes::SandboxSettings,

    #[command(flatten)]
    pub sessions: beeuni_sessions::Caps,
}

impl Settings {
    /// `bound` is the address in use, whose port the system chooses where `--listen` gives 0.
    pub fn public_url(&self, bound: SocketAddr) -> String {
        let host = if bound.ip().is_unspecified() { format!("localhost:{}", bound.port()) } else { bound.to_string() };
        self.public_url.clone().unwrap_or_else(|| format!("http://{}", host.trim_end_matches(":80")))
    }

    pub fn oauth(&self) -> OAuthSettings {
        let egress = || Egress::guarded(self.oauth_client_documents_host.clone(), "--oauth-client-documents-host");
        OAuthSettings {
            refresh_grace: Duration::from_secs(self.oauth_refresh_grace_seconds),
            documents: self.oauth_client_documents.then(egress),
        }
    }

    pub fn sites(&self, bound: SocketAddr) -> beeuni_core::Result<Sites> {
        Sites::new(&self.apps_domain, &self.public_url(bound), bound.port())
    }
}

/// Spelled as a browser spells an `Origin`, so that the two compare equal.
pub fn origin(text: &str) -> Result<String, String> {
    let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let origin = url.map(|url| (url.origin().ascii_serialization(), url));
    origin
        .filter(|(origin, url)| url.as_str().strip_suffix('/') == Some(origin))
        .map(|(origin, _)| origin)
        .ok_or_else(|| "give a scheme and a host with no path, such as https://beeuni.example.com".into())
}
