//! Sends a folder to its project: as a merge into the default branch, or for a member as a change request.

use std::path::{Path, PathBuf};

use beeuni_api::{
    Name, ProjectId, ProjectRole, SessionId,
    changes::{Change, ChangeStatus, GetChange, OpenChange, PushSession},
    projects::{CreateProject, GetProject, Project},
    users::GetMe,
};
use serde::Serialize;
use serde_json::json;

use super::{prelude::*, projects};
use crate::{
    folder::{Contents, Folder, Link, Remote, Shipped, Store},
    view::counted,
};

/// Only another change of the default branch can overtake a ship.
const MAX_TRIES: usize = 10;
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
        let view = text(files.join("\n")).and(left_out(&contents.left_out));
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
            let advice = "This folder belongs to it. Choose another with `beeuni projects link <name>`.";
            (cli.call(GetProject { project_id }).await.map_err(|failure| advised(failure, &[403, 404], advice))?, false)
        }
        None => (create(cli, &folder.root, name).await?, true),
    };
    if is_new {
        // As if the folder had held the starter files, so that its own take their place.
        let starter = Shipped { snapshot: project.main_commit.clone(), start: None, change: None };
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

fn title(message: &Option<String>) -> Option<String> {
    Some(message.as_deref()?.trim().lines().next()?.chars().take(200).collect())
}

struct Shipment<'a> {
    cli: &'a Cli,
    store: &'a Store,
    project: Project,
    remote: Remote,
    arguments: Ship,
}

impl Shipment<'_> {
    /// Also returns what the next ship starts from, unless nothing was sent.
    async fn send(&self, contents: &Contents<'_>, mut last: Option<Shipped>) -> Result<(Option<Shipped>, Report)> {
        let (project_id, main) = (self.project.project_id, self.fetch(&self.project.default_branch, "main")?);
        // One that the project no longer has, as after a force-push, must not come back through this folder.
        if let Some(Shipped { snapshot, change, .. }) = &last
            && !self.store.holds(&main, snapshot)?
            && (change.is_none() || self.store.fetch(&self.remote, snapshot, "proposed").is_err())
        {
            last = None;
        }
        let last_change = last.as_ref().and_then(|last| last.change);
        let message = self.arguments.message.as_deref().filter(|message| !message.trim().is_empty());
        let snapshot = contents.commit(&main, last, message.unwrap_or("Ship the local folder"))?;

        let mut shipped = Some(snapshot.shipped.clone());
        let (files_changed, change_request) = match self.project.role {
            ProjectRole::Manager => (self.land(main, &snapshot.shipped.snapshot)?, None),
            _ => {
                let (files_changed, change) = self.propose(&main, &snapshot.shipped.snapshot, last_change).await?;
                shipped = change.as_ref().map(|change| Shipped { change: Some(change.number), ..snapshot.shipped });
                (files_changed, change)
            }
        };
        let (project, left_out) = (self.cli.call(GetProject { project_id }).await?, contents.left_out.clone());
        let history_held_back = snapshot.held_back;
        Ok((shipped, Report { project, is_new: false, files_changed, left_out, history_held_back, change_request }))
    }

    fn fetch(&self, branch: &str, name: &str) -> Result<String> {
        self.store.fetch(&self.remote, &format!("refs/heads/{branch}"), name)
    }

    /// Returns how many files changed.
    fn land(&self, mut main: String, snapshot: &str) -> Result<usize> {
        let (branch, mut tries) = (&self.project.default_branch, 1);
        loop {
            let merged = self.merge(branch, &main, snapshot)?;
            let refusal = if merged == main { None } else { self.store.push(&self.remote, &merged, branch)? };
            let Some(refusal) = refusal else { return self.store.count_changes(&main, &merged) };
            let now = self.fetch(branch, "main")?;
            if now == main || tries == MAX_TRIES {
                return Err(refused(&refusal));
            }
            (main, tries) = (now, tries + 1);
        }
    }

    /// Adds to the folder's last change request while that is open.
    async fn propose(&self, main: &str, snapshot: &str, last: Option<u32>) -> Result<(usize, Option<Change>)> {
        let project_id = self.project.project_id;
        let mut merged = self.merge(&self.project.default_branch, main, snapshot)?;
        let mut branch = format!("ship/{}", &merged[..12]);
        let last = match last {
            Some(number) => Some(self.cli.call(GetChange { project_id, number, peek: Some(true) }).await?.change),
            None => None,
        };
        match last.filter(|change| change.status == ChangeStatus::Open) {
            Some(open) => {
                branch = open.branch;
                let tip = self.fetch(&branch, "proposed")?;
                merged = if self.store.holds(&tip, snapshot)? { tip } else { self.merge(&branch, &tip, &merged)? };
            }
            None if self.store.count_changes(main, &merged)? == 0 => return Ok((0, None)),
            None => {}
        }
        if let Some(refusal) = self.store.push(&self.remote, &merged, &branch)? {
            return Err(refused(&refusal));
        }
        let open =
            OpenChange { project_id, branch: Some(branch), title: title(&self.arguments.message), description: None };
        Ok((self.store.count_changes(main, &merged)?, Some(self.cli.call(open).await?.change)))
    }

    fn merge(&self, branch: &str, theirs: &str, mine: &str) -> Result<String> {
        let kept =
            self.arguments.keep_mine.iter().map(|kept| Path::new(kept).strip_prefix(".").unwrap_or(kept.as_ref()));
        let mine_wins = |path: &str| kept.clone().any(|kept| Path::new(path).starts_with(kept));
        self.store.merge(theirs, mine, mine_wins)?.map_err(|paths| {
            Failure::Failed(format!(
                "Nothing was sent. These files were changed both here and on {branch}:\n  {}\n\
                 In a clone, commit and `git pull`. Otherwise read each with `beeuni files cat <path> --ref {branch}`, \
                 work its changes into yours, and ship with `--keep-mine <path>`.",
                paths.join("\n  ")
            ))
        })
    }
}

fn refused(reason: &str) -> Failure {
    Failure::Failed(format!("The project refused the folder, and nothing changed. {reason}"))
}

fn left_out(paths: &[String]) -> View {
    let more = if paths.len() > MAX_NAMED { format!(" and {} more", paths.len() - MAX_NAMED) } else { String::new() };
    let named = paths[..paths.len().min(MAX_NAMED)].join(", ");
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
