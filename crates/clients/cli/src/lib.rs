//! The commands of the beeuni CLI.

mod http;

pub use http::HttpTransport;
