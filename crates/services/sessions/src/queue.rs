//! The queue. A message leaves it, joins the transcript and gets its turn in one transaction, so it runs once.

use std::sync::Arc;

use beeuni_api::{
    Problem, UserId, can, excerpt,
    sessions::{AnswerQuestion, MessageSent, SendMessage},
    turn::Entry,
};
use beeuni_core::{Allowed, Call, Caller, Result, Routes, audit::Writer};
use beeuni_db::{Query, Sql, params, sql};

use crate::{
    Sessions, caps,
    entries::Record,
    idempotency::{self, Key},
    row::{Halt, Locked, Phase, Row},
    turn::TURN,
};

pub(crate) fn mount(routes: &mut Routes, sessions: &Arc<Sessions>) {
    routes.of(sessions).add(send_message).add(answer_question);
}

async fn send_message(sessions: Arc<Sessions>, call: Call<SendMessage>) -> Result<MessageSent> {
    let Call { proof, input, writer, request } = call;
    let key = Key::of(&request, proof.caller(), proof.session_id.as_str(), &input)?;
    sessions.queue(&proof, &writer, key, &input.text, None).await
}

async fn answer_question(sessions: Arc<Sessions>, call: Call<AnswerQuestion>) -> Result<MessageSent> {
    let Call { proof, input, writer, .. } = call;
    sessions.queue(&proof, &writer, None, &input.text, Some(&input.question)).await
}

impl Sessions {
    async fn queue(
        &self,
        proof: &Allowed<can::DriveSession>,
        writer: &Writer,
        key: Option<Key>,
        text: &str,
        only_while_asked: Option<&str>,
    ) -> Result<MessageSent> {
        self.caps.admit_text(text)?;
        let text = self.projects.masker(proof.project_id).await?.mask(text);
        self.outfitter.require_unbarred(proof.session_id).await?;

        let tx = writer.begin().await?;
        if idempotency::find(&tx, key.as_ref()).await?.is_none() {
            let mut session = Locked::take_undeleted(&self.core, &tx, proof.session_id).await?;
            if only_while_asked.is_some_and(|question| !is_asking(&session.row, question)) {
                let detail = format!("That question no longer waits, so {} was not sent. Look again.", excerpt(&text));
                return Err(Problem::conflict(detail).into());
            }
            self.caps.admit_to_queue(session.row.queued)?;
            session.enqueue(author(proof.caller()), &text).await?;
            let row = session.save().await?;
            if proof.caller().session_id.is_none() {
                caps::attend(&tx, row.root_id).await?;
            }
            idempotency::remember(&tx, key.as_ref(), proof.session_id).await?;
        }
        tx.commit(proof.session_id).await?;
        Ok(MessageSent { queued: true })
    }
}

/// Compares words, since a form changes line breaks.
fn is_asking(row: &Row, question: &str) -> bool {
    row.question.as_ref().is_some_and(|asked| asked.text.split_whitespace().eq(question.split_whitespace()))
}

/// The person who writes, unless a session does.
pub(crate) fn author(caller: &Caller) -> Option<UserId> {
    caller.session_id.is_none().then_some(caller.user_id)
}

/// Why a turn is over.
pub(crate) enum Outcome {
    /// The agent has answered, or asked a question.
    Finished,
    Halted,
    /// With the cause, masked.
    Failed(String),
}

impl Locked<'_> {
    pub async fn enqueue(&mut self, author_id: Option<UserId>, text: &str) -> Result<()> {
        const INSERT: Sql =
            sql!("INSERT INTO queued_messages (session_id, text, created_at, author_id) VALUES ($1, $2, $3, $4)");
        if let Some(guest) = author_id.filter(|author_id| *author_id != self.row.owner_id) {
            self.admit_writer(guest).await?;
        }
        self.tx.execute(INSERT, params![self.row.session_id, text, self.row.updated_at, author_id]).await?;
        self.row.queued += 1;
        self.go_on().await
    }

    /// Lets the queue run: at once, or after the turn that is under way.
    pub async fn go_on(&mut self) -> Result<()> {
        const TAKE: Sql = sql!(
            "DELETE FROM queued_messages
             WHERE position = (SELECT position FROM queued_messages WHERE session_id = $1 ORDER BY position LIMIT 1)
             RETURNING text, author_id"
        );
        self.row.halt = self.row.halt.and(Some(Halt::Interrupt));
        if self.row.phase != Phase::Idle || self.row.queued == 0 {
            return Ok(());
        }
        let (text, author_id) = self.tx.one(TAKE, params![self.row.session_id]).await?;
        self.append_by(author_id, &Record::Entry(Entry::User { text })).await?;
        self.row.queued -= 1;
        self.begin_turn().await
    }

    /// For a session that is idle, and whose transcript ends with something for the agent to act on.
    pub async fn begin_turn(&mut self) -> Result<()> {
        self.row.phase = Phase::Queued;
        self.row.last_turn_error = None;
        self.core.jobs.schedule(self.tx, TURN, self.row.session_id.as_str(), self.row.updated_at).await
    }

    /// Ends a turn that has not begun, and asks one that has to end.
    pub async fn halt(&mut self, halt: Halt) -> Result<()> {
        if self.row.phase != Phase::Idle {
            self.row.halt = self.row.halt.max(Some(halt));
        }
        if self.row.phase == Phase::Queued {
            self.end_turn(Outcome::Halted).await?;
        }
        Ok(())
    }

    pub async fn end_turn(&mut self, outcome: Outcome) -> Result<()> {
        let halt = self.row.halt.take();
        let note = match outcome {
            Outcome::Finished => None,
            Outcome::Halted if halt == Some(Halt::Stop) => Some("The session was stopped in mid-turn.".to_owned()),
            Outcome::Halted => Some("The turn was interrupted.".to_owned()),
            Outcome::Failed(cause) => {
                self.row.last_turn_error = Some(cause.replace('\0', ""));
                Some(format!("The turn failed. {cause}"))
            }
        };
        if let Some(note) = note {
            self.close_tool_calls().await?;
            self.append(&Record::Note(note)).await?;
        }
        self.row.phase = Phase::Idle;
        match (self.hear_answers().await?, halt) {
            (_, Some(Halt::Stop)) => Ok(()),
            (true, None) => self.begin_turn().await,
            _ => self.go_on().await,
        }
    }
}
