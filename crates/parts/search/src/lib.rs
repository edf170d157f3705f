//! Ranks short documents against a query, by their words and by their meaning.

mod document;
mod index;
mod model;
mod rank;
mod terms;
mod vector;

pub use document::Document;
pub use index::Index;
pub use model::{Model, ModelError, OPTIONAL_FILES, REQUIRED_FILES};
pub use rank::{Collection, Hit, best_first, score};
pub use terms::{terms, words};
pub use vector::Vector;
