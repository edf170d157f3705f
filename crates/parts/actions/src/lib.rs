//! API descriptions in, actions and requests out. Nothing here touches the network.

mod action;
mod document;
mod files;
pub mod graphql;
mod media;
mod naming;
pub mod openapi;
mod operation;
pub mod reply;
pub mod request;
mod schema;
mod tools;
pub mod undescribed;
mod wording;

pub use action::{Action, Binding, Definitions, Description, Skipped};
pub use files::{ATTACHMENT_KEY, File, Files};
pub use naming::GivenName;
pub use operation::{Encoding, HttpOperation, Location, Parameter, RequestBody, Style};
pub use schema::Validators;
pub use tools::Tool;
