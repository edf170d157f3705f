//! A call that needs approval, and the fingerprint by which a repeat of it is known.

use beeuni_actions::{ATTACHMENT_KEY, Action, Files};
use beeuni_api::{ApprovalId, ConsentId, attachments::AttachedFile, review::ReviewStatus};
use beeuni_core::{Caller, Result};
use beeuni_db::{Query, Sql, params, sql};
use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};

use crate::{
    accounts::Account, attachments::files_with, call::prepare, digest::hex_digest, provider::Outline, synced::Synced,
};

pub(super) type Fingerprint = [u8; 32];

pub(crate) struct Asked<'a> {
    pub caller: &'a Caller,
    pub synced: &'a Synced,
    pub action: &'a Action,
    pub args: &'a Map<String, Value>,
    pub attached: &'a [AttachedFile],
    pub account: Option<&'a Account>,
    pub reason: Option<&'a str>,
    pub needs_second_person: bool,
}

/// Takes a file's place in a request that is only hashed or shown. It differs wherever two files do, and neither it nor
/// its base64 has a character that a request would escape.
pub(super) fn stand_in(file: &AttachedFile) -> String {
    let identity = json!([file.filename, file.content_type, file.sha256]).to_string();
    hex_digest(identity.as_bytes())[..48].to_owned()
}

impl Asked<'_> {
    pub(super) fn tool(&self) -> String {
        self.synced.tool(self.action)
    }

    /// The audit record's target, from the status in which the call found its approval.
    pub(super) fn audited(&self, approval_id: ApprovalId, found: ReviewStatus) -> String {
        let what = if found == ReviewStatus::Ran { "replayed" } else { found.as_str() };
        format!("{} {approval_id} {what}", self.tool())
    }

    pub(super) fn stand_ins(&self) -> Files {
        files_with(self.attached, self.attached.iter().map(|file| stand_in(file).into()))
    }

    pub(super) fn request(&self, args: &Map<String, Value>) -> Result<Outline> {
        Ok(prepare(self.synced, self.action, args, &self.stand_ins())?.outline(self.synced))
    }

    /// It covers the request as well as the arguments, so no approval outlives a change of where or how they are sent.
    pub(super) async fn fingerprint(&self, db: &impl Query) -> Result<Fingerprint> {
        // An app stays the same caller when its token is replaced, as a person does whichever token they use.
        const APP: Sql = sql!("SELECT consent_id FROM credentials WHERE credential_id = $1");
        let Self { caller, synced, .. } = self;
        let app: Option<ConsentId> = db.one(APP, params![caller.credential_id]).await?;

        let mut args = self.args.clone();
        args.sort_keys();
        args.values_mut().for_each(Value::sort_all_objects);
        let by_content = self.attached.iter().fold(serde_json::to_string(&args)?, |args, file| {
            let reference = |to: &str| json!({ ATTACHMENT_KEY: to }).to_string();
            args.replace(&reference(file.attachment_id.as_str()), &reference(&stand_in(file)))
        });
        let Outline { head, body } = self.request(&args)?;
        let covered = json!({
            "caller": [caller.user_id, caller.session_id, app],
            "action": [synced.id, self.action.name],
            "account": [self.account.map(|account| account.id), synced.auth()],
            "args": by_content,
            "request": [head, hex_digest(&body)],
            "second_person": self.needs_second_person,
        });
        Ok(Sha256::digest(covered.to_string()).into())
    }
}
