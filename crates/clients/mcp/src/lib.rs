//! The MCP server: HTTP (`endpoint`), JSON-RPC (`rpc`), both protocol eras (`protocol`) and the tools.
//!
//! Nothing is remembered between requests. Each tool is a client of the API, with the caller's own credential.

mod arguments;
mod endpoint;
mod output;
mod protocol;
mod rpc;
mod schema;
mod tool;
mod tools;

pub use endpoint::Endpoint;
