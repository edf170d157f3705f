//! Checks a connector as it is written.

use std::collections::BTreeMap;

use http::{HeaderName, HeaderValue};
use url::Url;

use crate::{
    Auth, AuthType, Connector, Declaration, Files, KeyPlace, Provider, Source, Spec, fault::quoted, files::spelling,
};

pub const MAX_SPEC_BYTES: u64 = 64 << 20;
pub const COMPOSIO_URL: &str = "https://backend.composio.dev";
const CREDENTIAL_ADVICE: &str =
    "Everyone who reads the repository would see it. Declare its kind under `auth`, and connect an account.";

/// A connector's slug, in lower case.
pub fn check_slug(typed: &str) -> Result<String, String> {
    let slug = typed.trim().to_ascii_lowercase();
    if is_plain(&slug) && slug.starts_with(|first: char| first.is_ascii_alphanumeric()) {
        return Ok(slug);
    }
    Err(format!("{} cannot be a connector's slug. Use 1 to 64 letters, digits, - or _, such as `crm`.", quoted(typed)))
}

fn is_plain(word: &str) -> bool {
    word.len() <= 64 && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
}

impl Connector {
    /// `files` is where a `spec` that is a path is looked for.
    pub fn new(slug: &str, declaration: Declaration, files: &dyn Files) -> Result<Self, String> {
        let slug = check_slug(slug)?;
        declaration.check_keys()?;
        let source = declaration.source(files)?;
        check_headers(&declaration.headers)?;
        declaration.auth.iter().try_for_each(|auth| check_auth(auth, &source))?;
        if declaration.name.as_ref().is_some_and(|name| name.len() > 200 || name.contains(char::is_control)) {
            return Err("`name` is not one short line. Shorten it.".into());
        }
        Ok(Self { slug, declaration, source })
    }
}

impl Declaration {
    pub fn new(provider: Provider) -> Self {
        Self {
            provider,
            name: None,
            spec: None,
            base_url: None,
            variables: BTreeMap::new(),
            url: None,
            transport: None,
            command: None,
            endpoint: None,
            app: None,
            headers: BTreeMap::new(),
            auth: None,
        }
    }

    fn check_keys(&self) -> Result<(), String> {
        let (kind, own): (_, &[&str]) = match self.provider {
            Provider::Openapi => ("The provider `openapi`", &["spec", "base_url", "variables", "headers"]),
            Provider::Mcp if self.command.is_some() => ("An MCP server with a `command`", &["command"]),
            Provider::Mcp => ("The provider `mcp`", &["url", "transport", "command", "headers"]),
            Provider::Graphql => ("The provider `graphql`", &["endpoint", "headers"]),
            Provider::Http => ("The provider `http`", &["base_url", "headers"]),
            Provider::Composio => ("The provider `composio`", &["app", "base_url"]),
        };
        let given = [
            ("spec", self.spec.is_some()),
            ("base_url", self.base_url.is_some()),
            ("variables", !self.variables.is_empty()),
            ("url", self.url.is_some()),
            ("transport", self.transport.is_some()),
            ("command", self.command.is_some()),
            ("endpoint", self.endpoint.is_some()),
            ("app", self.app.is_some()),
            ("headers", !self.headers.is_empty()),
        ];
        match given.iter().find(|(key, is_given)| *is_given && !own.contains(key)) {
            Some((key, _)) => Err(format!("{kind} takes no `{key}`. It takes: {}, name, auth.", own.join(", "))),
            None => Ok(()),
        }
    }

    fn source(&self, files: &dyn Files) -> Result<Source, String> {
        let needed = |value: &Option<String>, what: &str| {
            let value = value.as_deref().map(str::trim).filter(|value| !value.is_empty()).map(String::from);
            value.ok_or_else(|| format!("The provider `{}` needs {what}. Add it.", self.provider))
        };
        let base_url = self.base_url.as_deref().map(|url| web_url("base_url", url)).transpose()?;
        Ok(match self.provider {
            Provider::Openapi => {
                let spec = needed(&self.spec, "`spec`: the URL of its description, or a path in the repository")?;
                Source::Openapi { spec: find_spec(&spec, files)?, base_url }
            }
            Provider::Mcp if self.command.is_some() => Source::Command { command: needed(&self.command, "`command`")? },
            Provider::Mcp => {
                let url = web_url("url", &needed(&self.url, "`url`, or a `command` that starts the server")?)?;
                Source::Mcp { url, transport: self.transport.unwrap_or_default() }
            }
            Provider::Graphql => {
                Source::Graphql { endpoint: web_url("endpoint", &needed(&self.endpoint, "`endpoint`")?)? }
            }
            Provider::Http => Source::Http { base_url: web_url("base_url", &needed(&self.base_url, "`base_url`")?)? },
            Provider::Composio => {
                let app = needed(&self.app, "`app`: a toolkit, such as `gmail`")?.to_lowercase();
                if !is_plain(&app) {
                    return Err("`app` is not a toolkit's slug. Write one such as `gmail`.".into());
                }
                Source::Composio { app, base_url: base_url.map_or_else(|| web_url("base_url", COMPOSIO_URL), Ok)? }
            }
        })
    }
}

/// Errors never quote the URL, which may hold a credential.
fn web_url(key: &str, typed: &str) -> Result<Url, String> {
    let url = Url::parse(typed).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let mut url = url.ok_or_else(|| format!("`{key}` is not a web address. Start it with https:// or http://."))?;
    if !url.username().is_empty() || url.password().is_some() {
        return Err(format!("`{key}` holds a user or a password. {CREDENTIAL_ADVICE}"));
    }
    url.set_fragment(None);
    Ok(url)
}

fn find_spec(spec: &str, files: &dyn Files) -> Result<Spec, String> {
    if spec.contains("://") {
        return web_url("spec", spec).map(Spec::Url);
    }
    let steps: Vec<_> = spec.split(['/', '\\']).filter(|step| !matches!(*step, "" | ".")).collect();
    let found = spelling(files, "", &steps.join("/")).and_then(|path| Some((files.version(&path)?, path)));
    let Some((version, path)) = found else {
        let spec = quoted(spec);
        return Err(format!("There is no file {spec} in the repository. Commit it, or give a URL with https://."));
    };
    if files.size(&path) > Some(MAX_SPEC_BYTES) {
        return Err(format!("{} is over the limit of {} MiB. Shorten it.", quoted(&path), MAX_SPEC_BYTES >> 20));
    }
    Ok(Spec::File { path, version })
}

/// Policy judges a request by its method and its address, so no header may stand in for either.
fn check_header_name(name: &str) -> Result<(), String> {
    let header =
        HeaderName::try_from(name).map_err(|_| format!("{} cannot name a header. Correct it.", quoted(name)))?;
    let is_ours = matches!(header.as_str(), "host" | "content-length" | "transfer-encoding" | "connection" | "upgrade");
    let overrides = ["x-http-method", "x-method-override", "x-original-url", "x-rewrite-url"];
    if is_ours || overrides.iter().any(|start| header.as_str().replace('_', "-").starts_with(start)) {
        return Err(format!("The header `{name}` would change what a request does, or where it goes. Remove it."));
    }
    Ok(())
}

fn check_headers(headers: &BTreeMap<String, String>) -> Result<(), String> {
    headers.iter().try_for_each(|(name, value)| {
        check_header_name(name)?;
        let credentials = ["authorization", "proxy-authorization", "cookie", "x-api-key", "api-key", "private-token"];
        if credentials.contains(&&*name.to_lowercase()) {
            return Err(format!("The header `{name}` holds a credential. {CREDENTIAL_ADVICE}"));
        }
        HeaderValue::try_from(value).map(drop).map_err(|_| format!("The header `{name}` is not one line. Correct it."))
    })
}

fn check_auth(auth: &Auth, source: &Source) -> Result<(), String> {
    let Auth { kind, place, name, prefix, authorization_url, token_url, scopes, params } = auth;
    if *kind != AuthType::ApiKey && (place.is_some() || name.is_some() || prefix.is_some()) {
        return Err("`in`, `name` and `prefix` are for `type: api_key`. Change the type, or remove them.".into());
    }
    let urls = [("authorization_url", authorization_url), ("token_url", token_url)];
    let url_count = urls.iter().filter(|(_, url)| url.is_some()).count();
    if *kind != AuthType::Oauth && (url_count > 0 || !scopes.is_empty() || !params.is_empty()) {
        return Err("URLs, `scopes` and `params` are for `type: oauth`. Change the type, or remove them.".into());
    }
    urls.iter().try_for_each(|(key, url)| url.iter().try_for_each(|url| web_url(key, url).map(drop)))?;

    let name = name.as_deref().unwrap_or_default();
    let is_variable = !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    let is_command = matches!(source, Source::Command { .. });
    let is_undescribed = matches!(source, Source::Http { .. } | Source::Graphql { .. });
    match (kind, place) {
        _ if matches!(source, Source::Composio { .. }) => {
            Err("The provider `composio` takes no `auth`, since Composio holds the app's credential. Remove it.".into())
        }
        (AuthType::None, _) => Ok(()),
        (AuthType::ApiKey, None | Some(KeyPlace::Env)) if is_command && is_variable => Ok(()),
        _ if is_command => {
            Err("A `command` gets its key in a variable. Write `auth: { type: api_key, name: ITS_VARIABLE }`.".into())
        }
        (_, Some(KeyPlace::Env)) => {
            Err("Only a `command` has variables. Write `in: header`, `query` or `cookie`.".into())
        }
        (AuthType::ApiKey, _) if name.is_empty() || name.contains(char::is_control) => {
            Err("`api_key` needs the `name` of its header, parameter or cookie, such as X-Api-Key. Add it.".into())
        }
        (AuthType::ApiKey, _) if prefix.as_ref().is_some_and(|prefix| prefix.contains(char::is_control)) => {
            Err("`prefix` is not one line. Correct it.".into())
        }
        (AuthType::ApiKey, None | Some(KeyPlace::Header)) => check_header_name(name),
        (AuthType::Oauth, _) if token_url.is_none() && (url_count > 0 || is_undescribed) => {
            Err("`oauth` needs both `authorization_url` and `token_url` here, or `token_url` alone for client \
                 credentials. The service's docs give them."
                .into())
        }
        _ => Ok(()),
    }
}
