//! Forking: a new session with another's disk and conversation. It exists from its last commit on, and is whole by then.

use std::{sync::Arc, time::Duration};

use beeuni_api::{
    SessionId, can,
    sessions::{ForkSession, Session},
};
use beeuni_core::{Call, Job, JobKind, Result, Routes};
use beeuni_db::{Query, Sql, params, sql};

use crate::{
    Sessions,
    outfit::Outfit,
    row::{Locked, Row},
    start::{Family, NewSession},
};

/// Removes the disk of a fork that a crash cut off before its last commit.
const SWEEP: JobKind = JobKind("session.sweep_fork");
/// Longer than any copy may take.
const SWEEP_AFTER: Duration = Duration::from_secs(3600);
const TITLE_END: &str = " (fork)";

pub(crate) fn mount(routes: &mut Routes, sessions: &Arc<Sessions>) {
    routes.of(sessions).add(fork_session);
    sessions.core.jobs.work(SWEEP, 1, sessions, sweep);
}

async fn fork_session(
    sessions: Arc<Sessions>,
    Call { proof, input, writer, .. }: Call<ForkSession>,
) -> Result<Session> {
    let Sessions { core, projects, sandboxes, .. } = &*sessions;
    let caller = proof.caller();
    core.check::<can::StartSessions>(caller, proof.project_id.as_str()).await?;
    sandboxes.can_isolate().await?;
    let (project, masker) = (projects.state(proof.project_id).await?, projects.masker(proof.project_id).await?);
    let session_id = SessionId::generate();

    // Read before the disk, which so holds all that the conversation tells of.
    let source = sessions.row(proof.session_id).await?;
    let tx = writer.begin().await?;
    let family = sessions.admit_to_family(&tx, caller, session_id, source.agents.clone()).await?;
    core.jobs.schedule(&tx, SWEEP, session_id.as_str(), core.clock.now() + SWEEP_AFTER).await?;
    tx.commit(session_id).await?;

    sandboxes.copy_disk(source.session_id, session_id, &project).await?;
    let inherited = || Some(format!("{}{TITLE_END}", source.title.as_ref()?.trim_end_matches(TITLE_END)));
    let title = input.name.map(|name| masker.mask(&name)).or_else(inherited);
    let stored = async {
        let tx = writer.begin().await?;
        drop(Locked::take_undeleted(core, &tx, source.session_id).await?);
        let (mut fork, token) = sessions.insert(&tx, new_session(&source, family, title)).await?;
        fork.take_conversation_of(source).await?;
        let row = fork.save().await?;
        core.jobs.cancel(&tx, SWEEP, session_id.as_str()).await?;
        tx.commit(session_id).await.map(|()| (row, token))
    };
    match stored.await {
        Ok((row, token)) => {
            sandboxes.start_new(Outfit::new(&row, project, token));
            Ok(sessions.describe(row))
        }
        Err(error) => sandboxes.remove(session_id).await.and(Err(error)),
    }
}

fn new_session(source: &Row, family: Family, title: Option<String>) -> NewSession {
    let (model, base_commit) = (source.model.clone(), source.base_commit.clone());
    NewSession { family, project_id: source.project_id, model, base_commit, title }
}

impl Locked<'_> {
    async fn take_conversation_of(&mut self, source: Row) -> Result<()> {
        const COPY: Sql = sql!(
            "INSERT INTO session_entries (session_id, seq, messages_before, created_at, record, author_id)
             SELECT CAST($1 AS TEXT), seq, messages_before, created_at, record, author_id FROM session_entries
             WHERE session_id = $2 AND seq <= $3"
        );
        const COPY_TEXTS: Sql = sql!(
            "INSERT INTO session_texts (session_id, seq, text)
             SELECT CAST($1 AS TEXT), seq, text FROM session_texts WHERE session_id = $2 AND seq BETWEEN 1 AND $3"
        );
        self.inherit_writers(&source).await?;
        for statement in [COPY, COPY_TEXTS] {
            self.tx.execute(statement, params![self.row.session_id, source.session_id, source.last_seq]).await?;
        }
        let row = &mut self.row;
        (row.last_seq, row.message_count) = (source.last_seq, source.message_count);
        (row.history_from, row.question) = (source.history_from, source.question);
        self.close_tool_calls().await
    }
}

async fn sweep(sessions: Arc<Sessions>, job: Job) -> Result<()> {
    const EXISTS: Sql = sql!("SELECT EXISTS (SELECT 1 FROM sessions WHERE session_id = $1)");
    match sessions.core.db.one(EXISTS, params![job.key]).await? {
        true => Ok(()),
        false => sessions.sandboxes.remove(job.key.parse()?).await,
    }
}
