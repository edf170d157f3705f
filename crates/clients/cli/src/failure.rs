//! Every way in which a command ends other than by plain success.

use std::io;

use beeuni_api::Problem;

pub type Result<T = ()> = std::result::Result<T, Failure>;

#[derive(Debug)]
pub enum Failure {
    /// The API said no.
    Problem(Problem),
    Failed(String),
    /// The command was not given what it needs.
    Usage(String),
    /// Help, the version, or a usage error in clap's words.
    Parser(clap::Error),
    /// There is nothing more to say.
    Exit(u8),
}

impl Failure {
    pub fn exit_code(&self) -> u8 {
        match self {
            Self::Problem(_) | Self::Failed(_) => 1,
            Self::Parser(help) if !help.use_stderr() => 0,
            Self::Usage(_) | Self::Parser(_) => 2,
            Self::Exit(code) => *code,
        }
    }

    pub fn of_output(error: io::Error) -> Self {
        match error.kind() {
            // The reader, such as `head`, has all that it wants.
            io::ErrorKind::BrokenPipe => Self::Exit(0),
            _ => Self::Failed(format!("Cannot write the output ({error}).")),
        }
    }
}

/// For input that the CLI, and not the server, found to be wrong.
pub fn usage(problem: Problem) -> Failure {
    Failure::Usage(problem.detail)
}

impl From<Problem> for Failure {
    fn from(problem: Problem) -> Self {
        Self::Problem(problem)
    }
}

impl From<clap::Error> for Failure {
    fn from(error: clap::Error) -> Self {
        Self::Parser(error)
    }
}
