//! Interrupting, stopping and waking a session.

use std::{sync::Arc, time::Duration};

use beeuni_api::{
    SessionId,
    sessions::{InterruptSession, Session, StopSession, WakeSession},
};
use beeuni_core::{Call, Result, Routes, audit::Writer};

use crate::{
    Sessions,
    row::{Halt, Locked, Row},
    turn::HALT_GRACE,
};

/// Longer than a turn is given, so that only a turn whose server has died outlasts it.
const HALT_WAIT: Duration = HALT_GRACE.saturating_add(Duration::from_secs(5));

pub(crate) fn mount(routes: &mut Routes, sessions: &Arc<Sessions>) {
    routes.of(sessions).add(interrupt_session).add(stop_session).add(wake_session);
}

async fn interrupt_session(sessions: Arc<Sessions>, call: Call<InterruptSession>) -> Result<Session> {
    sessions.halt(&call.writer, call.proof.session_id, Halt::Interrupt).await?;
    Ok(sessions.describe(sessions.halted(call.proof.session_id).await?))
}

async fn stop_session(sessions: Arc<Sessions>, Call { proof, writer, .. }: Call<StopSession>) -> Result<Session> {
    sessions.halt(&writer, proof.session_id, Halt::Stop).await?;
    Ok(sessions.describe(sessions.stop_sandbox(proof.session_id).await?))
}

async fn wake_session(sessions: Arc<Sessions>, Call { proof, writer, .. }: Call<WakeSession>) -> Result<Session> {
    let tx = writer.begin().await?;
    let mut session = Locked::take_undeleted(&sessions.core, &tx, proof.session_id).await?;
    session.go_on().await?;
    let row = session.save().await?;
    tx.commit(proof.session_id).await?;
    sessions.sandboxes.keep_awake(proof.session_id).await?;
    Ok(sessions.describe(row))
}

impl Sessions {
    async fn halt(&self, writer: &Writer, session_id: SessionId, halt: Halt) -> Result<()> {
        let tx = writer.begin().await?;
        let mut session = Locked::take(&self.core, &tx, session_id).await?;
        session.halt(halt).await?;
        session.save().await?;
        tx.commit(session_id).await
    }

    async fn halted(&self, session_id: SessionId) -> Result<Row> {
        self.wait_for(session_id, HALT_WAIT, |row| row.halt.is_none()).await
    }

    /// Waits for a halted turn first, whose next command would start the sandbox again.
    pub(crate) async fn stop_sandbox(&self, session_id: SessionId) -> Result<Row> {
        let row = self.halted(session_id).await?;
        self.sandboxes.stop(session_id).await;
        Ok(row)
    }

    /// The row, as soon as it meets the condition or once `patience` has run out.
    pub(crate) async fn wait_for(
        &self,
        session_id: SessionId,
        patience: Duration,
        condition: fn(&Row) -> bool,
    ) -> Result<Row> {
        let deadline = tokio::time::Instant::now() + patience;
        let mut changes = self.core.signals.subscribe(session_id.as_str());
        loop {
            let row = self.row(session_id).await?;
            if condition(&row) || tokio::time::Instant::now() >= deadline {
                return Ok(row);
            }
            let _ = tokio::time::timeout_at(deadline, changes.changed()).await;
        }
    }
}
