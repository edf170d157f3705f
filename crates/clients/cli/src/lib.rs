//! The commands of the beeuni CLI. They run as a process ([`main`]), or within the server for the `beeuni` MCP tool
//! ([`run_as_tool`]), and reach nothing but the context that they are given.

mod browser;
mod command;
mod commands;
mod context;
mod failure;
mod feed;
mod folder;
mod http;
mod interactive;
mod machine;
mod needs;
mod parse;
mod process;
mod saved;
mod scope;
mod shell;
mod signals;
mod streams;
mod tool;
mod view;

pub use http::HttpTransport;
pub use process::main;
pub use tool::{ToolCall, ToolOutput, run_as_tool};
