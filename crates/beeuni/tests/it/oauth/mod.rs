//! The OAuth server, as clients meet it.

mod authorization;
mod registration;
mod tokens;
