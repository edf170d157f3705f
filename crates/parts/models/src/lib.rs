//! One conversation type, and a codec for each model wire format.

mod conversation;
mod failure;

pub use conversation::*;
pub use failure::*;
