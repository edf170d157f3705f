//! Runs the CLI as a process. Only here is the environment read.

use std::{
    env,
    io::{self, IsTerminal, Write},
    process::ExitCode,
    sync::Arc,
};

use beeuni_api::{Client, Plaintext};

use crate::{
    browser::Browser,
    context::Cli,
    failure::{Failure, Result},
    folder::{Folder, Link},
    http::HttpTransport,
    machine::{Machine, Terminal},
    parse::{Invocation, Runner, parse},
    saved::{Home, Host},
    streams::{Stream, Streams},
};

/// Runs the command in this process's arguments. `add_own` adds the binary's own commands to the help.
pub fn main(add_own: fn(clap::Command) -> clap::Command) -> ExitCode {
    let argv: Vec<_> = env::args_os().skip(1).collect();
    let runner = Runner::Process { add_own, wraps_help: io::stdout().is_terminal() };
    streams().conclude(parse(&argv, runner).and_then(|invocation| run(invocation, add_own))).into()
}

fn run(Invocation { body, flags, arguments }: Invocation, add_own: fn(clap::Command) -> clap::Command) -> Result {
    let machine = machine(flags.host.clone(), add_own)?;
    let mut client = Client::new(Arc::new(HttpTransport::to(&machine.host)?));
    if let Some(token) = &machine.token {
        client = client.with_token(token.expose()).map_err(|problem| Failure::Failed(problem.detail))?;
    }
    let cli = Cli {
        client,
        streams: streams(),
        flags,
        given_project: variable("BEEUNI_PROJECT_ID"),
        given_session: variable("BEEUNI_SESSION_ID"),
        machine: Some(machine),
    };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime.map_err(|error| Failure::Failed(format!("Cannot start ({error}).")))?;
    match runtime.block_on((body.run)(&cli, arguments)) {
        Err(Failure::Problem(problem)) if problem.code == "unauthenticated" => Err(cli.machine()?.not_signed_in()),
        outcome => outcome,
    }
}

fn machine(asked_host: Option<Host>, add_own_commands: fn(clap::Command) -> clap::Command) -> Result<Machine> {
    let home = Home { file: dirs::config_dir().map(|folder| folder.join("beeuni").join("cli.json")) };
    let mut saved = home.load()?;
    let given_host: Option<Host> = variable("BEEUNI_API_URL")
        .map(|url| url.parse().map_err(|cause| Failure::Usage(format!("BEEUNI_API_URL: {cause}"))))
        .transpose()?;
    let host =
        asked_host.map(|asked| saved.resolve(asked)).or(given_host.clone()).or(saved.host.clone()).unwrap_or_default();

    // A token goes only to the server that it was given or saved for.
    let given_token = variable("BEEUNI_TOKEN").filter(|_| given_host.is_none_or(|given| given == host));
    let linked = Folder::current().ok().and_then(|folder| Link::of(&folder, &saved).on(&host, &saved));
    let for_host = saved.hosts.remove(&host).unwrap_or_default();
    Ok(Machine {
        host,
        token_is_from_environment: given_token.is_some(),
        token: given_token.map(Plaintext::from).or(for_host.token),
        choices: for_host.choices,
        linked,
        home,
        cache: dirs::cache_dir().map(|folder| folder.join("beeuni")),
        browser: browser(),
        add_own_commands,
        terminal: (io::stdin().is_terminal() && io::stderr().is_terminal()).then(|| Terminal { can_draw: !is_dumb() }),
    })
}

fn browser() -> Option<Browser> {
    let is_set = |name| variable(name).is_some();
    let has_desktop = cfg!(any(windows, target_os = "macos")) || is_set("DISPLAY") || is_set("WAYLAND_DISPLAY");
    let is_remote = is_set("SSH_CONNECTION") || is_set("SSH_TTY");
    variable("BROWSER").map(Browser::Named).or(has_desktop.then_some(Browser::Desktop)).filter(|_| !is_remote)
}

fn variable(name: &str) -> Option<String> {
    Some(env::var_os(name)?.to_string_lossy().trim().to_owned()).filter(|value| !value.is_empty())
}

fn is_dumb() -> bool {
    variable("TERM").as_deref() == Some("dumb")
}

fn streams() -> Streams {
    Streams {
        stdout: stream(io::stdout().is_terminal(), |bytes| io::stdout().write_all(bytes).and(io::stdout().flush())),
        // A note that nobody reads must not end the command.
        stderr: stream(io::stderr().is_terminal(), |bytes| io::stderr().write_all(bytes).or(Ok(()))),
    }
}

fn stream(is_terminal: bool, sink: fn(&[u8]) -> io::Result<()>) -> Stream {
    let has_colour = is_terminal && variable("NO_COLOR").is_none() && !is_dumb();
    Stream { sink: Box::new(sink), is_terminal, has_colour, max_bytes: usize::MAX }
}
