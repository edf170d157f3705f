//! The interactive terminal: `chat`, which prints into the terminal's own scrollback, and the full-screen views.
//!
//! A view takes keys and news, and gives lines to show. It never waits for the server, so keys work while that is away.

mod block;
mod chat;
mod composer;
mod conversation;
mod diff;
mod home;
mod listing;
mod markdown;
mod outbox;
mod reader;
mod review;
mod screen;
mod scroll;
mod session;
mod stack;
mod talk;
mod text;
mod view;

pub use chat::chat;
pub use home::Home;
pub use session::SessionView;
pub use stack::full_screen;
pub use talk::Talk;
