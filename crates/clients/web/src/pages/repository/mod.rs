//! A project's repository: its files, history and branches.

pub mod branches;
pub mod download;
pub mod edit;
pub mod files;
pub mod history;
pub mod search;
mod spot;
