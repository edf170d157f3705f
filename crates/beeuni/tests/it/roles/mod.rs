//! Groups, roles, service accounts, and losing them.

mod basics;
mod escalation;
mod model;
mod property;
mod removal;
mod upgrade;
