//! Sends a folder to its project: as a merge into the default branch, or for a member as a change request.

mod shipment;

use std::path::{Path, PathBuf};

use beeuni_api::{
    Name, ProjectId, SessionId,
    changes::{Change, OpenChange, PushSession},
    listed,
    projects::{CreateProject, GetProject, Project},
    users::GetMe,
};
use serde::Serialize;
use serde_json::json;

use self::shipment::{Shipment, title};
use super::{prelude::*, projects};
use crate::{
    folder::{Contents, Folder, Link, Remote, Shipped, Store},
    view::counted,
};

const MAX_NAMED: usize = 10;

commands! {
    /// Send this folder to its project, which the first time is made. Ignored files and .env files are never sent
    Ship: "ship" | "deploy" => ship,
    args: {
        /// [default: the project's folder that you are in]
        folder: Option<PathBuf>,
        /// For the commit of what is uncommitted, and for a change request
        #[arg(long, short)]
        message: Option<String>,
        /// What to call a new project [default: the folder's name]
        #[arg(long)]
        name: Option<Name>,
        /// Where this file, or one in this folder, conflicts with the project's, send it as it is here. Repeatable
        #[arg(long, value_name = "PATH")]
        keep_mine: Vec<String>,
        /// Only list the files that would be sent
        #[arg(long)]
        dry_run: bool,
    },
    needs: [needs::LOCAL_FOLDER],
    examples: ["ship", "ship -m 'Add a contact page'", "ship --dry-run"],
}

#[derive(Serialize)]
struct Report {
    #[serde(flatten)]
    project: Project,
    is_new: bool,
    files_changed: usize,
    left_out: Vec<String>,
    /// Why the commits of the folder's own repository were not sent.
    history_held_back: Option<String>,
    change_request: Option<Change>,
}

async fn ship(cli: &Cli, arguments: Ship) -> Result {
    let (machine, folder) = (cli.machine()?, arguments.folder.as_deref().map_or_else(Folder::current, Folder::at)?);
    folder.config()?;
    let me = cli.call(GetMe {}).await?;
    if let Some(session_id) = me.session_id.filter(|_| !arguments.dry_run) {
        return ship_session(cli, session_id, &folder, arguments.message).await;
    }
    let store = Store::open(&folder, machine, &me.email)?;
    let contents = Contents::of(&store)?;
    if contents.files().len() == 0 {
        let root = folder.root.display();
        return Err(Failure::Failed(format!("{root} has no file to send. Start it with `beeuni init`.")));
    }
    if arguments.dry_run {
        let files: Vec<_> = contents.files().collect();
        let view = text(joined(&files, "\n")).and(left_out(&contents.left_out));
        return cli.print(&json!({ "files": files, "left_out": contents.left_out }), view);
    }

    let mut link = Link::of(&folder, &machine.home.load()?);
    let (project, is_new) = destination(cli, &folder, &contents, &mut link, arguments.name.clone()).await?;
    let project_id = project.project_id;
    let shipment = Shipment { cli, remote: Remote::of(&project, machine)?, store: &store, project, arguments };
    let (shipped, report) = shipment.send(&contents, link.shipped.get(&project_id).cloned()).await?;
    link.shipped.extend(shipped.map(|shipped| (project_id, shipped)));
    link.save(&folder)?;
    let report = Report { is_new, ..report };
    cli.print(&report, described(&report, &folder, machine.host.as_str()))
}

/// A session has one branch, which its checkout is on.
async fn ship_session(cli: &Cli, session_id: SessionId, folder: &Folder, message: Option<String>) -> Result {
    if !folder.root.starts_with("/workspace") {
        return Err(Failure::Usage(
            "A session ships only /workspace. Move the files there, and run this there.".into(),
        ));
    }
    let pushed = cli.call(PushSession { session_id, message: message.clone() }).await?;
    let open = OpenChange { project_id: cli.project().await?, branch: None, title: title(&message), description: None };
    cli.show(open, |opened| proposed(&opened.change).and(left_out(&pushed.left_out))).await
}

/// The project, and whether it has just been made. A folder with no link gets one to it.
async fn destination(
    cli: &Cli,
    folder: &Folder,
    contents: &Contents<'_>,
    link: &mut Link,
    name: Option<Name>,
) -> Result<(Project, bool)> {
    let machine = cli.machine()?;
    let linked = link.on(&machine.host, &machine.home.load()?).and_then(|choices| choices.project_id);
    let origin = contents.origin()?;
    let cloned = origin.and_then(|url| url.split_once("/v1/git/")?.1.split('/').next()?.parse::<ProjectId>().ok());
    let (project, is_new) = match linked.or(cloned) {
        _ if cli.named_project().is_some() => (projects::fetch(cli, None).await?, false),
        Some(project_id) => {
            let advice = "To link this folder to another project, run `beeuni projects link <name>`.";
            (cli.call(GetProject { project_id }).await.map_err(|failure| advised(failure, &[403, 404], advice))?, false)
        }
        None => (create(cli, &folder.root, name.clone()).await?, true),
    };
    if name.is_some_and(|name| !name.eq_ignore_ascii_case(&project.name)) {
        let how = "For another, run `beeuni projects create <name>` and `beeuni projects link <name>`.";
        return Err(Failure::Usage(format!("--name is for a new project, and this goes to {}. {how}", project.name)));
    }
    if is_new {
        // As if the folder had held the starter files, so that its own take their place.
        let starter = Shipped { snapshot: project.main_commit.clone(), ..Shipped::default() };
        link.shipped.insert(project.project_id, starter);
    }
    if linked.is_none() {
        link.point_at(&project, folder, machine)?;
    }
    Ok((project, is_new))
}

async fn create(cli: &Cli, root: &Path, name: Option<Name>) -> Result<Project> {
    let name =
        name.map_or_else(|| root.file_name().unwrap_or_default().to_string_lossy().parse().map_err(usage), Ok)?;
    let advice =
        "To ship to a project that is there, run `beeuni projects link <name>`. To make another, add `--name`.";
    let input = CreateProject { account_id: cli.account().await?, name, from: None, token: None };
    cli.call(input).await.map_err(|failure| advised(failure, &[409], advice))
}

fn advised(mut failure: Failure, statuses: &[u16], advice: &str) -> Failure {
    if let Failure::Problem(problem) = &mut failure
        && statuses.contains(&problem.status)
    {
        problem.detail += &format!(" {advice}");
    }
    failure
}

fn joined(paths: &[String], separator: &str) -> String {
    paths.iter().map(|path| listed(path)).collect::<Vec<_>>().join(separator)
}

fn left_out(paths: &[String]) -> View {
    let more = if paths.len() > MAX_NAMED { format!(" and {} more", paths.len() - MAX_NAMED) } else { String::new() };
    let named = joined(&paths[..paths.len().min(MAX_NAMED)], ", ");
    let has_secrets = paths.iter().any(|path| beeuni_manifest::is_env_file(path));
    let advice = if has_secrets { " `beeuni env push` makes secrets of a .env file." } else { "" };
    if paths.is_empty() { View::default() } else { note(format!("Left out: {named}{more}.{advice}")) }
}

fn proposed(Change { number, url, .. }: &Change) -> View {
    text(format!("Shipped to change request #{number}, for a manager to merge: {url}"))
}

fn described(report: &Report, folder: &Folder, host: &str) -> View {
    let Project { project_id, name, default_branch, main_commit, warnings, .. } = &report.project;
    let files = counted(report.files_changed, "file");
    let outcome = match &report.change_request {
        Some(change) => proposed(change),
        None if report.is_new => {
            text(format!("Made the project {name} from this folder: {host}/projects/{project_id}"))
        }
        None if report.files_changed == 0 => text(format!("{name} is up to date.")),
        None => text(format!("Shipped {files} to {name}. {default_branch} is at {main_commit:.12}.")),
    };
    let history =
        report.history_held_back.iter().map(|why| format!("The files were sent without their commits: {why}."));
    let no_manifest = "There is no beeuni.yaml, so the agent gets no secrets. `beeuni init` writes one.";
    let no_manifest = (report.is_new && !folder.has_manifest()).then(|| no_manifest.into());
    let notes = history.chain(no_manifest).chain(warnings.iter().map(|warning| format!("warning: {warning}")));
    notes.fold(outcome.and(left_out(&report.left_out)), View::note)
}
