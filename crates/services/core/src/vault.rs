//! Encrypts what must be read back: secrets and providers' keys.
//!
//! A sealed value is the key's id, a random nonce, and the XChaCha20-Poly1305 ciphertext.

use std::{io::Write, path::Path};

use base64::{Engine, prelude::BASE64_STANDARD};
use beeuni_api::Plaintext;
use beeuni_db::{Blob, Db, Query, Sql, params, sql};
use bytes::Bytes;
use chacha20poly1305::{
    XChaCha20Poly1305,
    aead::{Aead, KeyInit, Payload},
};
use sha2::{Digest, Sha256};

use crate::{Error, Result};

const KEY_ID_BYTES: usize = 8;
const NONCE_BYTES: usize = 24;

pub struct Vault {
    cipher: XChaCha20Poly1305,
    key_id: Vec<u8>,
}

impl Vault {
    /// Reads the key, or makes it for a new database. Refuses a key that is not the database's own.
    pub async fn load(db: &Db, key_file: &Path) -> Result<Self> {
        const KEY_ID: Sql = sql!("SELECT key_id FROM vault_keys");
        const REMEMBER: Sql = sql!("INSERT INTO vault_keys (key_id) VALUES ($1)");
        let fault = |cause: &dyn std::fmt::Display| {
            Error::internal(format!(
                "cannot use the key in {}: {cause}. Put this database's key there, or name it with --key-file.",
                key_file.display()
            ))
        };

        let tx = db.begin().await?;
        tx.lock("vault").await?;
        let expected: Option<Bytes> = tx.optional(KEY_ID, params![]).await?;
        if expected.is_none() && !key_file.exists() {
            write_new_key(key_file).map_err(|error| fault(&error))?;
        }
        let text = std::fs::read_to_string(key_file).map_err(|error| fault(&error))?;
        let key = BASE64_STANDARD
            .decode(text.trim_start_matches('\u{feff}').trim())
            .ok()
            .and_then(|key| <[u8; 32]>::try_from(key).ok());
        let key = key.ok_or_else(|| fault(&"it is not 32 bytes in base64"))?;
        let key_id = Sha256::digest(key)[..KEY_ID_BYTES].to_vec();
        match expected {
            Some(expected) if expected != key_id => return Err(fault(&"it is not the one that this database uses")),
            Some(_) => {}
            None => {
                tx.execute(REMEMBER, params![Blob(&key_id)]).await?;
                tx.commit().await?;
            }
        }
        Ok(Self { cipher: XChaCha20Poly1305::new(&key.into()), key_id })
    }

    /// `place` says where the value belongs, such as a project and a name. A copy put elsewhere will not open.
    pub fn seal(&self, place: &[&str], value: &Plaintext) -> Result<Vec<u8>> {
        let nonce: [u8; NONCE_BYTES] = rand::random();
        let payload = Payload { msg: value.expose().as_bytes(), aad: &serde_json::to_vec(place)? };
        let ciphertext = self.cipher.encrypt(&nonce.into(), payload).map_err(Error::internal)?;
        Ok([&self.key_id, &nonce[..], &ciphertext].concat())
    }

    pub fn open(&self, place: &[&str], sealed: &[u8]) -> Result<Plaintext> {
        let aad = serde_json::to_vec(place)?;
        let opened = sealed
            .strip_prefix(&self.key_id[..])
            .and_then(<[u8]>::split_first_chunk::<NONCE_BYTES>)
            .and_then(|(nonce, msg)| self.cipher.decrypt(&(*nonce).into(), Payload { msg, aad: &aad }).ok())
            .and_then(|bytes| String::from_utf8(bytes).ok());
        opened.map(Plaintext::from).ok_or_else(|| Error::internal(format!("the value sealed for {place:?} is damaged")))
    }
}

/// Durable and whole before anything is sealed with it. A temporary file is readable by its owner alone.
fn write_new_key(key_file: &Path) -> std::io::Result<()> {
    let folder = std::path::absolute(key_file)?.with_file_name("");
    let mut file = tempfile::NamedTempFile::new_in(&folder)?;
    writeln!(file, "{}", BASE64_STANDARD.encode(rand::random::<[u8; 32]>()))?;
    file.as_file().sync_all()?;
    file.persist_noclobber(key_file)?;
    std::fs::File::open(folder)?.sync_all()
}
