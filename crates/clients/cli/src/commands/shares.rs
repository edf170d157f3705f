use beeuni_api::shares::{DismissWriter, GetSharing, ShareLevel, ShareSession, Sharing, UnshareSession, WHOLE_PROJECT};

use super::prelude::*;

commands! {
    /// Share a session with a person, a group or the project. Without --with, show whom it is shared with
    Share: "sessions share" => share,
    args: {
        #[command(flatten)]
        session: WhichSession,
        /// An email address, group:<name>, service:<name>, or project
        #[arg(long, value_name = "WHO")]
        with: Option<String>,
        /// Let them also send messages and use its sandbox. Once they do, it loses your own connector accounts
        #[arg(long, requires = "with")]
        write: bool,
    },
    examples: ["sessions share $SESSION --with project", "sessions share $SESSION --with noor@example.com --write"],

    /// Stop sharing a session with a person, a group or the project
    Unshare: "sessions unshare" => unshare,
    args: {
        #[command(flatten)]
        session: WhichSession,
        /// As it was given to `sessions share`
        #[arg(long, value_name = "WHO")]
        with: String,
    },
    examples: ["sessions unshare $SESSION --with group:support"],

    /// Let a session go on without a writer who has lost the access that it needs
    Dismiss: "sessions dismiss" => dismiss,
    args: {
        #[command(flatten)]
        session: WhichSession,
        /// Their email address or user id
        #[arg(long, value_name = "WHO")]
        writer: String,
    },
    examples: ["sessions dismiss $SESSION --writer noor@example.com"],
}

struct Listed(String, ShareLevel);

rows! {
    Listed: |Listed(with, level)| { "With" => with, "May" => level }
}

fn view(Sharing { project, shares, writers, .. }: Sharing) -> View {
    let named = shares.into_iter().map(|share| Listed(share.principal.name, share.level));
    let all: Vec<_> = project.map(|level| Listed(WHOLE_PROJECT.into(), level)).into_iter().chain(named).collect();
    writers.into_iter().fold(table(&all, "It is private. Share it with `--with <who>`."), |view, writer| {
        view.note(match writer.obstacle {
            Some(lack) => format!("{} has written to it and {lack}, so it cannot run.", writer.email),
            None => format!("{} has written to it, so it can do no more than they can.", writer.email),
        })
    })
}

async fn share(cli: &Cli, Share { session, with, write }: Share) -> Result {
    let session_id = session.id(cli)?;
    match with {
        Some(with) => {
            cli.show(ShareSession { session_id, with, level: write.then_some(ShareLevel::Write) }, view).await
        }
        None => cli.show(GetSharing { session_id }, view).await,
    }
}

async fn unshare(cli: &Cli, Unshare { session, with }: Unshare) -> Result {
    cli.show(UnshareSession { session_id: session.id(cli)?, with }, view).await
}

async fn dismiss(cli: &Cli, Dismiss { session, writer }: Dismiss) -> Result {
    let session_id = session.id(cli)?;
    cli.confirm(&format!("Drop the queued messages of {writer}, and let what they wrote run with your access?"))?;
    let done = note(format!("It goes on without {writer} at the next message."));
    cli.show(DismissWriter { session_id, writer }, |_| done).await
}
