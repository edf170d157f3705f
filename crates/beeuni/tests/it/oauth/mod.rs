//! The OAuth server, as clients meet it.

mod account_clients;
mod authorization;
mod documents;
mod registration;
mod tokens;
