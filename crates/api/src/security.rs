//! A person's own password, second factor and browser sessions.

use crate::{
    Anyone, CredentialId, Done, Plaintext, Timestamp, can,
    operation::{operation, types},
    users::BrowserSession,
};

operation! {
    /// Finish a sign-in that `needs_code`, with the second factor.
    SignInWithCode: POST "/v1/auth/sign-in/code",
    input: {
        /// The `token` that the password got.
        token: Plaintext,
        /// From the authenticator app, or a recovery code.
        code: Plaintext,
    },
    output: BrowserSession,
    requires: Anyone,
    credentials: Direct,
    audit: "user.sign_in_with_code",

    /// Say whether the caller has a password and two-factor sign-in.
    GetSecurity: GET "/v1/me/security",
    input: {},
    output: Security,
    requires: can::ReadSelf,
    credentials: Person,
    audit: "security.read",

    /// Change the caller's password, and end their other browser sessions.
    ChangePassword: POST "/v1/me/password",
    input: { password: Plaintext, new_password: Plaintext },
    output: Done,
    requires: can::ManageSelf,
    credentials: Human,
    audit: "password.change",

    /// Begin setting up an authenticator (TOTP) for two-factor sign-in. It counts once a code from it is confirmed.
    StartTotp: POST "/v1/me/totp",
    input: { password: Plaintext },
    output: NewTotp,
    requires: can::ManageSelf,
    credentials: Human,
    audit: "totp.start",

    /// Turn on two-factor sign-in with a first code, and end the caller's other browser sessions.
    ConfirmTotp: POST "/v1/me/totp/confirm",
    input: { code: Plaintext },
    output: RecoveryCodes,
    requires: can::ManageSelf,
    credentials: Human,
    audit: "totp.enable",

    /// Turn off two-factor sign-in.
    DisableTotp: POST "/v1/me/totp/disable",
    input: {
        password: Plaintext,
        /// From the authenticator app, or a recovery code.
        code: Plaintext,
    },
    output: Done,
    requires: can::ManageSelf,
    credentials: Human,
    audit: "totp.disable",

    /// Replace the caller's recovery codes for two-factor sign-in.
    RenewRecoveryCodes: POST "/v1/me/totp/recovery-codes",
    input: {
        password: Plaintext,
        /// From the authenticator app, or a recovery code.
        code: Plaintext,
    },
    output: RecoveryCodes,
    requires: can::ManageSelf,
    credentials: Human,
    audit: "totp.renew_recovery_codes",

    /// List the browsers where the caller is signed in.
    ListBrowsers: GET "/v1/me/browsers",
    input: {},
    output: BrowserList,
    requires: can::ReadSelf,
    credentials: Person,
    audit: "browser.list",

    /// Sign the caller out of one browser.
    SignOutBrowser: DELETE "/v1/me/browsers/{browserId}",
    input: { browser_id: CredentialId },
    output: Done,
    requires: can::ManageSelf,
    credentials: Person,
    audit: "browser.sign_out",

    /// Sign the caller out of every browser but the one that makes this call.
    SignOutOtherBrowsers: DELETE "/v1/me/browsers",
    input: {},
    output: Done,
    requires: can::ManageSelf,
    credentials: Person,
    audit: "browser.sign_out_others",
}

types! {
    Security { has_password: bool, has_totp: bool, recovery_codes_left: u32 }

    NewTotp {
        /// In base32, for typing in.
        secret: Plaintext,
        /// The `otpauth:` URI, for a QR code.
        uri: Plaintext,
    }

    /// Each stands in for one code of the app. They are shown this once.
    RecoveryCodes { recovery_codes: Vec<Plaintext> }

    Browser {
        browser_id: CredentialId,
        /// Such as "Firefox on Linux", as the browser described itself.
        name: Option<String>,
        is_current: bool,
        by_sso: bool,
        created_at: Timestamp,
        last_used_at: Option<Timestamp>,
    }
    BrowserList { browsers: Vec<Browser> }
}
