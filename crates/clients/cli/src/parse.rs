//! From an argv to a command that may run, or to the help, usage error or refusal that answers it.

mod tree;

use std::ffi::OsString;

use clap::{ArgMatches, Args, FromArgMatches, parser::ValueSource};

pub use self::tree::whole_tree;
use self::tree::{is_offered, runnable, tree};
use crate::{
    command::{Body, Command},
    commands,
    context::Flags,
    failure::{Failure, Result},
    needs::ANOTHER_SERVER,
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
    let (command, mut arguments) = parse_alone(argv, runner).map_or_else(|| parse_in_tree(argv, runner), Ok)?;
    if let Runner::Tool = runner {
        let is_given = |flag: &str| arguments.value_source(&flag.replace('-', "_")) == Some(ValueSource::CommandLine);
        refuse(Some(command), is_given)?;
    }
    let body = runnable(command, runner).ok_or_else(|| Failure::Usage(format!("There is no `{}`.", command.path)))?;
    Ok(Invocation { body, flags: Flags::from_arg_matches_mut(&mut arguments)?, arguments })
}

/// The usual case: a command's words, and then good arguments. Building the whole tree would cost more than most
/// commands take to run.
fn parse_alone(argv: &[OsString], runner: Runner) -> Option<(&'static Command, ArgMatches)> {
    let (command, rest) = commands::all().find_map(|command| {
        let mut rest = argv.iter();
        command.path.split(' ').all(|word| rest.next().is_some_and(|given| given == word)).then_some((command, rest))
    })?;
    let alone = (runnable(command, runner)?.add_arguments)(clap::Command::new("").no_binary_name(true));
    Some((command, Flags::augment_args(alone.disable_help_flag(true)).try_get_matches_from(rest).ok()?))
}

fn parse_in_tree(argv: &[OsString], runner: Runner) -> Result<(&'static Command, ArgMatches)> {
    match whole_tree(runner).try_get_matches_from(argv) {
        Ok(matches) => {
            let (path, arguments) = innermost(matches);
            let is_own = || Failure::Usage(format!("`{path}` comes before any flag. Run `beeuni {path} --help`."));
            let command = find(&path).filter(|command| is_offered(command, runner)).ok_or_else(is_own)?;
            Ok((command, arguments))
        }
        Err(error) => {
            if let Runner::Tool = runner {
                // A refusal is more use than a usage error, which would only lead to it.
                let partial = tree(runner).ignore_errors(true).try_get_matches_from(argv).ok();
                let command = partial.and_then(|matches| find_or_refused_within(&innermost(matches).0));
                refuse(command, |flag| is_written(flag, argv))?;
            }
            Err(error.into())
        }
    }
}

fn is_written(flag: &str, argv: &[OsString]) -> bool {
    let before_dashes = argv.iter().filter_map(|argument| argument.to_str()).take_while(|argument| *argument != "--");
    before_dashes.filter_map(|argument| argument.strip_prefix("--")?.split('=').next()).any(|name| name == flag)
}

/// The path of the command that was given, and its arguments.
fn innermost(mut matches: ArgMatches) -> (String, ArgMatches) {
    let mut words = Vec::new();
    while let Some((word, inner)) = matches.remove_subcommand() {
        words.push(word);
        matches = inner;
    }
    (words.join(" "), matches)
}

fn find(path: &str) -> Option<&'static Command> {
    commands::all().find(|command| command.path == path)
}

/// The command at this path, or the first of a group if the tool refuses all of that group.
fn find_or_refused_within(path: &str) -> Option<&'static Command> {
    let group = format!("{path} ");
    let mut within = commands::all().filter(|command| command.path.starts_with(&group)).peekable();
    let first = within.peek().copied();
    find(path).or(first.filter(|_| within.all(|command| runnable(command, Runner::Tool).is_none())))
}

fn refuse(command: Option<&Command>, is_given: impl Fn(&str) -> bool) -> Result {
    let own = command.into_iter().flat_map(|command| command.needs.iter().map(|need| (command.path, *need)));
    let needs = own.chain([("", ANOTHER_SERVER.with("host"))]);
    let refusals: Vec<_> = needs.filter_map(|(path, need)| need.refusal(path, &is_given)).collect();
    if refusals.is_empty() { Ok(()) } else { Err(Failure::Usage(refusals.join("\n"))) }
}

#[cfg(test)]
mod tests;
