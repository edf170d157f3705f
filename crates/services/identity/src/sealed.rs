//! The state of a sign-in that is under way. The browser keeps it, so a stranger's visit stores nothing here.

use std::time::Duration;

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use beeuni_api::{Plaintext, Timestamp};
use beeuni_core::{Core, Result};
use serde::{Serialize, de::DeserializeOwned};

pub(crate) const LIFETIME: Duration = Duration::from_mins(15);

pub(crate) trait Sealed: Serialize + DeserializeOwned {
    /// Keeps one kind from opening as another.
    const PURPOSE: &str;

    fn seal(&self, core: &Core) -> Result<Plaintext> {
        let json = serde_json::to_string(&(core.clock.now() + LIFETIME, self))?;
        Ok(BASE64_URL_SAFE_NO_PAD.encode(core.vault.seal(&[Self::PURPOSE], &json.into())?).into())
    }

    /// Nothing for one that has expired, or that this server did not make.
    fn open(core: &Core, sealed: &Plaintext) -> Option<Self> {
        let json = core.vault.open(&[Self::PURPOSE], &BASE64_URL_SAFE_NO_PAD.decode(sealed.expose()).ok()?).ok()?;
        let (expires_at, state): (Timestamp, Self) = serde_json::from_str(json.expose()).ok()?;
        (expires_at > core.clock.now()).then_some(state)
    }
}
