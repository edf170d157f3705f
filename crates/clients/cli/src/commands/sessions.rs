use beeuni_api::{
    Name, SessionId,
    sessions::{
        DeleteSession, ForkSession, GetSession, InterruptSession, ListSessions, RenameSession, RestoreSession, Session,
        StartSession, StopSession, WakeSession,
    },
};

use super::prelude::*;

commands! {
    /// Start a session, and print its id. It does not wait for the agent
    New: "sessions new" => new,
    args: {
        /// The first message. Without one, the agent does not run
        #[arg(long, allow_hyphen_values = true)]
        prompt: Option<String>,
        /// Its title [default: the start of the first message]
        #[arg(long)]
        name: Option<Name>,
        /// An agent of beeuni.yaml [default: its default_agent]
        #[arg(long)]
        agent: Option<String>,
        /// As <provider>/<model> [default: the agent's, the project's or the account's]
        #[arg(long)]
        model: Option<String>,
    },
    examples: ["sessions new --prompt 'Fix the failing test'"],

    /// List your sessions in the project, and those shared with you, newest first
    Ls: "sessions ls" => list,
    args: {
        /// Only those with each of these words in the title, or in a message that was sent to them
        #[arg(long, visible_alias = "query", value_name = "WORDS")]
        search: Option<String>,
        /// Only your own
        #[arg(long)]
        mine: bool,
        /// Only those that others have shared with you
        #[arg(long, conflicts_with_all = ["mine", "deleted"])]
        shared: bool,
        /// List those that were deleted and can be restored
        #[arg(long)]
        deleted: bool,
        /// How many: 20 by default, 200 at most
        #[arg(long)]
        limit: Option<u32>,
        /// Where the page before ended
        #[arg(long)]
        cursor: Option<SessionId>,
    },
    examples: ["sessions ls", "sessions ls --search 'checkout test'"],

    /// Show a session's status, agent and branch
    Info: "sessions info" => info,
    args: { #[command(flatten)] session: WhichSession },
    examples: ["sessions info $SESSION"],

    /// End the turn that is running. Queued messages still run
    Interrupt: "sessions interrupt" => interrupt,
    args: { #[command(flatten)] session: WhichSession },
    examples: ["sessions interrupt $SESSION"],

    /// Start a stopped session's sandbox, and go on with its queue
    Start: "sessions start" => start,
    args: { #[command(flatten)] session: WhichSession },
    examples: ["sessions start $SESSION"],

    /// Stop a session's turn and commands. Its disk, branch and transcript are kept
    Stop: "sessions stop" => stop,
    args: { #[command(flatten)] session: WhichSession },
    examples: ["sessions stop $SESSION"],

    /// Start a new session with this one's disk and conversation, on a branch of its own, and print its id
    Fork: "sessions fork" => fork,
    args: {
        #[command(flatten)]
        session: WhichSession,
        /// Its title [default: the original's, and "(fork)"]
        #[arg(long)]
        name: Option<Name>,
    },
    examples: ["sessions fork $SESSION --name 'Try it with Redis'"],

    /// Change a session's title
    #[command(allow_missing_positional = true)]
    Rename: "sessions rename" => rename,
    args: {
        #[command(flatten)]
        session: WhichSession,
        /// The new title
        name: Name,
    },
    examples: ["sessions rename $SESSION 'Checkout bug'"],

    /// Delete a session. It can be restored for 30 days
    Rm: "sessions rm" => remove,
    args: { #[command(flatten)] session: WhichSession },
    examples: ["sessions rm $SESSION"],

    /// Bring back a deleted session
    Restore: "sessions restore" => restore,
    args: { #[command(flatten)] session: WhichSession },
    examples: ["sessions restore $SESSION"],
}

struct InFull(Session);

rows! {
    Session: |session| {
        "ID" => session.session_id,
        "Status" => session.status,
        "Turn" => session.turn,
        "Agent" => session.agent,
        "Updated" => time(session.updated_at),
        "Title" => session.title,
        "Owner" => session.owner,
    }
    InFull: |InFull(session)| {
        "ID" => session.session_id,
        "Title" => session.title,
        "Project" => session.project_id,
        "Status" => session.status,
        "Turn" => session.turn,
        "Agent" => session.agent,
        "Model" => session.model,
        "Owner" => session.owner,
        "Branch" => session.branch,
        "URL" => session.url,
        "Last error" => session.last_turn_error,
        "Waiting for" => session.waiting_for.iter().map(|waiting| &waiting.text).collect::<Vec<_>>(),
        "Created" => time(session.created_at),
        "Updated" => time(session.updated_at),
    }
}

fn now(session: Session) -> View {
    note(format!("\"{}\" is {}, and its turn is {}.", session.title, session.status, session.turn))
}

async fn new(cli: &Cli, New { prompt, name, agent, model }: New) -> Result {
    let input = StartSession { project_id: cli.project().await?, prompt, name, agent, model, run_agent: None };
    cli.show(input, |session| text(session.session_id).note(format!("Started {}", session.url))).await
}

async fn list(cli: &Cli, Ls { search, mine, shared, deleted, limit, cursor }: Ls) -> Result {
    let if_empty = match search {
        Some(_) => "No session has these words. Try fewer.",
        None if shared => "Nobody has shared a session with you.",
        None if deleted => "No deleted sessions.",
        None => "No sessions. Start one with `beeuni sessions new`.",
    };
    let (project_id, deleted) = (cli.project().await?, deleted.then_some(true));
    let input =
        ListSessions { project_id, query: search, mine: (mine || shared).then_some(mine), deleted, limit, cursor };
    cli.show(input, |page| table(&page.sessions, if_empty).paged(page.next_cursor)).await
}

async fn info(cli: &Cli, Info { session }: Info) -> Result {
    cli.show(GetSession { session_id: session.id(cli)? }, |session| details(&InFull(session))).await
}

async fn interrupt(cli: &Cli, Interrupt { session }: Interrupt) -> Result {
    cli.show(InterruptSession { session_id: session.id(cli)? }, now).await
}

async fn start(cli: &Cli, Start { session }: Start) -> Result {
    cli.show(WakeSession { session_id: session.id(cli)? }, now).await
}

async fn stop(cli: &Cli, Stop { session }: Stop) -> Result {
    cli.show(StopSession { session_id: session.id(cli)? }, now).await
}

async fn fork(cli: &Cli, Fork { session, name }: Fork) -> Result {
    let input = ForkSession { session_id: session.id(cli)?, name };
    cli.show(input, |fork| text(fork.session_id).note(format!("Forked it into {}", fork.url))).await
}

async fn rename(cli: &Cli, Rename { session, name }: Rename) -> Result {
    if name.parse::<SessionId>().is_ok() {
        return Err(Failure::Usage("Give the new title after the session's id.".into()));
    }
    let input = RenameSession { session_id: session.id(cli)?, name };
    cli.show(input, |session| note(format!("Renamed it to \"{}\".", session.title))).await
}

async fn remove(cli: &Cli, Rm { session }: Rm) -> Result {
    let session_id = session.id(cli)?;
    cli.confirm(&format!("Delete the session {session_id}?"))?;
    let undo = format!("Deleted it. For 30 days, `beeuni sessions restore {session_id}` brings it back.");
    cli.show(DeleteSession { session_id }, |_| note(undo)).await
}

async fn restore(cli: &Cli, Restore { session }: Restore) -> Result {
    let input = RestoreSession { session_id: session.id(cli)? };
    cli.show(input, |session| note(format!("Restored \"{}\".", session.title))).await
}
