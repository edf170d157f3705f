//! Keeps a socket open only for as long as its caller may use it.

use std::{sync::Arc, time::Duration};

use beeuni_api::{Permission, Place, Problem, RequestId, Socket};

use crate::{Caller, Core};

const ACCESS_CHECK: Duration = Duration::from_secs(1);

pub(crate) struct Guard {
    pub(crate) core: Arc<Core>,
    pub(crate) caller: Arc<Caller>,
    pub(crate) place: Place,
    pub(crate) permission: Permission,
    pub(crate) request_id: RequestId,
}

impl Guard {
    /// Each message from the caller is checked as a request would be, and one who only listens is checked by the clock.
    pub(crate) fn watch(self, mut handler: Socket) -> Socket {
        Socket::serve(|mut caller| async move {
            let inward = async {
                while let Some(message) = caller.receiver.receive().await? {
                    self.check().await?;
                    // A handler that has finished may still have its last words on the way.
                    let _ = handler.sender.send(message).await;
                }
                Ok(())
            };
            let outward = async {
                while let Some(message) = handler.receiver.receive().await? {
                    let _ = caller.sender.send(message).await;
                }
                Ok(())
            };
            tokio::select! {
                outcome = inward => outcome,
                outcome = outward => outcome,
                outcome = self.keep_checking() => outcome,
            }
        })
    }

    async fn keep_checking(&self) -> Result<(), Problem> {
        loop {
            tokio::time::sleep(ACCESS_CHECK).await;
            self.check().await?;
        }
    }

    async fn check(&self) -> Result<(), Problem> {
        let checked = self.core.recheck_at(&self.caller, self.place, self.permission).await;
        checked.map_err(|error| error.into_problem(self.request_id))
    }
}
