//! Parses and checks what a repository declares: `beeuni.yaml`, agents' prompts, `AGENTS.md` and skills.
//! Also reads the `.env` files that lie beside them.

mod agent;
mod auth;
mod config;
mod connector;
mod declaration;
mod edit;
mod env_file;
mod fault;
mod files;
mod lists;
mod manifest;
mod policy;
mod risk;
mod skill;
mod tool;
mod words;
mod yaml;

pub use agent::{Agent, check_model_id};
pub use auth::{Auth, AuthType, KeyPlace};
pub use config::Config;
pub use connector::{Connector, Declaration, Provider, Source, Spec, Transport, same_server};
pub use declaration::{COMPOSIO_URL, MAX_SPEC_BYTES, check_slug};
pub use edit::rewrite;
pub use env_file::{Variable, is_env_file, parse_env_file};
pub use fault::{Fault, did_you_mean, quoted};
pub use files::{Files, FilesInMemory};
pub use lists::{Network, Selection};
pub use manifest::{is_manifest, schema};
pub use policy::{Condition, Decision, Effect, Fallback, Pattern, Policy, Rule, parse_conditions};
pub use risk::Risk;
pub use skill::{BrokenSkill, Skill, draft_skill};
pub use tool::{BUILT_IN_TOOLS, Tool, ToolDeclaration};

/// The files of a new project.
pub const STARTER: FilesInMemory<'static> = FilesInMemory(&[
    ("AGENTS.md", include_str!("../starter/AGENTS.md")),
    ("README.md", include_str!("../starter/README.md")),
    ("agents/builder.md", include_str!("../starter/agents/builder.md")),
    ("beeuni.yaml", include_str!("../starter/beeuni.yaml")),
]);
