//! Gets the work to the server, from wherever the command runs, and opens its change request.

use beeuni_api::{
    ProjectId, SessionId,
    changes::{OpenChange, OpenedChange, PushSession},
    projects::GetProject,
    sessions::GetSession,
};

use super::{super::prelude::*, Open, or_input};

const MAX_BRANCH_WORDS: usize = 6;

pub(super) async fn open(cli: &Cli, Open { title, description, branch, session }: Open) -> Result {
    let description = or_input(cli, description)?;
    let (project_id, branch) = match (branch, session.or(cli.current_session()?)) {
        (Some(branch), _) => (cli.project().await?, branch),
        (None, Some(session_id)) => push_session(cli, session_id, title.clone()).await?,
        (None, None) => push_clone(cli, title.as_deref()).await?,
    };
    cli.show(OpenChange { project_id, branch: Some(branch), title, description }, |OpenedChange { change, is_new }| {
        let (number, title, commit) = (change.number, change.title, change.commit);
        text(change.url).note(match is_new {
            true => format!("Opened #{number}: {title}"),
            false => format!("#{number} is open for this branch, and stands at {commit:.7}."),
        })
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
    let branch = own.unwrap_or_else(|| {
        let words = title.unwrap_or_default().split(|letter: char| !letter.is_ascii_alphanumeric());
        let words = words.filter(|word| !word.is_empty()).take(MAX_BRANCH_WORDS);
        ["cr"].into_iter().chain(words).collect::<Vec<_>>().join("-").to_lowercase()
    });
    if machine.ask_git(&["status", "--porcelain"]).is_some_and(|changes| !changes.is_empty()) {
        cli.note("What is not committed in this folder stays out of the change request.")?;
    }
    machine.git(["push", "--quiet", "--", remote, &format!("HEAD:refs/heads/{branch}")].into_iter())?;
    Ok((project_id, branch))
}
