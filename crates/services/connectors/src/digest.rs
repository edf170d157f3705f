//! SHA-256, as text.

use sha2::{Digest, Sha256};

pub(crate) fn hex_digest(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Its first 128 bits, for a name in a path or a form.
pub(crate) fn short_digest(text: &str) -> String {
    hex_digest(text.as_bytes())[..32].to_owned()
}
