//! All commands as one tree of clap's, for help, for errors, and for flags that stand before a command's words.

use clap::{Arg, Args};

use super::Runner;
use crate::{
    command::{Body, Command},
    commands::{self, GROUPS},
    context::Flags,
    needs::Need,
};

/// With its help.
pub fn whole_tree(runner: Runner) -> clap::Command {
    let root = tree(runner);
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
        Some((_, about)) => node.about(about).hide(examples.is_empty()),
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

pub fn runnable(command: &'static Command, runner: Runner) -> Option<&'static Body> {
    let is_refused = matches!(runner, Runner::Tool) && command.needs.iter().any(Need::is_unconditional);
    command.body.as_ref().filter(|_| !is_refused)
}

/// Only the tool knows the names that it refuses and that have no command.
pub fn is_offered(command: &Command, runner: Runner) -> bool {
    command.body.is_some() || matches!(runner, Runner::Tool)
}

/// Enough to parse with.
pub fn tree(runner: Runner) -> clap::Command {
    let root = Flags::augment_args(group("beeuni")).bin_name("beeuni").no_binary_name(true);
    let root = match runner {
        Runner::Process { wraps_help: true, .. } => root.max_term_width(120),
        _ => root.term_width(0),
    };
    let offered = commands::all().filter(|command| is_offered(command, runner));
    offered.fold(root, |root, command| graft(root, command.path, command, runner))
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
