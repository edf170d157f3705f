use beeuni_api::{
    Name, ProjectId,
    projects::{
        CreateProject, DeleteProject, DeletedProject, GetProject, ListDeletedProjects, Project, ProjectList,
        ProjectSummary, RestoreProject, UpdateProject,
    },
};

use super::prelude::*;
use crate::saved::Choices;

commands! {
    /// Create a project, from the starter template or from a git repository
    Create: "projects create" => create,
    args: {
        /// What to call it
        name: Name,
        /// The http or https URL of a repository to import
        #[arg(long, value_name = "URL")]
        from: Option<String>,
        /// Read a private repository's access token from standard input
        #[arg(long, requires = "from")]
        token_stdin: bool,
    },
    examples: [
        "projects create website",
        "projects create api --from https://github.com/acme/api.git --token-stdin < token.txt",
    ],

    /// List the projects that you can open
    Ls: "projects ls" => list,
    args: {
        /// List those that were deleted and can be restored
        #[arg(long)]
        deleted: bool,
    },
    examples: ["projects ls"],

    /// Show a project's settings and git URL
    Info: "projects info" => info,
    args: {
        /// Its id or name [default: the current project]
        name: Option<String>,
    },
    examples: ["projects info website"],

    /// Choose the project, and with it the account, for later commands
    Use: "projects use" => choose,
    args: {
        /// Its id or name
        name: String,
    },
    needs: [needs::SAVED_CHOICE],
    examples: ["projects use website"],

    /// Change a project's settings
    #[command(group = clap::ArgGroup::new("change").required(true).multiple(true))]
    Set: "projects set" => set,
    args: {
        /// Its id or name [default: the current project]
        #[arg(value_name = "PROJECT")]
        which: Option<String>,
        /// A new name
        #[arg(long, group = "change")]
        name: Option<Name>,
        /// As <provider>/<model>, or "" for the account's default
        #[arg(long, group = "change", value_name = "MODEL")]
        default_model: Option<String>,
        /// With false, managers can force-push the default branch
        #[arg(long, group = "change", value_name = "BOOL")]
        protect_main: Option<bool>,
    },
    examples: ["projects set website --name shop"],

    /// Delete a project. It can be restored for 30 days
    Rm: "projects rm" => remove,
    args: {
        /// Its id or name
        #[arg(required_unless_present = "project")]
        name: Option<String>,
    },
    examples: ["projects rm website"],

    /// Bring back a deleted project
    Restore: "projects restore" => restore,
    args: {
        /// Its id or name
        name: String,
    },
    examples: ["projects restore website"],
}

named!(DeletedProject: "deleted project", project_id: ProjectId, name, "projects ls --deleted");

rows! {
    ProjectSummary: |project| {
        "ID" => project.project_id,
        "Name" => project.name,
        "Role" => project.role,
        "Account" => project.account_id,
    }
    DeletedProject: |project| {
        "ID" => project.project_id,
        "Name" => project.name,
        "Deleted" => time(project.deleted_at),
        "Kept until" => time(project.purge_at),
    }
    Project: |project| {
        "ID" => project.project_id,
        "Name" => project.name,
        "Account" => project.account_id,
        "Your role" => project.role,
        "Git URL" => project.git_url,
        "Default branch" => project.default_branch,
        "Commit" => project.main_commit,
        "Protected" => project.protect_main,
        "Default model" => project.default_model,
        "Upstream" => project.upstream_url,
        "Created" => time(project.created_at),
    }
}

pub fn described(project: Project) -> View {
    project.warnings.iter().fold(details(&project), |view, warning| view.note(format!("warning: {warning}")))
}

pub async fn fetch(cli: &Cli, name: Option<String>) -> Result<Project> {
    cli.call(GetProject { project_id: cli.project_or(name).await? }).await
}

async fn create(cli: &Cli, Create { name, from, token_stdin }: Create) -> Result {
    let token = cli.read_key_if(token_stdin, "repository's token")?;
    cli.show(CreateProject { account_id: cli.account().await?, name, from, token }, described).await
}

async fn list(cli: &Cli, Ls { deleted }: Ls) -> Result {
    if deleted {
        return cli.show(ListDeletedProjects {}, |reply| table(&reply.projects, "No deleted projects.")).await;
    }
    let reply = ProjectList { projects: cli.projects().await? };
    cli.print(&reply, table(&reply.projects, "No projects. Make one with `beeuni projects create <name>`."))
}

async fn info(cli: &Cli, Info { name }: Info) -> Result {
    cli.show(GetProject { project_id: cli.project_or(name).await? }, described).await
}

async fn choose(cli: &Cli, Use { name }: Use) -> Result {
    let (machine, project) = (cli.machine()?, fetch(cli, Some(name)).await?);
    machine.choose(Choices { account_id: Some(project.account_id), project_id: Some(project.project_id) })?;
    let view = note(format!("Now using the project {}.", project.name));
    match machine.linked.is_some_and(|linked| linked.project_id != Some(project.project_id)) {
        true => cli.print(&project, view.note("This folder keeps its own, until `beeuni projects link` changes that.")),
        false => cli.print(&project, view),
    }
}

async fn set(cli: &Cli, Set { which, name, default_model, protect_main }: Set) -> Result {
    let project_id = cli.project_or(which).await?;
    cli.show(UpdateProject { project_id, name, default_model, protect_main }, described).await
}

async fn remove(cli: &Cli, Rm { name }: Rm) -> Result {
    let Project { project_id, name, .. } = fetch(cli, name).await?;
    cli.confirm(&format!("Delete the project {name}?"))?;
    let undo = format!("Deleted {name}. For 30 days, `beeuni projects restore {project_id}` brings it back.");
    cli.show(DeleteProject { project_id }, |_| note(undo)).await?;
    match cli.machine.as_ref().filter(|machine| machine.choices.project_id == Some(project_id)) {
        Some(machine) => machine.choose(Choices { project_id: None, ..machine.choices }),
        None => Ok(()),
    }
}

async fn restore(cli: &Cli, Restore { name }: Restore) -> Result {
    let project_id = id_of(&name, async { Ok(cli.call(ListDeletedProjects {}).await?.projects) }).await?;
    cli.show(RestoreProject { project_id }, |project| note(format!("Restored {}.", project.name))).await
}
