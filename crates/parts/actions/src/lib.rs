//! API descriptions in, actions and requests out. Nothing here touches the network.

mod action;
mod operation;

pub use action::{Action, Binding, Definitions, Description, Skipped};
pub use operation::{Encoding, HttpOperation, Location, Parameter, RequestBody, Style};
