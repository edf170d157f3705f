//! A clone holds no token. Git asks this binary for one each time, and only for the server that it was cloned from.

use url::Url;

use super::{prelude::*, projects};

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
    let host = machine.host.as_str();
    // The public URL may be another way to this server, and the token is for this one.
    let git_url = Url::parse(&project.git_url)
        .map_err(|error| Failure::Failed(format!("The project's git URL is broken ({error}). Tell the operator.")))?;
    let remote = format!("{host}{}", git_url.path());

    let setting = format!("--config=credential.{host}.helper=");
    let helper = format!("{setting}!{}", shell_words::join([&machine.own_path()?, "git-credential", "--host", host]));
    // The empty value drops the user's other helpers, which would store the token.
    let arguments = ["clone", &setting, &helper, "--", &remote];
    machine.git(arguments.into_iter().chain(folder.as_deref()))?;
    cli.print(&project, note(format!("Cloned {}.", project.name)))
}

async fn credential(cli: &Cli, GitCredential { action }: GitCredential) -> Result {
    if action != "get" {
        return Ok(());
    }
    cli.streams.stdout.text(&format!("username=beeuni\npassword={}\n", cli.machine()?.token()?.expose()))
}
