//! A clone holds no token. Git asks this binary for one each time, and only for the server that it was cloned from.

use super::{prelude::*, projects};
use crate::folder::{Folder, Link, Remote};

commands! {
    /// Clone a project's repository, ready to push
    CloneProject: "projects clone" => clone,
    args: {
        /// Its id or name [default: the current project]
        name: Option<String>,
        /// Where to put it [default: named after the project]
        folder: Option<String>,
    },
    needs: [needs::LOCAL_FOLDER],
    examples: ["projects clone website"],

    /// Give git your token. Clones made by `projects clone` run this
    GitCredential: "git-credential" => credential,
    args: {
        /// What git asks for. Only get has an answer
        action: String,
    },
    needs: [needs::RAW_TOKEN],
    examples: ["git-credential --host https://beeuni.example.com get"],
}

async fn clone(cli: &Cli, CloneProject { name, folder }: CloneProject) -> Result {
    let (machine, project) = (cli.machine()?, projects::fetch(cli, name).await?);
    let Remote { url, settings } = Remote::of(&project, machine)?;
    let folder = folder.unwrap_or_else(|| url.rsplit('/').next().unwrap_or_default().trim_end_matches(".git").into());
    let settings = settings.iter().flat_map(|setting| ["--config", setting]);
    machine.git(["clone"].into_iter().chain(settings).chain(["--", &url, &folder]))?;
    let folder = Folder::at(folder.as_ref())?;
    Link::of(&folder, &machine.home.load()?).point_at(&project, &folder, machine)?;
    cli.print(&project, note(format!("Cloned {}.", project.name)))
}

async fn credential(cli: &Cli, GitCredential { action }: GitCredential) -> Result {
    if action != "get" {
        return Ok(());
    }
    cli.streams.stdout.text(&format!("username=beeuni\npassword={}\n", cli.machine()?.token()?.expose()))
}
