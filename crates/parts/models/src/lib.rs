//! One conversation type, and a codec for each model wire format.
//!
//! Each format's folder has `request`, which writes a [`Conversation`], and `answer`, which reads a stream of events.

mod anthropic;
mod chat;
mod conversation;
mod failure;
mod format;
mod limits;
mod responses;
mod stream;
#[cfg(test)]
mod tests;

pub use chat::Dialect;
pub use conversation::*;
pub use failure::*;
pub use format::{Format, Target};
pub use limits::Limits;
pub use stream::ModelEvent;
