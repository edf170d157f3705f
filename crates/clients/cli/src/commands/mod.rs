//! The commands, one module a group. Each is a call to the API and a view of its reply.

mod access;
mod accounts;
mod api;
mod audit;
mod members;
mod sign_in;
mod tokens;

use crate::{command::Command, needs::REFUSED_BY_NAME};

/// What every module of commands uses.
mod prelude {
    pub(crate) use crate::{
        command::commands,
        context::Cli,
        failure::{Failure, Result},
        needs,
        scope::{id_of, named, pick},
        view::{details, note, rows, table, text, time},
    };
}

/// In the order of the help.
const MODULES: &[&[Command]] = &[
    sign_in::COMMANDS,
    accounts::COMMANDS,
    members::COMMANDS,
    access::COMMANDS,
    tokens::COMMANDS,
    audit::COMMANDS,
    api::COMMANDS,
    REFUSED_BY_NAME,
];

pub const GROUPS: &[(&str, &str)] = &[
    ("accounts", "List, choose and create accounts"),
    ("members", "Manage who belongs to an account"),
    ("access", "Manage who has which role on a project"),
    ("tokens", "Manage your personal access tokens and connected apps"),
    ("audit", "Read an account's audit log"),
];

/// The examples of `beeuni --help`.
pub const FIRST_STEPS: &[&str] = &["whoami"];

pub fn all() -> impl Iterator<Item = &'static Command> {
    MODULES.iter().copied().flatten()
}
