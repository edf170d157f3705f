use std::fmt;

use beeuni_api::{Problem, RequestId};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug)]
pub enum Error {
    /// Told to the caller as it is.
    Problem(Problem),
    /// Logged. The caller learns only the request's id, since a cause can hold paths and other people's data.
    Internal(String),
}

impl Error {
    pub fn internal(cause: impl fmt::Display) -> Self {
        Self::Internal(format!("{cause:#}"))
    }

    /// What the caller may be told.
    pub fn into_problem(self, request_id: RequestId) -> Problem {
        match self {
            Self::Problem(problem) => problem,
            Self::Internal(cause) => {
                tracing::error!(%request_id, "{cause}");
                Problem::internal(format!(
                    "The server failed. Try again; if it lasts, its operator finds the cause in the log, at {request_id}."
                ))
            }
        }
    }
}

impl From<Problem> for Error {
    fn from(problem: Problem) -> Self {
        Self::Problem(problem)
    }
}

impl From<beeuni_db::Error> for Error {
    fn from(error: beeuni_db::Error) -> Self {
        match error {
            beeuni_db::Error::NulInText => {
                Problem::invalid_input("Text cannot hold a NUL character. Remove it and try again.").into()
            }
            other => Self::internal(other),
        }
    }
}

macro_rules! internal_causes {
    ($($cause:ty),*) => {$(
        impl From<$cause> for Error {
            fn from(cause: $cause) -> Self {
                Self::internal(cause)
            }
        }
    )*};
}

internal_causes!(std::io::Error, serde_json::Error, http::Error, tokio::task::JoinError);

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Problem(problem) => problem.fmt(formatter),
            Self::Internal(cause) => formatter.write_str(cause),
        }
    }
}

impl std::error::Error for Error {}
