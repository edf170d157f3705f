use beeuni_api::{
    SessionId,
    changes::PushSession,
    sessions::GetSession,
    upstream::{PushUpstreamBranch, RemoveUpstream, SetUpstream, SyncUpstream, Synced},
};

use super::{prelude::*, projects::described};

commands! {
    /// Sync the default branch with the upstream repository, or push a branch there for a pull request
    Sync: "projects sync" => sync,
    args: {
        /// Its id or name [default: the current project]
        #[arg(value_name = "PROJECT")]
        which: Option<String>,
        /// Commit this session's work, and push its branch
        #[arg(long, value_name = "ID", conflicts_with = "branch")]
        session: Option<SessionId>,
        /// With --session, the message for what is uncommitted [default: the session's title]
        #[arg(long, short, requires = "session")]
        message: Option<String>,
        /// Push this branch
        #[arg(long)]
        branch: Option<String>,
    },
    examples: ["projects sync", "projects sync --session ses_01j9z3v8k2m4n6p8q0r2s4t6v8", "projects sync --branch redesign"],

    /// Link the project to a repository elsewhere, or replace the link's token
    #[command(group = clap::ArgGroup::new("link").required(true).multiple(true))]
    Set: "projects upstream set" => set,
    args: {
        /// Its http or https URL [default: the present one]
        #[arg(group = "link")]
        url: Option<String>,
        /// Read an access token for it from standard input
        #[arg(long, group = "link")]
        token_stdin: bool,
    },
    examples: [
        "projects upstream set https://github.com/acme/shop.git --token-stdin < token.txt",
        "projects upstream set --token-stdin < new-token.txt",
    ],

    /// Unlink the project, and forget the token
    Rm: "projects upstream rm" => remove,
    args: {},
    examples: ["projects upstream rm --project shop"],
}

fn told(synced: Synced) -> View {
    let view = synced
        .pull_request_url
        .iter()
        .fold(text(&synced), |view, url| view.text(format!("Open a pull request: {url}")));
    synced.warnings.iter().fold(view, |view, warning| view.note(format!("warning: {warning}")))
}

async fn sync(cli: &Cli, Sync { which, session, message, branch }: Sync) -> Result {
    let (project_id, branch) = match (session, branch) {
        (Some(session_id), _) => {
            let project_id = cli.call(GetSession { session_id }).await?.project_id;
            let pushed = cli.call(PushSession { session_id, message }).await?;
            pushed
                .left_out
                .iter()
                .try_for_each(|path| cli.note(&format!("Left out {path}, which may hold secrets.")))?;
            (project_id, pushed.branch)
        }
        (None, Some(branch)) => (cli.project_or(which).await?, branch),
        (None, None) => return cli.show(SyncUpstream { project_id: cli.project_or(which).await? }, told).await,
    };
    cli.show(PushUpstreamBranch { project_id, branch }, told).await
}

async fn set(cli: &Cli, Set { url, token_stdin }: Set) -> Result {
    let token = cli.read_key_if(token_stdin, "repository's token")?;
    let linked = |project| described(project).note("Linked. `beeuni projects sync` brings the two in line.");
    cli.show(SetUpstream { project_id: cli.project().await?, url, token }, linked).await
}

async fn remove(cli: &Cli, Rm {}: Rm) -> Result {
    let project = super::projects::fetch(cli, None).await?;
    cli.confirm(&format!("Unlink {} from its upstream, and forget the token?", project.name))?;
    cli.show(RemoveUpstream { project_id: project.project_id }, |_| {
        note("Unlinked. Both repositories stay as they are.")
    })
    .await
}
