//! Ranks short documents against a query.
