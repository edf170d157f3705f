use beeuni_api::{SessionId, sessions::ListSessions};

use super::prelude::*;
use crate::interactive::{Home, SessionView, full_screen};

commands! {
    /// Open a session on the full screen: its conversation, live, with its diff and a shell
    Connect: "connect" | "attach" => |cli, Connect { session }| connect(cli, session),
    args: {
        /// The session's id [default: the current session, or else your newest in the project]
        session: Option<SessionId>,
    },
    needs: [needs::TERMINAL],
    examples: ["connect", "connect $SESSION"],

    /// The same as `beeuni connect`
    SessionsConnect: "sessions connect" | "attach" => |cli, SessionsConnect { session }| connect(cli, session),
    args: {
        /// The session's id [default: the current session, or else your newest in the project]
        session: Option<SessionId>,
    },
    needs: [needs::TERMINAL],
    examples: ["sessions connect $SESSION"],

    /// Work on the full screen: projects, sessions, and reviewing what waits for you
    Tui: "tui" | "t" => tui,
    args: {},
    needs: [needs::TERMINAL],
    examples: ["tui", "tui --project website"],
}

fn require_screen(cli: &Cli, instead: &str) -> Result {
    let missing = || Failure::Usage(format!("This needs an interactive terminal, and no --json. Use {instead}."));
    cli.has_screen().then_some(()).ok_or_else(missing)
}

async fn connect(cli: &Cli, session: Option<SessionId>) -> Result {
    require_screen(cli, "`beeuni sessions log` or `beeuni chat --prompt`")?;
    let session_id = match session.or(cli.current_session()?) {
        Some(session_id) => session_id,
        None => newest_session(cli).await?,
    };
    let view = SessionView::open(cli.client.clone(), session_id).await?;
    if let Some(unsent) = full_screen(cli, Box::new(view)).await? {
        return Err(Failure::Failed(unsent.into_text()));
    }
    cli.note(&format!("Come back with `beeuni connect {session_id}`."))
}

async fn newest_session(cli: &Cli) -> Result<SessionId> {
    let list = ListSessions {
        project_id: cli.project().await?,
        query: None,
        mine: Some(true),
        deleted: None,
        limit: Some(1),
        cursor: None,
    };
    let none = || Failure::Failed("You have no session in this project. Start one with `beeuni chat`.".into());
    cli.call(list).await?.sessions.first().map(|newest| newest.session_id).ok_or_else(none)
}

async fn tui(cli: &Cli, _: Tui) -> Result {
    require_screen(cli, "`beeuni sessions ls` or `beeuni review ls`")?;
    let (projects, current) = (cli.projects().await?, cli.project().await);
    // With none to go by, the list of projects comes first.
    let project_id = if cli.named_project().is_some() { Some(current?) } else { current.ok() };
    let project = projects.into_iter().find(|project| Some(project.project_id) == project_id);
    full_screen(cli, Box::new(Home::new(cli.client.clone(), project))).await.map(drop)
}
