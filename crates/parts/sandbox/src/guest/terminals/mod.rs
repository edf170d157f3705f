//! A sandbox's terminals: opening, finding and closing them.

mod backlog;
mod shell;
mod viewer;

use std::{io, sync::Arc, time::Duration};

use parking_lot::Mutex;

use self::shell::Shell;
use super::{jobs::Jobs, reply};
use crate::{
    Connection, Error,
    terminal::{Request, Size},
};

const MAX_TERMINALS: usize = 8;

/// One whose shell has exited stays until the next is opened, for a viewer who missed the end.
#[derive(Default)]
pub(super) struct Terminals(Mutex<Vec<Arc<Shell>>>);

impl Terminals {
    pub(super) async fn answer(&self, jobs: &Jobs, request: Request, connection: Connection) -> io::Result<()> {
        match request {
            Request::Open { id, size, environment } => reply(connection, self.open(jobs, id, size, &environment)).await,
            Request::List => {
                let open: Vec<_> = self.0.lock().iter().filter_map(|shell| shell.summary()).collect();
                reply(connection, Ok(open)).await
            }
            Request::Attach { id, offset } => {
                match self.find(&id).and_then(|shell| viewer::Viewer::join(shell, offset)) {
                    Ok(viewer) => viewer.serve(connection).await,
                    Err(error) => reply::<()>(connection, Err(error)).await,
                }
            }
            Request::Close { id } => reply(connection, self.close(&id).await).await,
        }
    }

    /// How long it is since any was in use by a program. Its viewers are the server's to count.
    pub(super) fn idle_time(&self) -> Duration {
        self.0.lock().iter().map(|shell| shell.idle_time()).min().unwrap_or(Duration::MAX)
    }

    fn open(&self, jobs: &Jobs, id: String, size: Size, environment: &[(String, String)]) -> Result<(), Error> {
        let mut shells = self.0.lock();
        shells.retain(|shell| !shell.has_exited());
        if shells.len() >= MAX_TERMINALS {
            return Err(Error::Limit(format!(
                "This session has {MAX_TERMINALS} terminals, which is the limit. Close one."
            )));
        }
        shells.push(Shell::start(jobs, id, size, environment).map_err(|error| jobs.explain(&error))?);
        Ok(())
    }

    fn find(&self, id: &str) -> Result<Arc<Shell>, Error> {
        self.0.lock().iter().find(|shell| shell.id == id).cloned().ok_or_else(|| Error::NotFound(id.into()))
    }

    async fn close(&self, id: &str) -> Result<(), Error> {
        self.find(id)?.hang_up().await;
        self.0.lock().retain(|shell| shell.id != id);
        Ok(())
    }
}
