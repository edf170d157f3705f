//! The commands. Each is a call to the API and a view of its reply.

mod access;
mod accounts;
mod agents;
mod api;
mod attachments;
mod audit;
mod audit_webhooks;
mod browse;
mod catalogue;
mod changes;
mod chat;
mod clone;
mod completions;
mod connect;
mod connected_apps;
mod connections;
mod connectors;
mod copy;
mod declarations;
pub mod diff;
mod env;
mod exec;
mod file_edits;
mod files;
mod folder;
mod grants;
mod groups;
mod hosts;
mod invitations;
mod login;
mod members;
mod models;
mod oauth_clients;
mod policy;
mod ports;
mod project_tokens;
mod projects;
mod providers;
mod review;
mod roles;
mod scim_tokens;
mod secrets;
mod service_accounts;
mod sessions;
mod shares;
mod ship;
mod skills;
mod sso;
mod terminals;
mod tokens;
mod tools;
mod transcript;
mod upstream;
mod whoami;

pub use self::{review::held_call_sections, transcript::newest};
use crate::{command::Command, needs::REFUSED_BY_NAME};

/// What every module of commands uses.
mod prelude {
    pub(crate) use crate::{
        command::commands,
        context::Cli,
        failure::{Failure, Result, usage},
        needs,
        scope::{WhichSession, id_of, named, pick},
        view::{View, details, note, rows, table, text, time},
    };
}

/// In the order of the help.
const MODULES: &[&[Command]] = &[
    login::COMMANDS,
    whoami::COMMANDS,
    hosts::COMMANDS,
    projects::COMMANDS,
    folder::COMMANDS,
    ship::COMMANDS,
    upstream::COMMANDS,
    project_tokens::COMMANDS,
    sessions::COMMANDS,
    shares::COMMANDS,
    transcript::COMMANDS,
    chat::COMMANDS,
    connect::COMMANDS,
    exec::COMMANDS,
    ports::COMMANDS,
    terminals::COMMANDS,
    copy::COMMANDS,
    files::COMMANDS,
    diff::COMMANDS,
    browse::COMMANDS,
    file_edits::COMMANDS,
    secrets::COMMANDS,
    env::COMMANDS,
    connectors::COMMANDS,
    catalogue::COMMANDS,
    connections::COMMANDS,
    declarations::COMMANDS,
    policy::COMMANDS,
    attachments::COMMANDS,
    changes::COMMANDS,
    review::COMMANDS,
    agents::COMMANDS,
    skills::COMMANDS,
    grants::COMMANDS,
    tools::COMMANDS,
    providers::COMMANDS,
    models::COMMANDS,
    accounts::COMMANDS,
    members::COMMANDS,
    invitations::COMMANDS,
    groups::COMMANDS,
    access::COMMANDS,
    roles::COMMANDS,
    tokens::COMMANDS,
    connected_apps::COMMANDS,
    service_accounts::COMMANDS,
    scim_tokens::COMMANDS,
    oauth_clients::COMMANDS,
    sso::COMMANDS,
    audit::COMMANDS,
    audit_webhooks::COMMANDS,
    api::COMMANDS,
    completions::COMMANDS,
    clone::COMMANDS,
    REFUSED_BY_NAME,
];

pub const GROUPS: &[(&str, &str)] = &[
    ("hosts", "Save servers, and switch between them"),
    ("projects", "Create, clone and manage projects"),
    ("projects upstream", "Link a project to a repository on GitHub, GitLab or elsewhere"),
    ("projects cli-tokens", "Manage your tokens that reach only one project"),
    ("sessions", "Start agent sessions, follow them, and run commands in their sandboxes"),
    ("sessions terminals", "List and close a session's terminals"),
    ("files", "Read, search and edit a project's repository"),
    ("secrets", "Manage a project's secrets"),
    ("connectors", "Call outside services, and manage their accounts and policy"),
    ("connectors policy", "Say which connector calls run, ask for approval or are blocked"),
    ("cr", "Open, review and merge change requests"),
    ("review", "Answer what waits for you: change requests, approvals and questions"),
    ("agents", "Manage a project's agents"),
    ("tools", "Declare the project's own tools for agents, in a local beeuni.yaml"),
    ("env", "Set secrets from a .env file, or write their names to one"),
    ("skills", "Read and add a project's skills"),
    ("grants", "Narrow who may use an agent, a skill or a shared connector account"),
    ("providers", "Manage an account's model providers"),
    ("models", "List models, and choose the default"),
    ("accounts", "List, choose and create accounts"),
    ("members", "Manage who belongs to an account"),
    ("groups", "Manage an account's groups of people"),
    ("access", "Manage who has which role on a project or an account"),
    ("roles", "List roles, and make your own"),
    ("permissions", "List what roles are made of"),
    ("tokens", "Manage your personal access tokens and connected apps"),
    ("tokens apps", "List and revoke the apps that you have connected"),
    ("tokens service-accounts", "Manage an account's service accounts, and their tokens"),
    ("tokens oauth-clients", "Register an account's own apps"),
    ("tokens scim", "Manage the tokens by which a directory keeps an account in step"),
    ("sso", "Set up single sign-on for an account"),
    ("audit", "Read, follow and export an account's audit log"),
    ("audit webhooks", "Send the audit log to your own systems"),
];

/// The examples of `beeuni --help`.
pub const FIRST_STEPS: &[&str] =
    &["projects create website", "chat --prompt 'Add a contact page'", "sessions ls --project website --json"];

pub fn all() -> impl Iterator<Item = &'static Command> {
    MODULES.iter().copied().flatten()
}
