//! `beeuni login`: a machine asks, a person approves in a browser, and the machine collects a personal access token.

use std::{sync::Arc, time::Duration};

use beeuni_api::{
    AccountId, CredentialKind, Place, Problem, UserId,
    logins::{
        APPROVAL_PATH, AnswerLogin, AnsweredLogin, CODE_ALPHABET, CODE_LETTERS, FinishLogin, GetLogin, PENDING,
        PendingLogin, StartLogin, StartedLogin, UserCode,
    },
    tokens::NewToken,
};
use beeuni_core::{
    Call, Caller, PublicCall, Result, Routes,
    credentials::{NewCredential, hash, random_token},
};
use beeuni_db::{Blob, Query, Sql, params, sql};
use bytes::Bytes;
use serde::Deserialize;

use crate::{Identity, attempts::Attempts, tokens};

const LIFETIME: Duration = Duration::from_secs(10 * 60);
const POLL_SECONDS: u64 = 1;
/// Anyone may start one. This bounds what is stored, and the short window lets people in again as soon as a flood ends.
const STARTS_PER_WINDOW: u32 = 100;
const WINDOW: Duration = Duration::from_secs(10);

pub(crate) fn start_limit() -> Attempts {
    Attempts::limited("terminals are signing in".into(), STARTS_PER_WINDOW, WINDOW)
}

pub(crate) fn mount(routes: &mut Routes, identity: &Arc<Identity>) {
    routes.of(identity).add_public(start_login).add(get_login).add(answer_login).add_public(finish_login);
}

fn random_user_code() -> Result<UserCode, Problem> {
    let letter = |_| char::from(CODE_ALPHABET.as_bytes()[rand::random_range(..CODE_ALPHABET.len())]);
    (0..CODE_LETTERS).map(letter).collect::<String>().parse()
}

async fn start_login(
    identity: Arc<Identity>,
    PublicCall { input, .. }: PublicCall<StartLogin>,
) -> Result<StartedLogin> {
    const INSERT: Sql = sql!(
        "INSERT INTO logins (user_code, device_code_hash, machine, callback_port, created_at)
         VALUES ($1, $2, $3, $4, $5) ON CONFLICT (user_code) DO NOTHING"
    );
    const DROP_OLD: Sql = sql!("DELETE FROM logins WHERE created_at <= $1");
    let (core, device_code) = (&identity.core, random_token(""));
    let (now, secret, port) = (core.clock.now(), hash(device_code.expose()), input.callback_port.map(u32::from));
    identity.login_starts.count("", now)?;

    let tx = core.db.begin().await?;
    let user_code = loop {
        let code = random_user_code()?;
        if tx.execute(INSERT, params![code, Blob(&secret), input.machine, port, now]).await? > 0 {
            break code;
        }
    };
    tx.execute(DROP_OLD, params![now - LIFETIME]).await?;
    tx.commit().await?;

    // A link that held the code would let a phisher in with one click. With a callback, the click is of no use to them.
    let query = port.map(|_| format!("?code={user_code}")).unwrap_or_default();
    let verification_uri = format!("{}{APPROVAL_PATH}{query}", core.public_url);
    Ok(StartedLogin {
        device_code,
        user_code,
        verification_uri,
        expires_in: LIFETIME.as_secs(),
        interval: POLL_SECONDS,
    })
}

fn no_such_code() -> Problem {
    Problem::not_found("This code is wrong, used or expired. Check it, or run `beeuni login` again.")
}

impl Identity {
    async fn pending_login(&self, guesser: UserId, user_code: &UserCode) -> Result<PendingLogin> {
        const FIND: Sql = sql!(
            "SELECT user_code, machine, callback_port IS NOT NULL AS has_callback, created_at FROM logins
             WHERE user_code = $1 AND answered_by IS NULL AND created_at > $2"
        );
        let now = self.core.clock.now();
        self.code_attempts.count(guesser.as_str(), now)?;
        let login = self.core.db.by_key().optional(FIND, params![user_code, now - LIFETIME]).await?;
        let login = login.ok_or_else(no_such_code)?;
        self.code_attempts.refund(guesser.as_str());
        Ok(login)
    }
}

async fn get_login(identity: Arc<Identity>, Call { proof, input, .. }: Call<GetLogin>) -> Result<PendingLogin> {
    identity.pending_login(proof.caller().user_id, &input.user_code).await
}

async fn answer_login(identity: Arc<Identity>, call: Call<AnswerLogin>) -> Result<AnsweredLogin> {
    const ANSWER: Sql = sql!(
        "UPDATE logins SET answered_by = $2, is_approved = $3, callback_code_hash = $4, sso_account_id = $5
         WHERE user_code = $1 AND answered_by IS NULL RETURNING coalesce(callback_port, 0)"
    );
    let Call { proof, input: AnswerLogin { user_code, approve }, writer, .. } = call;
    let user_id = proof.caller().user_id;
    let login = identity.pending_login(user_id, &user_code).await?;
    let code = (approve && login.has_callback).then(|| random_token(""));
    let code_hash = code.as_ref().map(|code| hash(code.expose()));

    let tx = writer.begin().await?;
    let answer =
        params![user_code, user_id, approve, code_hash.as_ref().map(|hash| Blob(hash)), proof.caller().sso_account_id];
    let port: u32 = tx.optional(ANSWER, answer).await?.ok_or_else(no_such_code)?;
    tx.commit(format!("{}, {}", login.machine, if approve { "approved" } else { "denied" })).await?;
    Ok(AnsweredLogin { location: code.map(|code| format!("http://127.0.0.1:{port}/?code={}", code.expose())) })
}

#[derive(Deserialize)]
struct Answer {
    machine: String,
    answered_by: Option<UserId>,
    is_approved: Option<bool>,
    callback_code_hash: Option<Bytes>,
    sso_account_id: Option<AccountId>,
}

async fn finish_login(identity: Arc<Identity>, call: PublicCall<FinishLogin>) -> Result<NewToken> {
    const FIND: Sql = sql!(
        "SELECT machine, answered_by, is_approved, callback_code_hash, sso_account_id FROM logins
         WHERE device_code_hash = $1 AND created_at > $2"
    );
    const SPEND: Sql = sql!("DELETE FROM logins WHERE device_code_hash = $1");
    let PublicCall { input, writer, .. } = call;
    let (now, secret) = (identity.core.clock.now(), hash(input.device_code.expose()));
    let fault = |code, detail| Problem::invalid_input(detail).with_code(code);
    let expired = || fault("expired_token", "This login has expired, or was used. Run `beeuni login` again.");

    let found = identity.core.db.by_key().optional(FIND, params![Blob(&secret), now - LIFETIME]).await?;
    let answer: Answer = found.ok_or_else(expired)?;
    if answer.is_approved == Some(false) {
        return Err(
            fault("access_denied", "The login was denied in the browser. Run `beeuni login` to try again.").into()
        );
    }
    let brought = input.code.map(|code| hash(code.expose()));
    let has_come_back = answer.callback_code_hash.is_none_or(|code| brought.is_some_and(|brought| code == brought[..]));
    let Some(user_id) = answer.answered_by.filter(|_| has_come_back) else {
        return Err(fault(PENDING, "This login still waits for the browser. Try again in a second.").into());
    };

    let (kind, name) = (CredentialKind::PersonalAccessToken, format!("CLI on {}", answer.machine));
    let tx = writer.begin().await?;
    if tx.execute(SPEND, params![Blob(&secret)]).await? == 0 {
        return Err(expired().into());
    }
    writer.identify(Caller::obtaining(&*tx, user_id, kind, None).await?);
    let sso_account_id = answer.sso_account_id;
    writer.locate(Place { account_id: sso_account_id, ..Place::default() });
    let credential = NewCredential { name: Some(&name), sso_account_id, ..NewCredential::of(kind, user_id) };
    let token = tokens::issue(&tx, credential, now).await?;
    tx.commit(token.token_id).await?;
    Ok(token)
}
