mod composio;
mod mcp;
mod model;
mod oauth;
mod operator;
mod person;
mod project;
mod roles;
mod server;
mod service;
mod session;
mod smtp;
mod tools;

pub use composio::*;
pub use mcp::*;
pub use model::*;
pub use oauth::*;
pub use operator::*;
pub use person::*;
pub use project::*;
pub use roles::*;
pub use server::*;
pub use service::*;
pub use session::*;
pub use smtp::*;
pub use tools::*;

pub type TestResult<T = ()> = anyhow::Result<T>;

/// The status of a call that must have failed.
pub fn status<T>(result: Result<T, beeuni_api::Problem>) -> u16 {
    result.err().expect("the call was not refused").status
}
