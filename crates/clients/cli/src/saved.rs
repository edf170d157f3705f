//! What the CLI keeps between runs: for each server, a token and the chosen account and project.

use std::{
    collections::BTreeMap,
    fmt, fs,
    io::{
        self,
        ErrorKind::{NotADirectory, NotFound, PermissionDenied},
        Write,
    },
    path::{Path, PathBuf},
    str::FromStr,
};

use beeuni_api::{AccountId, CredentialId, Plaintext, ProjectId, excerpt};
use serde::{Deserialize, Serialize};
use url::Url;

use crate::failure::{Failure, Result};

/// A server's origin in one spelling, so that a token is only ever found under the server that it came from.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Host(String);

impl Host {
    pub fn is_loopback(&self) -> bool {
        Url::parse(&self.0).is_ok_and(|url| is_loopback(&url))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(url::Host::Domain(name)) => name == "localhost",
        Some(url::Host::Ipv4(address)) => address.is_loopback(),
        Some(url::Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

impl Default for Host {
    fn default() -> Self {
        Self("http://127.0.0.1:8787".into())
    }
}

impl FromStr for Host {
    type Err = String;

    /// Takes any URL on the server, such as its MCP endpoint. With no scheme, it is `https` unless it is loopback.
    fn from_str(text: &str) -> std::result::Result<Self, String> {
        let text = text.trim();
        let with = |scheme| Url::parse(&format!("{scheme}://{text}")).ok();
        let url = if text.contains("://") {
            Url::parse(text).ok()
        } else {
            with("http").filter(is_loopback).or(with("https"))
        };
        url.filter(|url| matches!(url.scheme(), "http" | "https"))
            .map(|url| Self(url.origin().ascii_serialization()))
            .ok_or_else(|| {
                format!("{} is not a server's address. Write it as https://beeuni.example.com.", excerpt(text))
            })
    }
}

impl TryFrom<String> for Host {
    type Error = String;

    fn try_from(text: String) -> std::result::Result<Self, String> {
        text.parse()
    }
}

impl fmt::Display for Host {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Saved {
    /// The last one signed in to, or chosen.
    pub host: Option<Host>,
    pub hosts: BTreeMap<Host, SavedHost>,
    /// By the key in a linked folder: its project on each server.
    pub links: BTreeMap<String, BTreeMap<Host, Choices>>,
}

impl Saved {
    /// The server that was saved under this name, if what was typed for an address is one.
    pub fn resolve(&self, typed: Host) -> Host {
        let is_its_name = |name: &str| name.parse().as_ref() == Ok(&typed);
        let named = self.hosts.iter().find(|(_, entry)| entry.name.as_deref().is_some_and(is_its_name));
        named.map(|(host, _)| host.clone()).unwrap_or(typed)
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct SavedHost {
    pub name: Option<String>,
    pub token: Option<Plaintext>,
    /// Of a token that `login` made, and that `logout` therefore revokes.
    pub token_id: Option<CredentialId>,
    #[serde(flatten)]
    pub choices: Choices,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Choices {
    pub account_id: Option<AccountId>,
    pub project_id: Option<ProjectId>,
}

pub struct Home {
    /// Absent for a user with no home folder.
    pub file: Option<PathBuf>,
}

impl Home {
    pub fn load(&self) -> Result<Saved> {
        let Some(file) = &self.file else { return Ok(Saved::default()) };
        let unreadable = |cause: &dyn fmt::Display| {
            Failure::Failed(format!(
                "Cannot read {} ({cause}). Repair it, or delete it and log in again.",
                file.display()
            ))
        };
        match fs::read_to_string(file).as_deref().map(|text| text.trim_start_matches('\u{feff}')) {
            Ok(text) => serde_json::from_str(text).map_err(|error| unreadable(&error)),
            // A file that this user may not read, as under `sudo -u`, is another's.
            Err(error) if matches!(error.kind(), NotFound | NotADirectory | PermissionDenied) => Ok(Saved::default()),
            Err(error) => Err(unreadable(error)),
        }
    }

    pub fn update(&self, change: impl FnOnce(&mut Saved)) -> Result {
        let homeless = || Failure::Failed("There is no home folder to save this in. Set HOME.".into());
        let file = self.file.as_ref().ok_or_else(homeless)?;
        let mut saved = self.load()?;
        change(&mut saved);
        replace(file, &saved).map_err(|error| Failure::Failed(format!("Cannot save {} ({error}).", file.display())))
    }
}

/// The new file is readable by its owner alone from its first byte, and takes the old one's place whole.
fn replace(file: &Path, saved: &Saved) -> io::Result<()> {
    let folder = file.parent().unwrap_or(file);
    fs::create_dir_all(folder)?;
    let mut next = tempfile::NamedTempFile::new_in(folder)?;
    writeln!(next, "{}", serde_json::to_string_pretty(saved)?)?;
    next.as_file().sync_all()?;
    next.persist(file)?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_server_has_one_spelling() {
        for (typed, origin) in [
            ("HTTPS://Beeuni.Example.com:443/v1/mcp", "https://beeuni.example.com"),
            (" beeuni.example.com/ ", "https://beeuni.example.com"),
            ("localhost:8787", "http://localhost:8787"),
            ("[::1]:8787", "http://[::1]:8787"),
            ("localhost@example.com", "https://example.com"),
            ("http://example.com:8080", "http://example.com:8080"),
        ] {
            assert_eq!(typed.parse::<Host>().unwrap().as_str(), origin);
        }
        assert!(["", "ftp://example.com", "http://", "two words"].iter().all(|typed| typed.parse::<Host>().is_err()));
    }
}
