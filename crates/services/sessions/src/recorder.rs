//! The transcript as a turn's agent sees it. All that passes through here is masked.

use std::sync::Arc;

use beeuni_api::{
    Problem, ProjectId, RequestId, SessionId,
    turn::{Delta, Entry, Label, Masked, Transcript, label},
};
use beeuni_core::{Job, Result};
use beeuni_projects::{Masker, TOKEN_VARIABLE};
use futures_util::{FutureExt, TryFutureExt, future::BoxFuture};
use parking_lot::Mutex;

use crate::{
    Sessions, caps,
    entries::Record,
    live::draft_topic,
    row::{Locked, Row},
};

pub(crate) struct Recorder {
    sessions: Arc<Sessions>,
    job: Job,
    session_id: SessionId,
    project_id: ProjectId,
    pen: Mutex<Pen>,
}

struct Pen {
    after_seq: i64,
    masker: Arc<Masker>,
    /// What may turn out to be the start of a secret.
    held: String,
}

impl Recorder {
    pub async fn open(sessions: &Arc<Sessions>, job: &Job, row: &Row) -> Result<Self> {
        let masker = sessions.projects.masker(row.project_id).await?;
        let pen = Mutex::new(Pen { after_seq: row.last_seq, masker, held: String::new() });
        Ok(Self {
            sessions: sessions.clone(),
            job: job.clone(),
            session_id: row.session_id,
            project_id: row.project_id,
            pen,
        })
    }

    async fn store(&self, mut entry: Entry) -> Result<Entry> {
        let Sessions { core, projects, caps, .. } = &*self.sessions;
        // Afresh for each entry: a command may have printed a secret that was set a moment ago.
        let masker = projects.masker(self.project_id).await?;
        entry.mask(|text| masker.mask(text));
        let (tokens, goes_on) = match &entry {
            Entry::Assistant(answer) => (answer.usage.fresh(), answer.tool_calls().next().is_some()),
            Entry::Compaction { usage, .. } => (usage.fresh(), true),
            _ => (0, false),
        };

        let row = self.write(Record::Entry(entry.clone()), tokens, masker).await?;
        // A final answer is never turned into a failure.
        if goes_on {
            caps.admit_model_call(&core.db.by_key(), row.root_id).await?;
        }
        Ok(entry)
    }

    async fn store_note(&self, text: String) -> Result<()> {
        let masker = self.sessions.projects.masker(self.project_id).await?;
        self.write(Record::Note(masker.mask(&text)), 0, masker).await.map(drop)
    }

    /// Appends a masked record, and starts the next draft.
    async fn write(&self, record: Record, tokens: u64, masker: Arc<Masker>) -> Result<Row> {
        let core = &self.sessions.core;
        let tx = core.db.begin().await?;
        let mut session = Locked::take(core, &tx, self.session_id).await?;
        self.job.fence(&tx).await?;
        session.append(&record).await?;
        let row = session.save().await?;
        if tokens > 0 {
            caps::spend_tokens(&tx, row.root_id, tokens).await?;
        }
        tx.commit().await?;

        *self.pen.lock() = Pen { after_seq: row.last_seq, masker, held: String::new() };
        self.sessions.live.clear(self.session_id);
        Ok(row)
    }

    async fn all_labels(&self) -> Result<Vec<Label>> {
        let masker = self.sessions.projects.masker(self.project_id).await?;
        let given = self.sessions.outfitter.secrets(self.session_id).await?;
        let is_given = |name: &str| name == TOKEN_VARIABLE || given.iter().any(|(given, _)| given == name);
        Ok(masker
            .names()
            .map(|name| Label { text: label(name), variable: is_given(name).then(|| name.into()) })
            .collect())
    }
}

fn for_agent<'a, T>(work: impl Future<Output = Result<T>> + Send + 'a) -> BoxFuture<'a, Result<T, Problem>> {
    work.map_err(|error| error.into_problem(RequestId::generate())).boxed()
}

impl Transcript for Recorder {
    fn append(&self, entry: Entry) -> BoxFuture<'_, Result<Entry, Problem>> {
        for_agent(self.store(entry))
    }

    fn show(&self, delta: Delta) {
        let Delta::Text(text) = delta else { return };
        let Pen { after_seq, masker, held } = &mut *self.pen.lock();
        held.push_str(&text);
        let settled: String = held.drain(..held.len() - masker.unsettled(held)).collect();
        self.sessions.live.write(self.session_id, *after_seq, &masker.mask(&settled));
        self.sessions.core.signals.notify(&draft_topic(self.session_id));
    }

    fn retract(&self) {
        self.pen.lock().held.clear();
        self.sessions.live.clear(self.session_id);
        self.sessions.core.signals.notify(&draft_topic(self.session_id));
    }

    fn note(&self, text: String) -> BoxFuture<'_, Result<(), Problem>> {
        for_agent(self.store_note(text))
    }

    fn labels(&self) -> BoxFuture<'_, Result<Vec<Label>, Problem>> {
        for_agent(self.all_labels())
    }

    fn find_secrets<'a>(&'a self, text: &'a str) -> BoxFuture<'a, Result<Vec<Masked>, Problem>> {
        let masker = self.sessions.projects.masker(self.project_id);
        for_agent(masker.map_ok(|masker| masker.find(text)))
    }
}
