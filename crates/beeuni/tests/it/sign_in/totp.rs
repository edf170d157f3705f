//! The second factor. Codes are worked out apart from the server's library, with Python's own HMAC.

use std::time::Duration;

use beeuni_api::{
    Client, Plaintext, Problem,
    security::{ConfirmTotp, DisableTotp, GetSecurity, RenewRecoveryCodes, SignInWithCode, StartTotp},
    users::GetMe,
};
use tokio::process::Command;

use super::{
    code, in_browser,
    passwords::{reset, sign_in},
};
use crate::support::*;

const RFC_6238: &str = "
import base64, hmac, sys, time
step = (int(time.time()) + int(sys.argv[2])) // 30
digest = hmac.digest(base64.b32decode(sys.argv[1]), step.to_bytes(8, 'big'), 'sha1')
at = digest[-1] & 15
print('%06d' % ((int.from_bytes(digest[at:at + 4], 'big') & 0x7fffffff) % 10**6), end='')
";

struct Enrolled {
    server: TestServer,
    mira: Person,
    secret: Plaintext,
    recovery_codes: Vec<Plaintext>,
}

impl Enrolled {
    async fn open() -> TestResult<Self> {
        let server = TestServer::start().await?;
        let mira = server.sign_up("mira").await?;
        assert_eq!(code(mira.call(StartTotp { password: "a guess".into() }).await), "wrong_password");
        let secret = mira.call(StartTotp { password: PASSWORD.into() }).await?.secret;
        // It counts for nothing until it is confirmed.
        let earlier = server.browser(&mira).await?;
        let mut this = Self { server, mira, secret, recovery_codes: Vec::new() };
        assert_eq!(code(this.mira.call(ConfirmTotp { code: this.app_code(600).await? }).await), "wrong_code");
        this.recovery_codes = this.mira.call(ConfirmTotp { code: this.app_code(0).await? }).await?.recovery_codes;
        assert_eq!(status(earlier.call(GetMe {}).await), 401);
        this.server.advance(Duration::from_mins(5))?;
        Ok(this)
    }

    /// What the app shows so many seconds from the server's now.
    async fn app_code(&self, ahead: i64) -> TestResult<Plaintext> {
        let moved: i64 = std::fs::read_to_string(self.server.path("clock")).map_or(Ok(0), |text| text.parse())?;
        let arguments = ["-c", RFC_6238, self.secret.expose(), &(moved + ahead).to_string()];
        Ok(String::from_utf8(Command::new("python3").args(arguments).output().await?.stdout)?.into())
    }

    async fn sign_in(&self, code: Plaintext) -> Result<Client, Problem> {
        let half = sign_in(&self.server, &self.mira, PASSWORD).await?;
        assert!(half.needs_code);
        assert_eq!(status(in_browser(&self.server, &half.token).call(GetMe {}).await), 401);
        let session = self.server.anonymous().call(SignInWithCode { token: half.token, code }).await?;
        Ok(in_browser(&self.server, &session.token))
    }
}

#[tokio::test]
async fn each_code_signs_in_once_even_when_sent_many_times_at_once() -> TestResult {
    let it = Enrolled::open().await?;
    assert_eq!(status(it.mira.call(StartTotp { password: PASSWORD.into() }).await), 409);
    for too_far in [-90, 120] {
        assert_eq!(code(it.sign_in(it.app_code(too_far).await?).await), "wrong_code");
    }
    let (older, newer) = (it.app_code(0).await?, it.app_code(30).await?);
    let spaced = format!(" {} {}\n", &newer.expose()[..3], &newer.expose()[3..]);
    it.sign_in(spaced.into()).await?.call(GetMe {}).await?;
    assert_eq!(code(it.sign_in(newer).await), "wrong_code");
    assert_eq!(code(it.sign_in(older).await), "wrong_code");

    it.server.advance(Duration::from_mins(5))?;
    let shouted = it.recovery_codes[0].expose().to_uppercase().replace('-', " ");
    for once in [it.app_code(0).await?, shouted.into()] {
        let tries = futures_util::future::join_all((0..4).map(|_| it.sign_in(once.clone()))).await;
        assert_eq!(tries.iter().filter(|outcome| outcome.is_ok()).count(), 1);
    }
    assert_eq!(it.mira.call(GetSecurity {}).await?.recovery_codes_left, 9);
    it.server.finish().await
}

#[tokio::test]
async fn wrong_codes_earn_a_growing_pause_that_outlasts_a_restart_but_not_a_recovery_code() -> TestResult {
    let mut it = Enrolled::open().await?;
    for _ in 0..5 {
        assert_eq!(code(it.sign_in("wrong".into()).await), "wrong_code");
    }
    assert_eq!(status(it.sign_in(it.app_code(0).await?).await), 429);
    for pause in [30, 60, 120, 240] {
        it.server.advance(Duration::from_secs(pause))?;
        assert_eq!(code(it.sign_in("wrong".into()).await), "wrong_code");
    }
    it.server.restart_with(|_| {}).await?;
    it.server.advance(Duration::from_secs(240))?;
    assert_eq!(status(it.sign_in(it.app_code(0).await?).await), 429);
    it.sign_in(it.recovery_codes[0].clone()).await?;
    it.sign_in(it.app_code(0).await?).await?;
    it.server.finish().await
}

#[tokio::test]
async fn renewing_and_turning_off_take_both_factors() -> TestResult {
    let it = Enrolled::open().await?;
    let [first, second, ..] = &it.recovery_codes[..] else { panic!("too few recovery codes") };
    let disable =
        |password: &str, code: &Plaintext| it.mira.call(DisableTotp { password: password.into(), code: code.clone() });
    assert_eq!(code(disable("a guess", first).await), "wrong_password");
    let renewed = it.mira.call(RenewRecoveryCodes { password: PASSWORD.into(), code: first.clone() }).await?;
    assert_eq!(code(disable(PASSWORD, second).await), "wrong_code");
    disable(PASSWORD, &renewed.recovery_codes[0]).await?;
    assert_eq!(it.mira.call(GetSecurity {}).await?.recovery_codes_left, 0);
    it.server.browser(&it.mira).await?;
    it.server.finish().await
}

#[tokio::test]
async fn half_a_sign_in_lapses_and_a_reset_keeps_the_second_factor_unless_told() -> TestResult {
    let it = Enrolled::open().await?;
    let finish =
        async |token, code: &Plaintext| it.server.anonymous().call(SignInWithCode { token, code: code.clone() }).await;
    let late = sign_in(&it.server, &it.mira, PASSWORD).await?.token;
    it.server.advance(Duration::from_mins(15))?;
    assert_eq!(code(finish(late, &it.recovery_codes[0]).await), "sign_in_expired");

    let outdated = sign_in(&it.server, &it.mira, PASSWORD).await?.token;
    assert!(reset(&it.server, "--email mira@example.com").await?.contains("still need their second factor"));
    assert_eq!(code(finish(outdated, &it.recovery_codes[0]).await), "sign_in_expired");
    assert!(sign_in(&it.server, &it.mira, "from the operator").await?.needs_code);
    assert!(reset(&it.server, "--email mira@example.com --remove-totp --json").await?.contains("\"has_totp\": false"));
    assert!(!sign_in(&it.server, &it.mira, "from the operator").await?.needs_code);
    it.server.finish().await
}
