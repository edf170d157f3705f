//! Passwords, second factors, browser sessions, and single sign-on through a real OpenID provider.

mod confinement;
mod pages;
mod passwords;
mod people;
mod settings;
mod totp;

use std::collections::BTreeMap;

use anyhow::Context;
use beeuni_api::{
    AccountId, AccountRole, Client, Plaintext, Problem,
    accounts::{CreateAccount, SetMember},
    sso::{FinishSso, FinishedSso, SetSso, Sso, StartSso, StartSsoLink, StartedSso, redirect_uri},
};
use http::header::{COOKIE, LOCATION, ORIGIN, SET_COOKIE};
use serde_json::{Value, json};
use url::Url;

use crate::support::*;

/// With what a form encoding changes.
const SECRET: &str = "s3cr+t/with:odd%signs";

/// The code of a call that must have failed.
#[track_caller]
fn code<T>(result: Result<T, Problem>) -> String {
    result.err().expect("the call was not refused").code
}

fn verified(name: &str) -> Value {
    json!({ "sub": format!("{name}-1"), "email": format!("{name}@example.com"), "email_verified": true })
}

fn with(mut claims: Value, name: &str, value: Value) -> Value {
    claims[name] = value;
    claims.as_object_mut().unwrap().retain(|_, value| !value.is_null());
    claims
}

fn in_browser(server: &TestServer, token: &Plaintext) -> Client {
    server.with_cookie(token).with_header(ORIGIN, server.url.parse().unwrap())
}

/// Mira operates the server, and owns the account Acme. Omar has only his own. Both can use the provider.
struct Company {
    server: TestServer,
    provider: NodeServer,
    mira: Person,
    omar: Person,
    account_id: AccountId,
}

impl Company {
    async fn without_sso() -> TestResult<Self> {
        Self::with_provider_like("okta").await
    }

    async fn with_provider_like(style: &str) -> TestResult<Self> {
        let server = TestServer::start_with(|serve| _ = serve.args(["--allow-private-host", "localhost"])).await?;
        let (mira, omar) = (server.sign_up("mira").await?, server.sign_up("omar").await?);
        let account_id = mira.call(CreateAccount { name: "Acme".parse()? }).await?.account_id;
        let [acme, omars] = [account_id, omar.account_id].map(|account_id| redirect_uri(&server.url, account_id));
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/sign_in/provider.cjs");
        let tools = test_tool("oidc").display().to_string();
        let provider = NodeServer::start(script.as_ref(), &[&tools, style, SECRET, &acme, &omars]).await?;
        Ok(Self { server, provider, mira, omar, account_id })
    }

    /// Acme signs in as `acme`, and lets in example.com.
    async fn open() -> TestResult<Self> {
        let company = Self::without_sso().await?;
        company.set(company.settings("acme")).await?;
        Ok(company)
    }

    fn settings(&self, name: &str) -> Value {
        json!({
            "name": name, "issuer": self.provider.url, "client_id": "beeuni", "client_secret": SECRET,
            "domains": ["@Example.com"],
        })
    }

    fn change(&self, mut settings: Value) -> SetSso {
        settings.as_object_mut().unwrap().entry("account_id").or_insert(json!(self.account_id));
        serde_json::from_value(settings).unwrap()
    }

    async fn set(&self, settings: Value) -> Result<Sso, Problem> {
        self.mira.call(self.change(settings)).await
    }

    async fn add(&self, person: &Person, role: AccountRole) -> TestResult {
        self.mira.call(SetMember { account_id: self.account_id, email: person.email.clone(), role }).await?;
        Ok(())
    }

    /// Signs in at the provider, and stops where it sends the browser back.
    async fn visit(&self, started: StartedSso, claims: &Value) -> TestResult<FinishSso> {
        let (mut url, mut cookies) = (Url::parse(&started.url)?, BTreeMap::new());
        url.query_pairs_mut().append_pair("login_hint", &claims.to_string());
        while url.as_str().starts_with(&self.provider.url) {
            let line = cookies.iter().map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>().join("; ");
            let reply = HTTP.get(url.clone()).header(COOKIE, line).send().await?;
            for cookie in reply.headers().get_all(SET_COOKIE) {
                let (name, value) = cookie.to_str()?.split(';').next().unwrap().split_once('=').unwrap();
                cookies.insert(name.to_owned(), value.to_owned());
            }
            let location = reply.headers().get(LOCATION).cloned();
            url = url.join(location.context(reply.text().await?)?.to_str()?)?;
        }
        let account_id = url.path().rsplit('/').next().unwrap().parse()?;
        Ok(FinishSso { account_id, query: url.query().unwrap_or_default().into(), flow: started.flow })
    }

    async fn start(&self, name: &str) -> Result<StartedSso, Problem> {
        self.server.anonymous().call(StartSso { name: name.parse()?, next: None }).await
    }

    async fn finish(&self, answer: FinishSso) -> Result<Client, Problem> {
        let FinishedSso { session, .. } = self.server.anonymous().call(answer).await?;
        Ok(in_browser(&self.server, &session.token))
    }

    async fn sign_in_at(&self, name: &str, claims: &Value) -> Result<Client, Problem> {
        self.finish(self.visit(self.start(name).await?, claims).await.unwrap()).await
    }

    async fn sign_in(&self, claims: &Value) -> Result<Client, Problem> {
        self.sign_in_at("acme", claims).await
    }

    async fn link(&self, person: &Person, claims: &Value) -> Result<Client, Problem> {
        let browser = self.server.browser(person).await.unwrap();
        let started = browser.call(StartSsoLink { name: "acme".parse()?, next: None }).await?;
        self.finish(self.visit(started, claims).await.unwrap()).await
    }
}
