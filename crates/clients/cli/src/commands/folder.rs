//! Starting, checking and linking a local folder.

use std::{
    fs,
    path::{Path, PathBuf},
};

use beeuni_manifest::{Config, Fault, Files, STARTER, is_manifest};
use serde_json::json;

use super::{prelude::*, projects, tools};
use crate::{
    folder::{Folder, Link},
    view::counted,
};

const GITIGNORE: (&str, &str) = (".gitignore", ".env\n.env.*\n!.env.example\n");

commands! {
    /// Start a project in a local folder. No file that is there is changed
    Init: "init" => init,
    args: {
        /// It is made if it is not there
        #[arg(default_value = ".")]
        folder: PathBuf,
    },
    needs: [needs::LOCAL_FOLDER],
    examples: ["init", "init website"],

    /// Check a folder's beeuni.yaml, prompts, skills and tools as the server would, without one
    Validate: "validate" => validate,
    args: {
        /// The folder, or its beeuni.yaml [default: the project's folder that you are in]
        path: Option<PathBuf>,
    },
    needs: [needs::LOCAL_FOLDER],
    examples: ["validate"],

    /// Tie this folder to a project, for `ship` and for every command that is run in it
    LinkFolder: "projects link" => link,
    args: {
        /// Its id or name [default: the current project]
        name: Option<String>,
    },
    needs: [needs::LOCAL_FOLDER],
    examples: ["projects link website"],
}

async fn init(cli: &Cli, Init { folder: path }: Init) -> Result {
    cli.machine()?;
    fs::create_dir_all(&path)
        .map_err(|error| Failure::Failed(format!("Cannot make the folder {} ({error}).", path.display())))?;
    let folder = Folder::at(&path)?;
    if folder.has_manifest() {
        let view = note("This folder has a beeuni.yaml already, and nothing was changed. `beeuni validate` checks it.");
        return cli.print(&json!({ "folder": folder.root.to_string_lossy(), "created": [] }), view);
    }
    let has_files = folder.names("").iter().any(|name| !name.starts_with('.'));
    let is_taken = |path: &str| {
        let (parent, name) = path.rsplit_once('/').unwrap_or(("", path));
        folder.names(parent).iter().any(|other| other.eq_ignore_ascii_case(name))
    };
    // The starter's README describes a folder that has nothing else.
    let is_wanted = |path: &str| !is_taken(path) && (path != "README.md" || !has_files);
    let files: Vec<_> = [&GITIGNORE].into_iter().chain(STARTER.0).filter(|(path, _)| is_wanted(path)).collect();
    files.iter().try_for_each(|(path, text)| folder.write(path, text))?;

    let created: Vec<_> = files.iter().map(|(path, _)| *path).collect();
    let there = if path == Path::new(".") { String::new() } else { format!(" in {}", path.display()) };
    let view = text(format!("Wrote {}.", created.join(", ")));
    let view = view.note(format!("Describe the project in AGENTS.md, and then run `beeuni ship`{there}."));
    cli.print(&json!({ "folder": folder.root.to_string_lossy(), "created": created }), view)
}

fn folder_of(path: &Path) -> Result<Folder> {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    match path.is_file() {
        true if is_manifest(&name) || name.ends_with(".md") => {
            Folder::around(&Path::new(".").join(path).with_file_name(""))
        }
        true => Err(Failure::Usage(format!("Beeuni does not read {}. Name it beeuni.yaml.", path.display()))),
        false => Folder::at(path),
    }
}

async fn validate(cli: &Cli, Validate { path }: Validate) -> Result {
    cli.machine()?;
    let folder = path.as_deref().map_or_else(Folder::current, folder_of)?;
    let (faults, mut warnings, summary) = match Config::load(&folder) {
        Ok(config) => {
            let warnings = config.tools.iter().filter_map(|tool| tools::warning(tool, &folder));
            let faults = config.broken_skills.iter().map(|skill| skill.fault.clone()).collect();
            (faults, config.warnings().into_iter().chain(warnings).collect(), summary(&config, &folder))
        }
        Err(fault) => (vec![fault], Vec::new(), String::new()),
    };
    let errors: Vec<_> = faults.iter().map(Fault::to_string).collect();
    warnings.retain(|warning| !errors.contains(warning));

    let placed = |Fault { path, place, cause }: &Fault| json!({ "path": path, "line": place.map(|at| at.0), "column": place.map(|at| at.1), "cause": cause });
    let reply = json!({ "valid": faults.is_empty(), "errors": Vec::from_iter(faults.iter().map(placed)), "warnings": warnings });
    let notes = errors.iter().map(|error| format!("error: {error}"));
    let notes = notes.chain(warnings.iter().map(|warning| format!("warning: {warning}")));
    cli.print(&reply, notes.fold(if faults.is_empty() { text(summary) } else { View::default() }, View::note))?;
    if faults.is_empty() { Ok(()) } else { Err(Failure::Exit(1)) }
}

fn summary(Config { agents, skills, connectors, tools, .. }: &Config, folder: &Folder) -> String {
    let counts =
        [(agents.len(), "agent"), (skills.len(), "skill"), (connectors.len(), "connector"), (tools.len(), "tool")];
    let counts = counts.iter().filter(|(count, _)| *count > 0).map(|(count, noun)| counted(*count, noun));
    let defaults = if folder.has_manifest() { "" } else { " There is no beeuni.yaml, so the defaults apply." };
    format!("Valid: {}.{defaults}", counts.collect::<Vec<_>>().join(", "))
}

async fn link(cli: &Cli, LinkFolder { name }: LinkFolder) -> Result {
    let (machine, folder, project) = (cli.machine()?, Folder::current()?, projects::fetch(cli, name).await?);
    Link::of(&folder, &machine.home.load()?).point_at(&project, &folder, machine)?;
    cli.print(&project, note(format!("Linked {} to the project {}.", folder.root.display(), project.name)))
}
