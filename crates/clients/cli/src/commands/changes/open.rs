//! Gets the work to the server, from wherever the command runs, and opens its change request.

use beeuni_api::{
    ProjectId, SessionId,
    changes::{ChangeStatus, ListChanges, OpenChange, OpenedChange, PushSession},
    projects::GetProject,
    sessions::GetSession,
    users::GetMe,
};

use super::{super::prelude::*, Open, or_input};
use crate::machine::Machine;

const BRANCH_PREFIX: &str = "cr-";
const MAX_BRANCH_WORDS: usize = 6;
const MAX_BRANCH_CHARS: usize = 50;

pub(super) async fn open(cli: &Cli, Open { title, description, branch, session }: Open) -> Result {
    let description = or_input(cli, description)?;
    let (project_id, branch) = match (branch, session.or(cli.current_session()?)) {
        (Some(branch), _) => (cli.project().await?, branch),
        (None, Some(session_id)) => push_session(cli, session_id, title.clone()).await?,
        (None, None) => push_clone(cli, title.as_deref()).await?,
    };
    let input = OpenChange { project_id, branch: Some(branch), title: title.clone(), description: description.clone() };
    cli.show(input, |OpenedChange { change, is_new }| {
        let (number, view) = (change.number, text(change.url));
        if is_new {
            return view.note(format!("Opened #{number}: {}", change.title));
        }
        let view = view.note(format!("#{number} is open for this branch, and stands at {:.7}.", change.commit));
        let differs = |given: Option<String>, kept: &str| given.is_some_and(|given| given.trim() != kept.trim());
        match differs(title, &change.title) || differs(description, &change.description) {
            true => view.note(format!("It keeps its title and description. `beeuni cr edit {number}` changes them.")),
            false => view,
        }
    })
    .await
}

async fn push_session(cli: &Cli, session_id: SessionId, message: Option<String>) -> Result<(ProjectId, String)> {
    let project_id = cli.call(GetSession { session_id }).await?.project_id;
    let pushed = cli.call(PushSession { session_id, message }).await?;
    if !pushed.left_out.is_empty() {
        cli.note(&format!("Left out, since they may hold secrets: {}", pushed.left_out.join(", ")))?;
    }
    Ok((project_id, pushed.branch))
}

/// Pushes only to a remote that the folder already has, so no stranger's repository ends up in a project.
async fn push_clone(cli: &Cli, title: Option<&str>) -> Result<(ProjectId, String)> {
    let Some(machine) = &cli.machine else {
        return Err(Failure::Usage("Pass `session_id`, or name a pushed branch with `--branch <name>`.".into()));
    };
    let named = match cli.named_project() {
        Some(_) => Some(cli.project().await?),
        None => None,
    };
    let remotes = machine.ask_git(&["remote", "--verbose"]).unwrap_or_default();
    let mut hosted = remotes.lines().filter_map(|line| {
        let (name, url) = line.strip_suffix(" (push)")?.split_once('\t')?;
        Some((name, url.split_once("/v1/git/")?.1.split('/').next()?.parse::<ProjectId>().ok()?))
    });
    let (remote, project_id) = hosted.find(|(_, id)| named.is_none_or(|named| named == *id)).ok_or_else(|| {
        let ways =
            "Run it in one, name a pushed branch with --branch or a session with --session, or use `beeuni ship`.";
        Failure::Usage(format!("This folder is no clone of the project. {ways}"))
    })?;

    let main = cli.call(GetProject { project_id }).await?.default_branch;
    let own = machine.ask_git(&["branch", "--show-current"]).filter(|branch| !branch.is_empty() && *branch != main);
    let branch = match own {
        Some(own) => own,
        None if is_ancestor(machine, "HEAD", &format!("refs/remotes/{remote}/{main}")) => {
            return Err(Failure::Failed(format!(
                "This folder has no commit that {main} lacks. Commit your work first."
            )));
        }
        None => match title {
            Some(title) => branch_named_after(machine, title),
            None => earlier_round(cli, machine, project_id).await?.unwrap_or_else(|| {
                branch_named_after(machine, &machine.ask_git(&["log", "-1", "--format=%s"]).unwrap_or_default())
            }),
        },
    };
    if machine.ask_git(&["status", "--porcelain"]).is_some_and(|changes| !changes.is_empty()) {
        cli.note("What is not committed in this folder stays out of the change request.")?;
    }
    machine.git(["push", "--quiet", "--", remote, &format!("HEAD:refs/heads/{branch}")].into_iter()).map_err(|_| {
        let forced = shell_words::join(["git", "push", "--force-with-lease", remote, &format!("HEAD:refs/heads/{branch}")]);
        Failure::Failed(format!(
            "{branch} was not pushed, for the reason above. If you amended or rebased your own commits there, run `{forced}`."
        ))
    })?;
    Ok((project_id, branch))
}

fn is_ancestor(machine: &Machine, older: &str, newer: &str) -> bool {
    machine.ask_git(&["merge-base", "--is-ancestor", "--end-of-options", older, newer]).is_some()
}

/// The branch of the caller's open change request that the present commit adds to.
async fn earlier_round(cli: &Cli, machine: &Machine, project_id: ProjectId) -> Result<Option<String>> {
    let (me, status) = (cli.call(GetMe {}).await?, Some(ChangeStatus::Open));
    let open =
        cli.call(ListChanges { project_id, status, branch: None, limit: Some(200), cursor: None }).await?.changes;
    let mut own =
        open.into_iter().filter(|change| change.author == *me.email && change.branch.starts_with(BRANCH_PREFIX));
    Ok(own.find(|change| is_ancestor(machine, &change.commit, "HEAD")).map(|change| change.branch))
}

fn branch_named_after(machine: &Machine, title: &str) -> String {
    let words = title.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty());
    let mut name = words.take(MAX_BRANCH_WORDS).collect::<Vec<_>>().join("-").to_lowercase();
    beeuni_api::keep_start(&mut name, MAX_BRANCH_CHARS);
    if name.is_empty() {
        name = machine.ask_git(&["rev-parse", "--short", "HEAD"]).unwrap_or_default();
    }
    format!("{BRANCH_PREFIX}{name}")
}
