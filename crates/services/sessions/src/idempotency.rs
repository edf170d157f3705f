//! `Idempotency-Key`: a request that is sent again takes effect once. A key lasts as long as its session.

use beeuni_api::{Problem, Request, SessionId, excerpt, sessions::IDEMPOTENCY_KEY};
use beeuni_core::{Caller, Result, credentials::hash};
use beeuni_db::{Blob, Query, Sql, Tx, params, sql};
use bytes::Bytes;
use serde::Serialize;

const MAX_KEY_BYTES: usize = 255;

pub(crate) struct Key {
    text: String,
    key_hash: [u8; 32],
    input_hash: [u8; 32],
}

impl Key {
    /// `target` is the id of the project or session that the request is sent to.
    pub fn of(request: &Request, caller: &Caller, target: &str, input: &impl Serialize) -> Result<Option<Self>> {
        let Some(header) = request.headers().get(IDEMPOTENCY_KEY) else { return Ok(None) };
        let text = header.to_str().ok().filter(|text| (1..=MAX_KEY_BYTES).contains(&text.len())).ok_or_else(|| {
            Problem::invalid_input(format!("Idempotency-Key takes 1 to {MAX_KEY_BYTES} ASCII characters. Use a UUID."))
        })?;
        let key_hash = hash(&serde_json::to_string(&(caller.user_id, caller.session_id, target, text))?);
        Ok(Some(Self { text: text.to_owned(), key_hash, input_hash: hash(&serde_json::to_string(input)?) }))
    }
}

/// The session of the earlier request with this key. If there was none, others with the key wait for `tx`.
pub(crate) async fn find(tx: &Tx, key: Option<&Key>) -> Result<Option<SessionId>> {
    const FIND: Sql = sql!("SELECT session_id, input_hash FROM idempotency_keys WHERE key_hash = $1");
    let Some(key) = key else { return Ok(None) };
    tx.lock(&key.text).await?;
    match tx.optional::<(SessionId, Bytes)>(FIND, params![Blob(&key.key_hash)]).await? {
        Some((_, input_hash)) if input_hash != key.input_hash[..] => {
            let detail =
                format!("The Idempotency-Key {} was used for another request. Use a new one.", excerpt(&key.text));
            Err(Problem::conflict(detail).with_code("idempotency_key_reused").into())
        }
        found => Ok(found.map(|(session_id, _)| session_id)),
    }
}

pub(crate) async fn remember(tx: &Tx, key: Option<&Key>, session_id: SessionId) -> Result<()> {
    const INSERT: Sql = sql!("INSERT INTO idempotency_keys (key_hash, input_hash, session_id) VALUES ($1, $2, $3)");
    if let Some(key) = key {
        tx.execute(INSERT, params![Blob(&key.key_hash), Blob(&key.input_hash), session_id]).await?;
    }
    Ok(())
}
