use std::{
    net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr},
    num::NonZeroU16,
    str::FromStr,
};

use beeuni_api::{
    Problem, SessionId, excerpt,
    ports::{ConnectPort, GetPreview, ListPorts, Preview},
    socket::pipe,
};
use futures_util::{StreamExt, stream};
use serde_json::json;
use tokio::{
    net::{TcpListener, TcpStream},
    task::JoinSet,
};

use super::prelude::*;

commands! {
    /// Print the link that shows a port of a session's sandbox in a browser, or list the ports that listen
    ShowPreview: "sessions preview" | "ports" => preview,
    args: {
        /// The session's id [default: the current session], and the port
        #[arg(value_name = "SESSION] [PORT", num_args = 0..=2)]
        words: Vec<String>,
        #[arg(long, short, hide = true)]
        port: Option<String>,
        /// Open it in this machine's browser too
        #[arg(long)]
        open: bool,
    },
    needs: [needs::BROWSER.with("open")],
    examples: ["sessions preview $SESSION", "sessions preview $SESSION 5173"],

    /// Bring ports of a session's sandbox to this machine, for any protocol over TCP, until Ctrl-C
    Forward: "sessions forward" => forward,
    args: {
        /// The session's id [default: the current session], and each port as PORT, or as LOCAL:PORT for another
        /// number here. A LOCAL of 0 takes a free one [default: all that listen]
        #[arg(value_name = "SESSION] [PORT")]
        words: Vec<String>,
        #[arg(long, short, hide = true)]
        port: Vec<String>,
    },
    needs: [needs::TERMINAL],
    examples: ["sessions forward $SESSION 5432", "sessions forward $SESSION 8080:3000 9229"],
}

rows! {
    Preview: |preview| {
        "Port" => preview.port,
        "Program" => preview.program,
        "URL" => preview.url,
    }
}

const NONE_LISTENS: &str = "Nothing listens in the sandbox. Start a server there.";

/// Takes the session's id out of the arguments, wherever it stands.
fn take_session(cli: &Cli, words: &mut Vec<String>) -> Result<SessionId> {
    match words.iter().position(|word| word.starts_with("ses")) {
        Some(position) => words.remove(position).parse().map_err(usage),
        None => WhichSession::default().id(cli),
    }
}

fn number<T: FromStr>(text: &str) -> Result<T> {
    let wrong = || Failure::Usage(format!("{} is not a port. Give a number from 1 to 65535.", excerpt(text)));
    text.parse().map_err(|_| wrong())
}

async fn preview(cli: &Cli, ShowPreview { mut words, port, open }: ShowPreview) -> Result {
    let session_id = take_session(cli, &mut words)?;
    words.extend(port);
    let shown = match &words[..] {
        [] => {
            let list = cli.call(ListPorts { session_id }).await?;
            cli.print(&list, table(&list.ports, NONE_LISTENS))?;
            list.ports.into_iter().next()
        }
        [port] => {
            let preview = cli.call(GetPreview { session_id, port: number(port)? }).await?;
            let mut view = text(&preview.url);
            if !preview.is_listening {
                view = view.note(format!("Nothing listens on port {port} yet. The link works once something does."));
            }
            cli.print(&preview, view)?;
            Some(preview)
        }
        _ => return Err(Failure::Usage("Give one port, or none to list them all.".into())),
    };
    let Some(Preview { url, note, .. }) = shown else { return Ok(()) };
    note.map_or(Ok(()), |note| cli.note(&note))?;
    if open {
        let failed = || Failure::Failed("Cannot start a browser here. Open the link yourself.".into());
        cli.machine()?.browser.as_ref().filter(|browser| browser.open(&url)).ok_or_else(failed)?;
    }
    Ok(())
}

struct Mapping {
    /// Without it, the same number if that is free.
    local: Option<u16>,
    port: NonZeroU16,
}

impl Mapping {
    fn parse(text: &str) -> Result<Self> {
        Ok(match text.split_once(':') {
            Some(("", port)) => Self { local: Some(0), port: number(port)? },
            Some((local, port)) => Self { local: Some(number(local)?), port: number(port)? },
            None => Self { local: None, port: number(text)? },
        })
    }

    /// On both loopbacks where there are two, since `localhost` may mean either.
    async fn listen(&self) -> Result<(u16, Vec<TcpListener>)> {
        let bind = |address: IpAddr, port| TcpListener::bind(SocketAddr::new(address, port));
        let wanted = self.local.unwrap_or(self.port.get());
        let mut bound = bind(Ipv4Addr::LOCALHOST.into(), wanted).await;
        if bound.is_err() && self.local.is_none() {
            bound = bind(Ipv4Addr::LOCALHOST.into(), 0).await;
        }
        let (local, listener) = bound.and_then(|it| Ok((it.local_addr()?.port(), it))).map_err(|error| {
            Failure::Failed(format!(
                "Cannot listen on port {wanted} ({error}). Give another, or 0:{} for a free one.",
                self.port
            ))
        })?;
        Ok((local, [listener].into_iter().chain(bind(Ipv6Addr::LOCALHOST.into(), local).await).collect()))
    }
}

async fn forward(cli: &Cli, Forward { mut words, port }: Forward) -> Result {
    let session_id = take_session(cli, &mut words)?;
    let mut mappings = words.iter().chain(&port).map(|word| Mapping::parse(word)).collect::<Result<Vec<_>>>()?;
    let listening = cli.call(ListPorts { session_id }).await?.ports;
    if mappings.is_empty() {
        mappings.extend(listening.iter().map(|preview| Mapping { local: None, port: preview.port }));
    }
    if mappings.is_empty() {
        return Err(Failure::Failed(format!("{NONE_LISTENS} Or name the port that it will take.")));
    }

    let (mut callers, mut forwards, mut view) = (Vec::new(), Vec::new(), View::default());
    for mapping in mappings {
        let (port, (local, listeners)) = (mapping.port, mapping.listen().await?);
        let accept = move |listener: TcpListener| async move { Some(((listener.accept().await, port), listener)) };
        callers.extend(listeners.into_iter().map(|listener| stream::unfold(listener, accept).boxed()));
        forwards.push(json!({ "local_port": local, "port": port }));
        view = view.text(format!("Forwarding 127.0.0.1:{local} to port {port}"));
    }
    cli.print(&json!({ "forwards": forwards }), view.note("Ctrl-C ends it."))?;

    let (mut callers, mut connections) = (stream::select_all(callers), JoinSet::new());
    let mut interrupted = std::pin::pin!(cli.interrupted());
    loop {
        tokio::select! {
            () = &mut interrupted => return Ok(()),
            Some((accepted, port)) = callers.next() => {
                let failed = |error| Failure::Failed(format!("Cannot take a connection ({error}). Start it again."));
                connections.spawn(carry(cli.client.clone(), ConnectPort { session_id, port }, accepted.map_err(failed)?.0));
            }
            Some(Ok(Err(problem))) = connections.join_next() => match problem.status {
                401 | 403 | 404 => return Err(problem.into()),
                _ => cli.streams.stderr.line(&problem.detail)?,
            },
        }
    }
}

async fn carry(client: beeuni_api::Client, input: ConnectPort, caller: TcpStream) -> std::result::Result<(), Problem> {
    let _ = caller.set_nodelay(true);
    pipe(client.call(input).await?, caller, |_| {}).await
}
