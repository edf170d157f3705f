//! `beeuni doctor`: what works on this machine and at its public URL, and the fix for what does not.

use std::{path::Path, time::Duration};

use anyhow::{Context, Result, bail, ensure};
use beeuni_api::{
    Operation, Problem,
    server::{GetHealth, Health},
};
use beeuni_core::sites;
use beeuni_sandbox::local::{HostIds, Launcher};
use clap::Args;
use serde_json::json;

use crate::settings::Settings;

#[derive(Args)]
pub struct Doctor {
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    settings: Settings,
}

#[tokio::main(flavor = "current_thread")]
pub async fn run(Doctor { json, settings }: Doctor) -> Result<()> {
    let data_dir = settings.storage.data_dir();
    let sandboxes = match &data_dir {
        Ok(data_dir) => sandboxes(&settings, data_dir).await,
        Err(_) => Err(anyhow::anyhow!("They cannot be tried without a data folder.")),
    };
    let checks = [
        ("data folder", data_dir.and_then(|folder| data_folder(&settings, &folder))),
        ("git", git().await),
        ("sandboxes", sandboxes),
        ("search", settings.embedding_model.examine().await.map_err(anyhow::Error::msg)),
        ("public URL", public_url(&settings).await),
        ("previews", previews(&settings).await),
    ]
    .map(|(name, outcome)| (name, outcome.is_ok(), outcome.unwrap_or_else(|error| format!("{error:#}"))));

    if json {
        let checks = checks.each_ref().map(|(name, ok, detail)| json!({ "name": name, "ok": ok, "detail": detail }));
        println!("{:#}", json!({ "checks": checks }));
    } else {
        for (name, ok, detail) in &checks {
            println!("{:<6} {name:<12} {detail}", if *ok { "ok" } else { "FAILED" });
        }
    }
    ensure!(checks.iter().all(|(_, ok, _)| *ok), "something needs fixing. Do as it says above, and run this again");
    Ok(())
}

fn data_folder(settings: &Settings, folder: &Path) -> Result<String> {
    let (shown, free_mib) = (folder.display(), free_mib(folder)?);
    tempfile::tempfile_in(folder).with_context(|| format!("cannot write in {shown} (name another with --data-dir)"))?;
    ensure!(
        free_mib >= settings.sandboxes.disk_reserve_mib.into(),
        "{shown} has only {free_mib} MiB free, so sandboxes cannot write. Free some, or lower --disk-reserve-mib."
    );
    Ok(format!("{shown}, with {free_mib} MiB free"))
}

#[cfg(unix)]
fn free_mib(folder: &Path) -> Result<u64> {
    let disk = rustix::fs::statvfs(folder)?;
    Ok((disk.f_bavail * disk.f_frsize) >> 20)
}

#[cfg(not(unix))]
fn free_mib(_: &Path) -> Result<u64> {
    bail!("The server needs Linux. Run it in WSL.")
}

async fn git() -> Result<String> {
    match tokio::process::Command::new("git").arg("--version").output().await {
        Ok(git) if git.status.success() => Ok(String::from_utf8_lossy(&git.stdout).trim().into()),
        _ => bail!("It is not on PATH, and projects need it. Install it: `sudo apt install git`."),
    }
}

async fn sandboxes(settings: &Settings, data_dir: &Path) -> Result<String> {
    // A folder of its own, since the server may be running.
    let Some(plan) = settings.sandboxes.plan(data_dir.join("sandboxes/doctor"), &[data_dir], String::new()) else {
        return Ok("switched off by --sandbox none".into());
    };
    Ok(match Launcher::start(plan).await?.host_ids() {
        HostIds::Unused(id) => format!("they run as the unused id {id}"),
        HostIds::Subordinate { uid, .. } => format!("they run as your subordinate id {uid}"),
        HostIds::Own => "they run as your own user id. With newuidmap and a range in /etc/subuid and /etc/subgid, \
                         they would have one of their own"
            .into(),
    })
}

fn client(is_local: bool) -> reqwest::Result<reqwest::Client> {
    let client = reqwest::Client::builder().timeout(Duration::from_secs(10));
    if is_local { client.no_proxy() } else { client }.build()
}

async fn previews(settings: &Settings) -> Result<String> {
    let sites = settings.sites(settings.listen)?;
    let (all, one) = (sites.origin("*"), sites.origin("doctor"));
    sites.hazard().map_or(Ok(()), |hazard| Err(anyhow::Error::msg(hazard)))?;
    if sites.is_local() {
        return Ok(sites.caveat().map_or(all, String::from));
    }
    let answer = client(false)?.get(&one).send().await.with_context(|| {
        format!(
            "{one} cannot be reached. Have every name of {all} lead to {}, with a certificate on HTTPS",
            settings.listen
        )
    })?;
    ensure!(
        answer.json::<Problem>().await.is_ok_and(|problem| problem.code == sites::UNKNOWN),
        "{one} answers, but not as a preview. Start the server with this --apps-domain, and have the proxy pass `Host` on."
    );
    Ok(format!("{all} answers"))
}

async fn public_url(settings: &Settings) -> Result<String> {
    let url = settings.public_url(settings.listen);
    let is_local = settings.public_url.is_none();
    let client = client(is_local)?;
    let get = async |path: &str| client.get(format!("{url}{path}")).send().await?.error_for_status();

    let health: Health = match get(GetHealth::SPEC.path()).await {
        Err(error) if is_local && error.is_connect() => return Ok(format!("{url}, once `beeuni serve` runs")),
        answer => async { answer?.json().await }.await.with_context(|| {
            format!("Beeuni does not answer at {url}. Start it, and have that address lead to {}", settings.listen)
        })?,
    };
    ensure!(
        is_local || health.public_url == url,
        "The server at {url} calls itself {}, so sign-in will fail. Start it with `--public-url {url}`.",
        health.public_url
    );
    get("/.well-known/oauth-protected-resource/v1/mcp").await.with_context(|| {
        format!("MCP clients cannot find out how to sign in at {url}. Have the proxy pass /.well-known/ on too")
    })?;
    let reach = if health.public_url.starts_with("https:") { "" } else { ". claude.ai and ChatGPT need an HTTPS one" };
    Ok(format!("{url} answers{reach}"))
}
