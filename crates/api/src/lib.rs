//! The contract: ids, types, errors, operation declarations and the client.
//!
//! Each feature's operations and types live in a module named after it.

mod access;
mod body;
mod client;
mod free_call;
mod id;
mod input;
mod operation;
mod principal;
mod problem;
mod reply;
mod text;
mod time;

pub mod accounts;
pub mod agents;
pub mod assignments;
pub mod attachments;
pub mod audit;
pub mod browse;
pub mod catalogue;
pub mod changes;
pub mod connections;
pub mod connectors;
pub mod declarations;
pub mod diff;
pub mod files;
pub mod groups;
pub mod history;
pub mod json;
pub mod logins;
pub mod oauth;
pub mod policy;
pub mod ports;
pub mod projects;
pub mod providers;
pub mod review;
pub mod roles;
pub mod routes;
pub mod sandbox;
pub mod sandbox_files;
pub mod secrets;
pub mod server;
pub mod service_accounts;
pub mod sessions;
pub mod skills;
pub mod socket;
pub mod terminals;
pub mod tokens;
pub mod turn;
pub mod upstream;
pub mod users;

pub use access::*;
pub use body::{Body, Request, Response};
pub use client::{Client, McpTool, Transport};
pub use free_call::FreeCall;
pub use id::*;
pub use input::{PathArguments, decode_body, decode_query};
pub use operation::{Kind, Operation, Spec, field_of_placeholder};
pub use principal::{Handle, Principal, PrincipalInfo, PrincipalKind};
pub use problem::Problem;
pub use reply::{Done, Download, Event, Events, GitReply, Raw, Reply};
pub use socket::Socket;
pub use text::*;
pub use time::Timestamp;
