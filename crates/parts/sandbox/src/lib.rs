//! Sandboxes: the guest that runs inside one, the protocol that it speaks, and the launcher for this machine.

mod chunks;
mod client;
mod client_files;
mod error;
#[cfg(target_os = "linux")]
mod guest;
#[cfg_attr(not(target_os = "linux"), path = "local/unsupported.rs")]
pub mod local;
mod protocol;
#[cfg(target_os = "linux")]
mod sys;
pub mod terminal;

use std::net::{Ipv4Addr, SocketAddrV4};

pub use beeuni_archive::Copied;
pub use client::{Connection, Guest, Prepared};
pub use error::Error;
pub use protocol::{
    Command, Destination, Entry, EntryKind, FileChange, Found, Limits, Listener, Match, Names, Output, Port, Replaces,
    Report, Search, Text,
};

pub const WORKSPACE: &str = "/workspace";
pub const HOST_NAME: &str = "sandbox";
pub const HOME: &str = "/home/agent";
/// Where a sandbox sees its project's git objects.
pub const OBJECTS: &str = "/run/beeuni/objects";

impl Port {
    /// Commands cannot listen on so low a port, so these never clash with theirs.
    pub const fn address(self) -> SocketAddrV4 {
        let port = match self {
            Self::Api => 887,
            Self::Proxy => 888,
        };
        SocketAddrV4::new(Ipv4Addr::new(127, 0, 0, 2), port)
    }
}
