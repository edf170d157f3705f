//! Secrets, to and from a `.env` file.

use std::{
    fs::OpenOptions,
    io::{self, Write},
    path::{Path, PathBuf},
};

use beeuni_api::secrets::{ImportSecrets, ImportedSecrets, ListSecrets, MAX_ENV_FILE_KIB};
use beeuni_manifest::{Variable, parse_env_file};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use serde_json::json;

use super::prelude::*;
use crate::folder::Folder;

commands! {
    /// Set the project's secrets from a .env file. A blank value replaces none, and no secret is deleted
    Push: "env push" => push,
    args: {
        #[command(flatten)]
        file: EnvFile,
    },
    needs: [needs::LOCAL_ENV_FILE],
    examples: ["env push", "env push .env.production"],

    /// Add the names of the project's secrets to a .env file, with no values. Nothing in it is changed
    Pull: "env pull" => pull,
    args: {
        #[command(flatten)]
        file: EnvFile,
    },
    needs: [needs::LOCAL_ENV_FILE],
    examples: ["env pull"],
}

#[derive(clap::Args)]
struct EnvFile {
    /// The file, or - for standard input or output
    #[arg(default_value = ".env", value_name = "FILE")]
    path: PathBuf,
    #[arg(long, aliases = ["from", "out"], hide = true, conflicts_with = "path")]
    file: Option<PathBuf>,
}

impl EnvFile {
    /// `None` for a standard stream.
    fn path(&self) -> Option<&Path> {
        Some(self.file.as_deref().unwrap_or(&self.path)).filter(|path| *path != Path::new("-"))
    }
}

/// Windows PowerShell saves UTF-16, with a byte order mark.
fn read(cli: &Cli, path: &Path) -> Result<(String, &'static Encoding)> {
    let bytes = cli.machine()?.read_start(path, (MAX_ENV_FILE_KIB << 10) + 1)?;
    let refuse = |cause: &str| Err(Failure::Failed(format!("{} {cause}", path.display())));
    match UTF_8.decode(&bytes) {
        _ if bytes.len() > MAX_ENV_FILE_KIB << 10 => {
            refuse(&format!("is over {MAX_ENV_FILE_KIB} KiB. Check the path."))
        }
        (_, _, true) => refuse("is not UTF-8 text. Save it as UTF-8."),
        (text, encoding, false) => Ok((text.into(), encoding)),
    }
}

fn parse(path: &Path, text: &str) -> Result<Vec<Variable>> {
    parse_env_file(&path.to_string_lossy(), text).map_err(|fault| Failure::Failed(fault.to_string()))
}

/// A secret cannot be read back, so one that replaces another project's is not undone.
fn refuse_to_guess_the_project(cli: &Cli) -> Result {
    let is_known = cli.named_project().is_some() || cli.given_session.is_some() || cli.machine()?.linked.is_some();
    if is_known || !Folder::current()?.has_manifest() {
        return Ok(());
    }
    let ways = "Run `beeuni ship` to make one, or `beeuni projects link <name>`, or add `--project <name>`.";
    Err(Failure::Usage(format!(
        "This folder has a beeuni.yaml, and is linked to no project, so no secret was set. {ways}"
    )))
}

async fn push(cli: &Cli, Push { file }: Push) -> Result {
    refuse_to_guess_the_project(cli)?;
    let text = match file.path() {
        Some(path) => read(cli, path)?.0,
        None => cli.read_input(".env file")?,
    };
    // The server reads it too, but only here can an error name the file.
    parse(file.path().unwrap_or(Path::new("Standard input")), &text)?;
    cli.show(ImportSecrets { project_id: cli.project().await?, env_file: text.into() }, imported).await
}

fn imported(ImportedSecrets { set, kept, skipped, secrets }: ImportedSecrets) -> View {
    let unlisted = secrets.iter().filter(|secret| secret.agents.is_empty() && set.contains(&secret.name));
    let unlisted: Vec<_> = unlisted.map(|secret| secret.name.clone()).collect();
    let about = |names: &[String], what: &str| (!names.is_empty()).then(|| format!("{what}: {}.", names.join(", ")));
    let notes = [
        about(&set, "Set").or(Some("No secret was set.".into())),
        about(&kept, "Blank in the file, and kept as they are"),
        about(&unlisted, "No agent gets these until its `secrets` in beeuni.yaml lists them"),
    ];
    let skipped = skipped.iter().map(|skipped| format!("warning: Not set: {}", skipped.reason));
    notes.into_iter().flatten().chain(skipped).fold(View::default(), View::note)
}

async fn pull(cli: &Cli, Pull { file }: Pull) -> Result {
    let secrets = cli.call(ListSecrets { project_id: cli.project().await? }).await?.secrets;
    let mut added: Vec<_> = secrets.into_iter().map(|secret| secret.name).collect();
    let lines = |names: &[String]| names.iter().map(|name| format!("{name}=\n")).collect::<String>();
    let Some(path) = file.path() else { return cli.print(&json!({ "added": added }), text(lines(&added))) };

    let (old, encoding) = if path.exists() { read(cli, path)? } else { (String::new(), UTF_8) };
    let present = parse(path, &old)?;
    added.retain(|name| present.iter().all(|variable| variable.name != *name));
    let start = if old.is_empty() || old.ends_with('\n') || added.is_empty() { "" } else { "\n" };
    let more = format!("{start}{}", lines(&added)).replace('\n', if old.contains("\r\n") { "\r\n" } else { "\n" });
    let shown = path.display();
    append(path, &more, encoding).map_err(|error| Failure::Failed(format!("Cannot write {shown} ({error}).")))?;
    let view = match &added[..] {
        [] => note(format!("{shown} has the name of every secret.")),
        names => note(format!("Added to {shown}, with no values, since none leaves the server: {}.", names.join(", "))),
    };
    cli.print(&json!({ "file": shown.to_string(), "added": added }), view)
}

fn append(path: &Path, text: &str, encoding: &'static Encoding) -> io::Result<()> {
    let bytes: Vec<u8> = match encoding {
        _ if encoding == UTF_16LE => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        _ if encoding == UTF_16BE => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        _ => text.into(),
    };
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.append(true).create(true).open(path)?.write_all(&bytes)
}
