use std::{fmt::Display, sync::Arc};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("SQLite: {0}")]
    Sqlite(#[from] rusqlite::Error),
    #[error("PostgreSQL: {}", with_cause(.0))]
    Postgres(#[from] tokio_postgres::Error),
    #[error("SQLite's files: {0}")]
    Files(#[from] std::io::Error),
    #[error("cannot connect to PostgreSQL: {0}")]
    Connect(String),
    #[error("the commit failed: {0}")]
    Commit(Arc<rusqlite::Error>),
    #[error("the transaction was rolled back")]
    RolledBack,
    #[error("text cannot hold a NUL character")]
    NulInText,
    #[error("{0}")]
    Conversion(String),
    #[error("no row came from: {0}")]
    NoRow(&'static str),
    #[error("{1}, in: {0}")]
    Statement(&'static str, Box<Error>),
    #[error("{0}")]
    Schema(String),
}

/// The driver's own text is only "db error" or "error connecting to server".
pub(crate) fn with_cause(error: &tokio_postgres::Error) -> String {
    std::error::Error::source(error).map_or_else(|| error.to_string(), |cause| format!("{error}: {cause}"))
}

impl serde::ser::Error for Error {
    fn custom<T: Display>(message: T) -> Self {
        Self::Conversion(message.to_string())
    }
}

impl serde::de::Error for Error {
    fn custom<T: Display>(message: T) -> Self {
        Self::Conversion(message.to_string())
    }
}
