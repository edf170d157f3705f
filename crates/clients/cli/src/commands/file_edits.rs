use beeuni_api::{
    ProjectId,
    browse::BrowseRepository,
    changes::Edited,
    files::{DeleteRepositoryFile, EntryKind, WriteRepositoryFile},
    history::short,
};

use super::{changes::unless_proposed, prelude::*};
use crate::machine::Machine;

commands! {
    /// Add or replace a text file on the default branch, by a commit or a change request
    Write: "files write" => write,
    args: {
        #[command(flatten)]
        edit: Edit,
        /// Its text [default: standard input, as it is]
        #[arg(long, allow_hyphen_values = true)]
        content: Option<String>,
    },
    examples: ["files write docs/notes.md --message 'Start the notes' < notes.md"],

    /// Delete a file from the default branch, by a commit or a change request
    Rm: "files rm" => remove,
    args: {
        #[command(flatten)]
        edit: Edit,
    },
    examples: ["files rm docs/notes.md"],
}

#[derive(clap::Args)]
#[group(skip)]
struct Edit {
    /// Its path in the repository
    path: String,
    /// For the commit
    #[arg(long, short)]
    message: Option<String>,
    /// Only if the file is still at this version, which is git's id of its content
    #[arg(long, value_name = "ID")]
    if_version: Option<String>,
    /// Open a change request, even if you may commit
    #[arg(long)]
    propose: bool,
}

/// The version that was given, or the present one once the person has agreed to lose it.
async fn version(cli: &Cli, project_id: ProjectId, edit: &Edit, verb: &str) -> Result<String> {
    if let Some(version) = &edit.if_version {
        return Ok(version.clone());
    }
    let present = BrowseRepository { project_id, path: Some(edit.path.clone()), r#ref: None, offset: None };
    let present = cli.call(present).await?;
    if present.kind != EntryKind::File {
        return Err(Failure::Failed(format!("{} is a {}. Name one file.", edit.path, present.kind)));
    }
    cli.confirm(&format!("{verb} {}?", edit.path))?;
    Ok(present.version)
}

fn told(Edited { commit, change_request }: Edited) -> View {
    let landed = commit.map_or("The file says that already.".into(), |commit| format!("Committed {}.", short(&commit)));
    unless_proposed(change_request.as_ref(), note(landed))
}

async fn write(cli: &Cli, Write { edit, content }: Write) -> Result {
    let piped = cli.machine.as_ref().filter(|_| content.is_none()).map(Machine::read_input).transpose()?;
    let content = content.or(piped.filter(|text| !text.is_empty()));
    let content = content.ok_or_else(|| Failure::Usage("Give the text with --content, or pipe it in.".into()))?;
    let project_id = cli.project().await?;
    let version = match version(cli, project_id, &edit, "Replace").await {
        Err(Failure::Problem(problem)) if problem.status == 404 => None,
        version => Some(version?),
    };
    let Edit { path, message, propose, .. } = edit;
    cli.show(WriteRepositoryFile { project_id, path, content, version, message, propose: Some(propose) }, told).await
}

async fn remove(cli: &Cli, Rm { edit }: Rm) -> Result {
    let project_id = cli.project().await?;
    let version = version(cli, project_id, &edit, "Delete").await?;
    let Edit { path, message, propose, .. } = edit;
    cli.show(DeleteRepositoryFile { project_id, path, version, message, propose: Some(propose) }, told).await
}
