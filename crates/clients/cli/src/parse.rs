//! From an argv to a command that may run, or to the help, usage error or refusal that answers it.

use std::ffi::OsString;

use clap::{Arg, ArgMatches, Args, FromArgMatches, parser::ValueSource};

use crate::{
    command::{Body, Command},
    commands::{self, GROUPS},
    context::Flags,
    failure::{Failure, Result},
    needs::{ANOTHER_SERVER, Need},
};

#[derive(Clone, Copy)]
pub enum Runner {
    /// `add_own` adds the commands that the binary runs itself, so that one help shows them all.
    Process {
        add_own: fn(clap::Command) -> clap::Command,
        wraps_help: bool,
    },
    Tool,
}

pub struct Invocation {
    pub body: &'static Body,
    pub flags: Flags,
    pub arguments: ArgMatches,
}

pub fn parse(argv: &[OsString], runner: Runner) -> Result<Invocation> {
    // The whole tree costs more to build than most commands take to run, so only help and errors pay for it.
    let named = || tree(commands::all().filter(|command| is_named(command, argv)), runner);
    let Ok(matches) = named().try_get_matches_from(argv) else {
        if let Runner::Tool = runner {
            // A refusal is more use than a usage error, which would only lead to it.
            let partial = named().ignore_errors(true).try_get_matches_from(argv).ok();
            refuse(partial.and_then(|matches| chosen(matches).0), |flag| is_written(flag, argv))?;
        }
        return Err(explain(argv, runner));
    };

    let (command, mut arguments) = chosen(matches);
    if let Runner::Tool = runner {
        refuse(command, |flag| arguments.value_source(&flag.replace('-', "_")) == Some(ValueSource::CommandLine))?;
    }
    let body = command.and_then(|command| command.body.as_ref()).ok_or_else(|| explain(argv, runner))?;
    Ok(Invocation { body, flags: Flags::from_arg_matches_mut(&mut arguments)?, arguments })
}

fn is_named(command: &Command, argv: &[OsString]) -> bool {
    let is_there = |word: &str| argv.iter().any(|argument| argument == word);
    command.path.split(' ').all(is_there) || command.aliases.iter().copied().any(is_there)
}

fn is_written(flag: &str, argv: &[OsString]) -> bool {
    let before_dashes = argv.iter().filter_map(|argument| argument.to_str()).take_while(|argument| *argument != "--");
    before_dashes.filter_map(|argument| argument.strip_prefix("--")?.split('=').next()).any(|name| name == flag)
}

fn chosen(mut matches: ArgMatches) -> (Option<&'static Command>, ArgMatches) {
    let mut words = Vec::new();
    while let Some((word, inner)) = matches.remove_subcommand() {
        words.push(word);
        matches = inner;
    }
    let path = words.join(" ");
    (commands::all().find(|command| command.path == path), matches)
}

fn refuse(command: Option<&Command>, is_given: impl Fn(&str) -> bool) -> Result {
    let own = command.into_iter().flat_map(|command| command.needs.iter().map(|need| (command.path, *need)));
    let needs = own.chain([("", ANOTHER_SERVER.with("host"))]);
    let refusals: Vec<_> = needs.filter_map(|(path, need)| need.refusal(path, &is_given)).collect();
    if refusals.is_empty() { Ok(()) } else { Err(Failure::Usage(refusals.join("\n"))) }
}

/// The help that was asked for, or the usage error, with suggestions from the whole tree.
fn explain(argv: &[OsString], runner: Runner) -> Failure {
    match whole_tree(runner).try_get_matches_from(argv) {
        Err(error) => error.into(),
        Ok(matches) => {
            let name = matches.subcommand_name().unwrap_or_default();
            Failure::Usage(format!("`{name}` comes before any flag. Run `beeuni {name} --help`."))
        }
    }
}

fn whole_tree(runner: Runner) -> clap::Command {
    let root = tree(commands::all(), runner);
    let root = match runner {
        Runner::Process { add_own, .. } => add_own(root),
        Runner::Tool => root.mut_arg("host", |host| host.hide(true)),
    };
    describe(root, "", runner).about("A self-hosted platform for AI agents").version(env!("CARGO_PKG_VERSION"))
}

/// Adds what only help needs: a line for each group, and examples.
fn describe(node: clap::Command, path: &str, runner: Runner) -> clap::Command {
    let is_within =
        |command: &&Command| path.is_empty() || format!("{} ", command.path).starts_with(&format!("{path} "));
    let bodies = commands::all().filter(is_within).filter_map(|command| runnable(command, runner));
    let examples: Vec<_> = match path {
        "" => commands::FIRST_STEPS.to_vec(),
        _ if node.has_subcommands() => bodies.map(|body| body.examples[0]).take(3).collect(),
        _ => bodies.flat_map(|body| body.examples).copied().collect(),
    };
    let node = match GROUPS.iter().find(|(group, _)| *group == path) {
        Some((_, about)) => node.about(about).hide(false),
        None => node,
    };
    if examples.is_empty() {
        return node;
    }
    let heading = *node.get_styles().get_header();
    node.after_help(format!("{heading}Examples:{heading:#}\n  beeuni {}", examples.join("\n  beeuni ")))
        .mut_subcommands(|child| {
            let path = format!("{path} {}", child.get_name());
            describe(child, path.trim_start(), runner)
        })
}

fn runnable(command: &'static Command, runner: Runner) -> Option<&'static Body> {
    let is_refused = matches!(runner, Runner::Tool) && command.needs.iter().any(Need::is_unconditional);
    command.body.as_ref().filter(|_| !is_refused)
}

fn tree(commands: impl Iterator<Item = &'static Command>, runner: Runner) -> clap::Command {
    let root = Flags::augment_args(group("beeuni")).bin_name("beeuni").no_binary_name(true);
    let root = match runner {
        Runner::Process { wraps_help: true, .. } => root.max_term_width(120),
        _ => root.term_width(0),
    };
    commands.fold(root, |root, command| match runner {
        Runner::Process { .. } if command.body.is_none() => root,
        _ => graft(root, command.path, command, runner),
    })
}

fn group(name: &'static str) -> clap::Command {
    clap::Command::new(name).subcommand_required(true).arg_required_else_help(true)
}

fn graft(mut parent: clap::Command, path: &'static str, command: &'static Command, runner: Runner) -> clap::Command {
    let Some((name, rest)) = path.split_once(' ') else {
        return parent.subcommand(leaf(path, command, runner));
    };
    if parent.find_subcommand(name).is_none() {
        parent = parent.subcommand(group(name).hide(true));
    }
    parent.mut_subcommand(name, |group| graft(group, rest, command, runner))
}

fn leaf(name: &'static str, command: &'static Command, runner: Runner) -> clap::Command {
    let leaf = clap::Command::new(name).visible_aliases(command.aliases);
    match runnable(command, runner) {
        Some(body) => (body.add_arguments)(leaf).about(body.help),
        // It is refused whatever follows it.
        None => leaf.hide(true).disable_help_flag(true).arg(Arg::new("rest").num_args(0..).allow_hyphen_values(true)),
    }
}

#[cfg(test)]
mod tests;
