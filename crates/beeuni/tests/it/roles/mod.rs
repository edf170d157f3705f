//! Groups, roles, service accounts, and losing them.

mod basics;
mod escalation;
mod upgrade;
