//! Where a description says that requests go.

use std::collections::BTreeSet;

use beeuni_manifest::{did_you_mean, quoted};
use serde_json::Value;
use url::Url;

use super::{Source, Version, operation::Operation, parameters::placeholders};
use crate::document::{Node, items, scalar_text};

const MAX_ADDRESS_BYTES: usize = 2_000;

pub(super) struct Servers<'s> {
    source: Source<'s>,
    /// `None` where the description gives no usable address, so that the connector needs a `base_url`.
    pub(super) base_url: Option<Url>,
}

impl<'s> Servers<'s> {
    pub(super) fn new<'d>(
        root: &'d Node<'d>,
        version: Version,
        source: Source<'s>,
        operations: &[Operation<'d>],
    ) -> Result<Self, String> {
        let listed = items(root.field("servers"));
        let own = operations.iter().flat_map(|operation| items(operation.inherited("servers")));
        if !source.declaration.variables.is_empty() {
            check_variables(source, listed.iter().chain(own).collect())?;
        }
        let mut servers = Self { source, base_url: None };
        servers.base_url = match listed {
            [] if version == Version::Swagger2 => servers.of_swagger(root),
            [] => servers.resolve("/"),
            listed => servers.choose(listed).ok(),
        };
        Ok(servers)
    }

    /// The operation's own address, if it has one.
    pub(super) fn of(&self, operation: &Operation<'_>) -> Result<Option<Url>, String> {
        match items(operation.inherited("servers")) {
            [] => Ok(None),
            listed => Ok(Some(self.choose(listed)?).filter(|own| Some(own) != self.base_url.as_ref())),
        }
    }

    /// The first server that uses most of the connector's variables, as those say which one is meant.
    fn choose(&self, listed: &[Value]) -> Result<Url, String> {
        let used = |server: &Value| {
            variables(server).into_iter().filter(|name| self.source.declaration.variables.contains_key(*name)).count()
        };
        let server = listed.iter().rev().max_by_key(|server| used(server)).unwrap_or(&Value::Null);
        let template = template(server);
        let mut address = template.to_owned();
        for name in placeholders(template)? {
            let value = self
                .source
                .declaration
                .variables
                .get(name)
                .cloned()
                .or_else(|| scalar_text(&server["variables"][name]["default"]));
            let value = value.filter(|value| value.len() <= MAX_ADDRESS_BYTES);
            let value =
                value.ok_or_else(|| format!("Its server needs a value for {}, under `variables`.", quoted(name)))?;
            address = address.replace(&format!("{{{name}}}"), &value);
            if address.len() > MAX_ADDRESS_BYTES {
                break;
            }
        }
        self.resolve(&address).ok_or_else(|| format!("Its server {} is no HTTP address.", quoted(&address)))
    }

    fn of_swagger(&self, root: &Node<'_>) -> Option<Url> {
        let path = format!("/{}", root.text("basePath").unwrap_or_default().trim_start_matches('/'));
        let Some(host) = root.text("host").filter(|host| !host.is_empty()) else { return self.resolve(&path) };
        let offers = |scheme: &str| items(root.field("schemes")).iter().any(|offered| offered == scheme);
        let scheme = match host {
            _ if host.contains("://") => "",
            _ if offers("https") => "https://",
            _ if offers("http") => "http://",
            _ => "//",
        };
        self.resolve(&format!("{scheme}{}{path}", host.trim_end_matches('/')))
    }

    fn resolve(&self, address: &str) -> Option<Url> {
        // `api.example.com/v1` is by the rules a path beside the description, but no vendor means that.
        let start = address.split('/').next().unwrap_or_default();
        let is_bare_host = start.contains('.') && !start.starts_with('.');
        let url = match self.source.spec_url {
            _ if is_bare_host => Url::parse(&format!("https://{address}")),
            Some(spec_url) => spec_url.join(if address.is_empty() { "/" } else { address }),
            None if address.starts_with("//") => Url::parse(&format!("https:{address}")),
            None => Url::parse(address),
        };
        url.ok().filter(|url| matches!(url.scheme(), "http" | "https") && address.len() <= MAX_ADDRESS_BYTES)
    }
}

fn template(server: &Value) -> &str {
    let written = server["url"].as_str().or(server.as_str()).unwrap_or_default().trim();
    // Enough of it to be refused as too long.
    &written[..written.ceil_char_boundary(MAX_ADDRESS_BYTES + 1)]
}

fn variables(server: &Value) -> Vec<&str> {
    placeholders(template(server)).unwrap_or_default()
}

/// A mistyped variable would send requests to the default server unnoticed.
fn check_variables(source: Source<'_>, servers: Vec<&Value>) -> Result<(), String> {
    let known: BTreeSet<&str> = servers.iter().flat_map(|server| variables(server)).collect();
    for (name, value) in &source.declaration.variables {
        if !known.contains(name.as_str()) {
            let hint = Some(did_you_mean(name, known)).filter(|hint| !hint.is_empty());
            let hint = hint.as_deref().unwrap_or(" Remove it from `variables`.");
            return Err(format!("Its servers have no variable {}.{hint}", quoted(name)));
        }
        let users = servers.iter().filter(|server| variables(server).contains(&name.as_str()));
        let lists: Vec<_> = users.map(|server| items(&server["variables"][name]["enum"])).collect();
        let allowed: BTreeSet<String> = lists.iter().copied().flatten().filter_map(scalar_text).collect();
        if lists.iter().all(|list| !list.is_empty()) && !allowed.contains(value) {
            let allowed: Vec<_> = allowed.iter().take(20).map(|value| quoted(value)).collect();
            return Err(format!("The variable {} takes one of {}.", quoted(name), allowed.join(", ")));
        }
    }
    Ok(())
}
