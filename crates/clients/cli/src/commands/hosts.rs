use beeuni_api::excerpt;
use serde::Serialize;
use serde_json::json;

use super::{login::farewell, prelude::*};
use crate::saved::{Host, Saved};

commands! {
    /// List the servers that this machine knows
    Ls: "hosts ls" => list,
    args: {},
    needs: [needs::ANOTHER_SERVER],
    examples: ["hosts ls"],

    /// Save a server, under a name that `--host` then takes. The first becomes the current one
    #[command(override_usage = "beeuni hosts add [NAME] <URL>")]
    Add: "hosts add" => add,
    args: {
        /// A name of letters, digits and dashes, and then the address; or the address alone
        #[arg(value_name = "NAME, URL", num_args = 0..=2)]
        words: Vec<String>,
        #[arg(long, hide = true)]
        url: Option<String>,
        #[arg(long, hide = true)]
        name: Option<String>,
    },
    needs: [needs::ANOTHER_SERVER],
    examples: ["hosts add work https://beeuni.example.com"],

    /// Choose the server that commands go to
    Use: "hosts use" => choose,
    args: {
        /// Its name or address
        server: Host,
    },
    needs: [needs::ANOTHER_SERVER],
    examples: ["hosts use work"],

    /// Sign out of a server, and forget it
    Rm: "hosts rm" => remove,
    args: {
        /// Its name or address
        server: Host,
    },
    needs: [needs::ANOTHER_SERVER],
    examples: ["hosts rm work"],
}

#[derive(Serialize)]
struct Known {
    name: Option<String>,
    url: Host,
    is_current: bool,
    is_signed_in: bool,
}

rows! {
    Known: |known| {
        "Name" => known.name,
        "URL" => known.url,
        "Current" => known.is_current,
        "Signed in" => known.is_signed_in,
    }
}

fn known(saved: &Saved, wanted: Host) -> Result<Known> {
    let url = saved.resolve(wanted);
    let unknown = || Failure::Failed(format!("{url} is not saved. `beeuni hosts ls` lists those that are."));
    let entry = saved.hosts.get(&url).ok_or_else(unknown)?;
    let is_current = saved.host.as_ref() == Some(&url);
    Ok(Known { name: entry.name.clone(), is_signed_in: entry.token.is_some(), is_current, url })
}

/// Prints a server as it is saved now, with the step that is left.
fn report(cli: &Cli, host: Host, done: &str) -> Result {
    let now = known(&cli.machine()?.home.load()?, host)?;
    let called = now.name.as_deref().unwrap_or(now.url.as_str());
    let next = match now {
        Known { is_signed_in: false, .. } => format!(" Sign in with `beeuni login --host {called}`."),
        Known { is_current: false, .. } => format!(" Switch to it with `beeuni hosts use {called}`."),
        _ => String::new(),
    };
    cli.print(&now, note(format!("{done} {}.{next}", now.url)))
}

async fn list(cli: &Cli, _: Ls) -> Result {
    let saved = cli.machine()?.home.load()?;
    let hosts = saved.hosts.keys().map(|host| known(&saved, host.clone())).collect::<Result<Vec<_>>>()?;
    cli.print(&json!({ "hosts": hosts }), table(&hosts, "No servers are saved. Run `beeuni login --host <url>`."))
}

async fn add(cli: &Cli, Add { mut words, url, name }: Add) -> Result {
    let missing = || Failure::Usage("Give the server's address: `beeuni hosts add work https://example.com`.".into());
    let url = url.or(cli.flags.host.as_ref().map(Host::to_string)).or_else(|| words.pop());
    let url = url.filter(|url| !is_name(url)).ok_or_else(missing)?;
    let host: Host = url.parse().map_err(Failure::Usage)?;
    let name = name.or(words.pop()).map(|name| name.to_lowercase());

    let home = &cli.machine()?.home;
    if let Some(name) = &name {
        if !is_name(name) {
            let name = excerpt(name);
            return Err(Failure::Usage(format!(
                "{name} cannot name a server. Start with a letter, and use letters, digits and dashes."
            )));
        }
        let saved = home.load()?;
        if let Some((other, _)) =
            saved.hosts.iter().find(|(url, entry)| **url != host && entry.name.as_ref() == Some(name))
        {
            return Err(Failure::Failed(format!(
                "{name} already names {other}. Choose another name, or remove that one."
            )));
        }
    }
    home.update(|saved| {
        saved.host.get_or_insert(host.clone());
        let entry = saved.hosts.entry(host.clone()).or_default();
        entry.name = name.or(entry.name.take());
    })?;
    report(cli, host, "Saved")
}

/// It has no dot or colon, and so cannot stand in for another server's address.
fn is_name(text: &str) -> bool {
    let is_plain = text.chars().all(|character| character.is_ascii_alphanumeric() || "-_".contains(character));
    is_plain && text.starts_with(|first: char| first.is_ascii_alphabetic())
}

async fn choose(cli: &Cli, Use { server }: Use) -> Result {
    let home = &cli.machine()?.home;
    let host = known(&home.load()?, server)?.url;
    home.update(|saved| saved.host = Some(host.clone()))?;
    report(cli, host, "Commands now go to")
}

async fn remove(cli: &Cli, Rm { server }: Rm) -> Result {
    let home = &cli.machine()?.home;
    let Known { url: host, is_signed_in, .. } = known(&home.load()?, server)?;
    if is_signed_in {
        cli.confirm(&format!("Sign out of {host}, and forget it?"))?;
    }
    let mut forgotten = None;
    home.update(|saved| {
        saved.host.take_if(|current| *current == host);
        forgotten = saved.hosts.remove(&host).filter(|entry| entry.token.is_some());
    })?;
    let done = match forgotten {
        Some(entry) => farewell(&host, &entry).await,
        None => format!("Forgot {host}."),
    };
    cli.print(&json!({}), note(done))
}
