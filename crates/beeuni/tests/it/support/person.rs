//! A user of a test server, with ready credentials.

use std::{ops::Deref, process::Stdio};

use anyhow::{Context, ensure};
use beeuni_api::{
    AccountId, Client, Plaintext, UserId,
    users::{Email, GetMe, SESSION_COOKIE, SignIn},
};
use http::header::{COOKIE, ORIGIN};
use serde::Deserialize;
use tokio::io::AsyncWriteExt;

use super::{TestResult, TestServer};

pub const PASSWORD: &str = "correct horse battery";

/// Calls the API with their personal access token.
pub struct Person {
    pub email: Email,
    pub user_id: UserId,
    pub account_id: AccountId,
    pub token: String,
    client: Client,
}

impl Deref for Person {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}

impl TestServer {
    /// Makes `<name>@example.com` with `beeuni admin create-user`. The first is the operator.
    pub async fn sign_up(&self, name: &str) -> TestResult<Person> {
        #[derive(Deserialize)]
        struct Printed {
            user_id: UserId,
            account_id: AccountId,
            token: String,
        }
        let email: Email = format!("{name}@example.com").parse()?;
        let mut command = self.command();
        command.args(["admin", "create-user", "--email", &email, "--password-stdin", "--json"]);
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        process.stdin.take().context("no input")?.write_all(format!("{PASSWORD}\n").as_bytes()).await?;
        let output = process.wait_with_output().await?;
        ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));

        let Printed { user_id, account_id, token } = serde_json::from_slice(&output.stdout)?;
        Ok(Person { email, user_id, account_id, client: self.client(&token), token })
    }

    /// Signs them in, and calls the API as Beeuni's own pages would.
    pub async fn browser(&self, person: &Person) -> TestResult<Client> {
        let session = self.anonymous().call(SignIn { email: person.email.clone(), password: PASSWORD.into() }).await?;
        let browser = self.with_cookie(&session.token).with_header(ORIGIN, self.url.parse()?);
        ensure!(browser.call(GetMe {}).await?.user_id == person.user_id);
        Ok(browser)
    }

    pub fn with_cookie(&self, token: &Plaintext) -> Client {
        self.anonymous().with_header(COOKIE, format!("{SESSION_COOKIE}={}", token.expose()).parse().unwrap())
    }
}
