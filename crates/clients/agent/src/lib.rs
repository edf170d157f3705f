//! The built-in agent. Its tools and its model calls are API operations, made as the session.

mod compaction;
mod edit;
mod history;
mod model;
mod prompt;
mod text;
mod tools;
mod turn;

use beeuni_api::{
    Problem,
    turn::{Agent, Ending, Turn},
};
use futures_util::future::BoxFuture;

pub struct BuiltIn;

impl Agent for BuiltIn {
    fn run_turn(&self, turn: Turn) -> BoxFuture<'static, Result<Ending, Problem>> {
        Box::pin(turn::run(turn))
    }
}
