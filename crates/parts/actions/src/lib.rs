//! API descriptions in, actions and requests out. Nothing here touches the network.

mod action;
mod files;
mod media;
mod operation;
pub mod reply;
pub mod request;

pub use action::{Action, Binding, Definitions, Description, Skipped};
pub use files::{ATTACHMENT_KEY, File, Files};
pub use operation::{Encoding, HttpOperation, Location, Parameter, RequestBody, Style};
