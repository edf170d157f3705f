//! Keeps Beeuni's cookie out of forwarded connections.
//!
//! Cookies ignore ports. A browser that is signed in at `127.0.0.1` sends its sign-in to a port that is forwarded there.

use beeuni_core::credentials::TOKEN_LETTERS;

/// What comes just before the secret.
const START: &[u8] = b"beeuni_session=beeuni_web_";

/// Overwrites the secret as it passes, however the stream is cut up, and changes no length.
#[derive(Default)]
pub(super) struct CookieBlanker {
    matched: usize,
    left_to_blank: usize,
}

impl CookieBlanker {
    pub(super) fn blank(&mut self, bytes: &mut [u8]) {
        for byte in bytes {
            if self.left_to_blank > 0 && byte.is_ascii_alphanumeric() {
                (*byte, self.left_to_blank) = (b'x', self.left_to_blank - 1);
                continue;
            }
            // A cookie's name follows a space, so no match begins inside another.
            self.matched = if *byte == START[self.matched] { self.matched + 1 } else { 0 };
            self.left_to_blank = if self.matched == START.len() { TOKEN_LETTERS } else { 0 };
            self.matched %= START.len();
        }
    }
}

#[cfg(test)]
mod tests {
    use beeuni_api::users::SESSION_COOKIE;
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn only_the_secret_changes_wherever_the_stream_is_cut(
            before in "(b|beeuni_|beeuni_session=|; |é){0,6}",
            secret in "[A-Za-z0-9]{43}",
            piece in 1..80usize,
        ) {
            let line = |secret: &str| format!("Cookie: {before} {SESSION_COOKIE}=beeuni_web_{secret}; a=b\r\n");
            let (mut bytes, mut blanker) = (line(&secret).into_bytes(), CookieBlanker::default());
            bytes.chunks_mut(piece).for_each(|piece| blanker.blank(piece));
            prop_assert_eq!(String::from_utf8(bytes)?, line(&"x".repeat(TOKEN_LETTERS)));
        }
    }
}
