//! Those besides its owner who have written to a family of sessions. They are kept under its root.

use std::sync::Arc;

use beeuni_api::{
    Problem, SessionId, UserId, excerpt,
    shares::{DismissWriter, Sharing},
};
use beeuni_core::{Call, Participant, Result, Routes, admit_writer};
use beeuni_db::{Query, Sql, Tx, params, sql};

use crate::{
    Sessions,
    entries::Record,
    row::{Halt, Locked, Row},
};

pub(crate) fn mount(routes: &mut Routes, sessions: &Arc<Sessions>) {
    routes.of(sessions).add(dismiss_writer);
}

impl Locked<'_> {
    pub async fn admit_writer(&mut self, user_id: UserId) -> Result<()> {
        const EMAIL: Sql = sql!("SELECT email FROM users WHERE user_id = $1");
        if !admit_writer(self.tx, self.row.session_id, user_id).await? {
            return Ok(());
        }
        let email: String = self.tx.one(EMAIL, params![user_id]).await?;
        let note = format!(
            "`{email}` has written to this session. It can now do no more than they can, and uses nobody's personal \
             connector accounts."
        );
        self.append(&Record::Note(note)).await
    }

    /// For a fork, which has all that was written to its source.
    pub async fn inherit_writers(&self, source: &Row) -> Result<()> {
        if source.owner_id != self.row.owner_id {
            admit_writer(self.tx, self.row.session_id, source.owner_id).await?;
        }
        pass_on(self.tx, source.root_id, self.row.root_id).await
    }
}

/// Gives one root the writers of another.
pub(crate) async fn pass_on(tx: &Tx, from: SessionId, to: SessionId) -> Result<()> {
    const WRITERS: Sql = sql!(
        "INSERT INTO session_writers (root_id, user_id)
         SELECT session_id, user_id FROM session_writers AS writer CROSS JOIN sessions
         WHERE writer.root_id = $1 AND session_id = $2 AND user_id <> owner_id ON CONFLICT DO NOTHING"
    );
    const MARK: Sql = sql!(
        "UPDATE sessions SET has_second_writer = TRUE
         WHERE session_id = $2 AND EXISTS (SELECT 1 FROM sessions WHERE session_id = $1 AND has_second_writer)"
    );
    for statement in [WRITERS, MARK] {
        tx.execute(statement, params![from, to]).await?;
    }
    Ok(())
}

/// Or a session would be over for good once one of its reviewers left. Its owner answers for what they wrote from then on.
async fn dismiss_writer(sessions: Arc<Sessions>, call: Call<DismissWriter>) -> Result<Sharing> {
    const FAMILY: Sql = sql!("SELECT session_id FROM sessions WHERE root_id = $1");
    const DROP_MESSAGES: Sql = sql!("DELETE FROM queued_messages WHERE session_id = $1 AND author_id = $2");
    const DISMISS: Sql = sql!("DELETE FROM session_writers WHERE root_id = $1 AND user_id = $2");
    let Call { proof, input, writer, .. } = call;
    let (core, session_id) = (&sessions.core, proof.session_id);
    let Participant { user_id, email, .. } = sessions.lapsed_writer(session_id, input.writer.trim()).await?;
    let root_id = sessions.row(session_id).await?.root_id;

    // First, so that nothing that they set going outlasts their limits.
    for kin in core.db.all::<SessionId>(FAMILY, params![root_id]).await? {
        let tx = core.db.begin().await?;
        let mut session = Locked::take(core, &tx, kin).await?;
        session.row.queued -= tx.execute(DROP_MESSAGES, params![kin, user_id]).await? as u32;
        session.halt(Halt::Stop).await?;
        session.save().await?;
        tx.commit().await?;
        sessions.stop_sandbox(kin).await?;
    }
    let tx = writer.begin().await?;
    let mut session = Locked::take(core, &tx, session_id).await?;
    tx.execute(DISMISS, params![root_id, user_id]).await?;
    session.append(&Record::Note(format!("The session goes on without `{email}`."))).await?;
    session.row.last_turn_error = None;
    session.save().await?;
    tx.commit(format!("{session_id} {email}")).await?;
    sessions.sandboxes.forget_failure(session_id);
    sessions.sharing(proof.caller(), *proof).await
}

impl Sessions {
    async fn lapsed_writer(&self, session_id: SessionId, named: &str) -> Result<Participant> {
        let mut writers = self.core.participants(session_id).await?.into_iter().filter(|person| !person.is_owner);
        let found = writers.find(|person| person.email.eq_ignore_ascii_case(named) || person.user_id.as_str() == named);
        let person = found.ok_or_else(|| {
            let next_step = format!("`beeuni sessions share {session_id}` lists them.");
            Problem::not_found(format!("{} is not among this session's writers. {next_step}", excerpt(named)))
        })?;
        if self.core.lack_of(&person).await?.is_none() {
            return Err(Problem::conflict(format!(
                "{} does not keep this session from running, so their limits stay. To keep them out, run \
                 `beeuni sessions unshare`.",
                person.email
            ))
            .into());
        }
        Ok(person)
    }
}
