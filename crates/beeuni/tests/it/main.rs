//! Tests of the whole product, through the interfaces that people use. One binary, since each must be linked.
//!
//! Each test starts the real server: on SQLite, or on the PostgreSQL that `BEEUNI_TEST_POSTGRES` names.

#![allow(clippy::unwrap_used, clippy::expect_used)]

mod support;

mod agent;
mod audit;
mod changes;
mod cli;
mod connectors;
mod corpus;
mod diffs;
mod invitations;
mod mcp;
mod oauth;
mod people;
mod ports;
mod projects;
mod providers;
mod registry;
mod roles;
mod sandbox;
mod scim;
mod sessions;
mod sharing;
mod sign_in;
mod store;
mod trip;
mod web;
