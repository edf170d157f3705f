//! Apps from an MCP registry. Anyone can publish to one, so only servers at a URL are offered, and never a package
//! to run.

use beeuni_api::catalogue::AppSource;
use beeuni_manifest::{Auth, AuthType, Connector, Declaration, FilesInMemory, Provider, Transport};
use bytes::Bytes;
use http::{Request, Response, StatusCode};
use serde::Deserialize;
use serde_json::Value;
use url::Url;

use super::{App, MAX_FROM_SOURCE, ranking::Ranking};
use crate::{
    Connectors,
    exchange::{Failure, MAX_REPLY_BYTES, below, json_of, unsendable},
};

pub(super) const PREFIX: &str = "registry";
const MAX_ID_BYTES: usize = 200;
const MAX_URL_BYTES: usize = 300;
/// Many servers are named `com.example/mcp`.
const GENERIC_WORDS: [&str; 3] = ["mcp", "server", "remote"];

#[derive(Deserialize)]
struct Listing {
    /// Each is read by itself, so that one odd entry hides no other.
    servers: Option<Vec<Value>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Server {
    name: String,
    title: Option<String>,
    description: String,
    website_url: Option<String>,
    remotes: Vec<Remote>,
}

#[derive(Deserialize)]
struct Remote {
    #[serde(rename = "type")]
    kind: String,
    url: String,
    headers: Option<Vec<Header>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Header {
    name: String,
    /// May hold a `{variable}`.
    value: Option<String>,
    is_required: bool,
}

impl Connectors {
    pub(super) async fn search_registry(&self, query: &str) -> Result<Vec<App>, Failure> {
        // A registry only matches a part of a server's name, and names have no spaces.
        let longest_word = query.split_whitespace().max_by_key(|word| word.len()).unwrap_or_default();
        let Some(registry) = &self.catalogue.mcp_registry else { return Ok(Vec::new()) };
        let mut url = below(registry, &["v0.1", "servers"]);
        let limit = MAX_FROM_SOURCE.to_string();
        url.query_pairs_mut().extend_pairs([("search", longest_word), ("version", "latest"), ("limit", &limit)]);

        let listing: Listing = json_of(&url, &self.ask_registry(&url).await?)?;
        let apps: Vec<_> = listing.servers.iter().flatten().take(MAX_FROM_SOURCE).filter_map(app).collect();
        let found_by = apps.iter().map(|app| {
            (vec![app.slug.clone(), app.name.clone(), app.id[PREFIX.len()..].into()], app.description.clone())
        });
        Ok(Ranking::new(found_by).search(query).into_iter().map(|position| apps[position].clone()).collect())
    }

    pub(super) async fn find_server(&self, name: &str) -> Result<Option<App>, Failure> {
        let off = "This server searches no MCP registry. Its operator can turn one on with `--mcp-registry`.";
        let registry = self.catalogue.mcp_registry.as_ref().ok_or_else(|| Failure::Refused(off.into()))?;
        let url = below(registry, &["v0.1", "servers", name, "versions", "latest"]);
        match self.ask_registry(&url).await? {
            missing if missing.status() == StatusCode::NOT_FOUND => Ok(None),
            response => Ok(app(&json_of(&url, &response)?)),
        }
    }

    async fn ask_registry(&self, url: &Url) -> Result<Response<Bytes>, Failure> {
        self.fetch(Request::get(url.as_str()).body(Bytes::new()).map_err(unsendable)?, None, MAX_REPLY_BYTES).await
    }
}

/// `None` for a server that is withdrawn, or that no connector can reach as it is listed.
fn app(entry: &Value) -> Option<App> {
    let status = entry["_meta"]["io.modelcontextprotocol.registry/official"]["status"].as_str();
    let server = Server::deserialize(&entry["server"]).ok().filter(|_| status.is_none_or(|it| it == "active"))?;
    let is_plain = server.name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"./_-".contains(&byte));
    let slug = slug(&server.name).filter(|_| is_plain && server.name.len() <= MAX_ID_BYTES)?;
    let usable = server.remotes.iter().filter_map(declaration);
    let usable = usable.filter(|it| Connector::new(&slug, it.clone(), &FilesInMemory(&[])).is_ok());
    let declaration = usable.min_by_key(|it| it.transport.is_some())?;

    let (id, name) = (format!("{PREFIX}:{}", server.name), server.title.as_deref().unwrap_or(&slug));
    let page = server.website_url.and_then(|url| Url::parse(&url).ok());
    let docs_url = page.filter(|url| url.scheme() == "https" && url.as_str().len() <= MAX_URL_BYTES).map(Into::into);
    Some(App { docs_url, ..App::new(AppSource::McpRegistry, id, &slug, name, &server.description, declaration) })
}

/// The telling words of `com.example/weather-mcp`, or else its publisher's name.
fn slug(name: &str) -> Option<String> {
    let name = name.to_ascii_lowercase();
    let (publisher, own) = name.split_once('/')?;
    let words = own.split(['.', '_', '-']).filter(|word| !word.is_empty() && !GENERIC_WORDS.contains(word));
    let telling = Some(words.collect::<Vec<_>>().join("-")).filter(|slug| !slug.is_empty());
    telling.or_else(|| publisher.rsplit('.').next().map(Into::into))
}

/// `None` where a person would have to fill in more than one credential.
fn declaration(Remote { kind, url, headers }: &Remote) -> Option<Declaration> {
    let transport = match kind.as_str() {
        "streamable-http" => None,
        "sse" => Some(Transport::Sse),
        _ => return None,
    };
    let url = Some(url.clone()).filter(|url| !url.contains('{') && url.len() <= MAX_URL_BYTES)?;
    let mut declaration = Declaration { url: Some(url), transport, ..Declaration::new(Provider::Mcp) };
    for Header { name, value, is_required } in headers.iter().flatten() {
        match value.as_deref().unwrap_or("{key}").split_once('{') {
            None => drop(declaration.headers.insert(name.clone(), value.clone()?)),
            Some(_) if !is_required => {}
            Some(_) if declaration.auth.is_some() => return None,
            Some((prefix, _)) => declaration.auth = Some(key_in(name, prefix)),
        }
    }
    Some(declaration)
}

fn key_in(header: &str, prefix: &str) -> Auth {
    if header.eq_ignore_ascii_case("authorization") && matches!(prefix, "" | "Bearer ") {
        return Auth { kind: AuthType::Bearer, ..Auth::default() };
    }
    let prefix = Some(prefix.to_owned()).filter(|prefix| !prefix.is_empty());
    Auth { kind: AuthType::ApiKey, name: Some(header.into()), prefix, ..Auth::default() }
}
