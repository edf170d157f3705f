//! A handler's way to write. Committing stores the call's audit record, so no handler can forget it.

use std::{fmt::Display, ops::Deref, sync::Arc};

use beeuni_api::{CredentialKind, Place, RequestId, audit::Outcome};
use beeuni_db::Tx;
use parking_lot::Mutex;

use super::{AuditLog, record::Record};
use crate::{Caller, Error, Result};

const MAX_TARGET_CHARS: usize = 300;

#[derive(Clone)]
pub struct Writer(Arc<Trail>);

struct Trail {
    log: Arc<AuditLog>,
    record: Mutex<Record>,
}

impl Writer {
    pub(super) fn new(log: Arc<AuditLog>, record: Record) -> Self {
        Self(Arc::new(Trail { log, record: Mutex::new(record) }))
    }

    pub fn request_id(&self) -> RequestId {
        self.0.record.lock().request_id
    }

    /// Whether a person makes the call themselves: not an app, a session, or a model that holds their token.
    pub fn is_by_person(&self) -> bool {
        use CredentialKind::{BrowserSession, PersonalAccessToken};
        let record = self.0.record.lock();
        let kind = record.caller.as_ref().filter(|caller| !caller.is_model_made).map(|caller| caller.kind);
        record.mcp_tool.is_none() && matches!(kind, Some(BrowserSession | PersonalAccessToken))
    }

    /// What makes the call for its person, unless they make it themselves.
    pub fn via(&self) -> Option<String> {
        let caller = self.0.record.lock().caller.clone()?;
        match caller.app_name() {
            Some(app) => Some(format!("the app {app}")),
            None if caller.session_id.is_some() => Some("an agent session".into()),
            None if caller.kind == CredentialKind::ServiceAccount => None,
            None => (!self.is_by_person()).then(|| "an MCP client".into()),
        }
    }

    /// Says who makes the call. A public operation does so once it knows.
    pub fn identify(&self, caller: Arc<Caller>) {
        self.0.record.lock().caller = Some(caller);
    }

    /// Says where the call happens, for one that creates its own place.
    pub fn locate(&self, place: Place) {
        self.0.record.lock().place = place;
    }

    /// Names what the call is about, where that is more than its project or session. Never pass a secret.
    pub fn name_target(&self, target: impl Display) {
        let target = target.to_string().chars().take(MAX_TARGET_CHARS).filter(|c| !c.is_control()).collect();
        self.0.record.lock().target = Some(target);
    }

    pub async fn begin(&self) -> Result<AuditedTx> {
        Ok(AuditedTx { tx: self.0.log.db.begin().await?, writer: self.clone() })
    }

    /// Makes the record durable now. Call it before an effect outside the database starts.
    pub async fn record_before_effect(&self, target: impl Display) -> Result<()> {
        self.begin().await?.commit(target).await
    }

    /// A handler calls it only for a refusal that its protocol sends under a status of success.
    pub fn conclude(self, outcome: Outcome) {
        if outcome != Outcome::Ok {
            self.0.record.lock().outcome = outcome;
        }
    }
}

// On drop, so that a call whose caller hung up is recorded too.
impl Drop for Trail {
    fn drop(&mut self) {
        let record = self.record.get_mut();
        let is_settled = record.event_id.is_some() && record.outcome == Outcome::Ok;
        if record.caller.is_some() && !is_settled {
            self.log.enqueue(Record { caller: record.caller.take(), target: record.target.take(), ..*record });
        }
    }
}

pub struct AuditedTx {
    tx: Tx,
    writer: Writer,
}

impl Deref for AuditedTx {
    type Target = Tx;

    fn deref(&self) -> &Tx {
        &self.tx
    }
}

impl AuditedTx {
    /// `target` names what changed. A call has one record, which goes with its first commit.
    pub fn commit(self, target: impl Display) -> impl Future<Output = Result<()>> + Send {
        self.writer.name_target(target);
        async move {
            let record = self.writer.0.record.lock().clone();
            let caller = record.caller.as_ref().ok_or_else(|| Error::internal("a change has no known maker"))?;
            let event_id = match record.event_id {
                Some(stored) => stored,
                None => record.insert(&self.tx, caller).await?,
            };
            self.tx.commit().await?;
            self.writer.0.record.lock().event_id = Some(event_id);
            Ok(())
        }
    }
}
