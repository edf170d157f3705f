//! How `beeuni login` gets a personal access token: the machine asks, a person approves in a browser, and the machine
//! collects. The steps, the fields and the error codes are those of RFC 8628.

use crate::{
    Anyone, Name, Plaintext, Timestamp, can, checked_text, excerpt,
    operation::{operation, types},
    tokens::NewToken,
};

/// The web app's page where a person approves a login.
pub const APPROVAL_PATH: &str = "/device";
/// The code of `FinishLogin`'s problem while the person has not answered.
pub const PENDING: &str = "authorization_pending";
/// Consonants, so that a code spells no word and no letter looks like a digit.
pub const CODE_ALPHABET: &str = "BCDFGHJKLMNPQRSTVWXZ";
pub const CODE_LETTERS: usize = 8;

operation! {
    /// Begin a terminal's login, which a person then approves in a browser.
    StartLogin: POST "/v1/auth/logins",
    input: {
        /// The machine's name, which the token is named after.
        machine: Name,
        /// A port on 127.0.0.1. With it, approving sends the browser there with a `code` that `FinishLogin` needs, so
        /// only the machine that the browser runs on can finish.
        callback_port: Option<u16>,
    },
    output: StartedLogin,
    requires: Anyone,
    credentials: Direct,
    audit: "login.start",

    /// Get a terminal's login that waits for approval.
    GetLogin: GET "/v1/auth/logins/{userCode}",
    input: { user_code: UserCode },
    output: PendingLogin,
    requires: can::ManageSelf,
    credentials: Browser,
    audit: "login.get",

    /// Approve or deny a terminal's login. Only a person in a browser can.
    AnswerLogin: POST "/v1/auth/logins/{userCode}/answer",
    input: { user_code: UserCode, approve: bool },
    output: AnsweredLogin,
    requires: can::ManageSelf,
    credentials: Browser,
    audit: "login.answer",

    /// Collect the token of a terminal's login, once. Until it is approved, the error's code is
    /// `authorization_pending`, `access_denied` or `expired_token`.
    FinishLogin: POST "/v1/auth/login-token",
    input: {
        device_code: Plaintext,
        /// What the browser brought to the `callback_port`.
        code: Option<Plaintext>,
    },
    output: NewToken,
    requires: Anyone,
    credentials: Direct,
    audit: "login.finish",
}

checked_text! {
    /// Eight letters, as in BCDF-GHJK. Letter case, spaces and dashes do not matter.
    UserCode,
    |text| {
        let letters = text.replace(|character: char| !character.is_alphanumeric(), "").to_ascii_uppercase();
        if letters.len() == CODE_LETTERS && letters.chars().all(|letter| CODE_ALPHABET.contains(letter)) {
            let (first, second) = letters.split_at(CODE_LETTERS / 2);
            Ok(format!("{first}-{second}"))
        } else {
            Err(format!("{} is not a code. Type the eight letters that `beeuni login` shows.", excerpt(text)))
        }
    }
}

types! {
    StartedLogin {
        /// The machine's secret, for `FinishLogin`. It is shown to nobody.
        device_code: Plaintext,
        user_code: UserCode,
        /// The page to open. Without a `callback_port`, the person types the `user_code` there.
        verification_uri: String,
        /// In seconds.
        expires_in: u64,
        /// Seconds to wait between tries of `FinishLogin`.
        interval: u64,
    }

    PendingLogin {
        user_code: UserCode,
        /// As the machine gave it.
        machine: String,
        /// Whether only the machine that the browser runs on can finish it.
        has_callback: bool,
        created_at: Timestamp,
    }

    AnsweredLogin {
        /// Where to send the browser, for an approved login with a callback.
        location: Option<String>,
    }
}
