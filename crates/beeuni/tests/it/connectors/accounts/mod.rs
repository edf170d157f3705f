//! Connector accounts: keys, OAuth, and whose credential a call gets.

mod choice;
mod composio;
mod discovery;
mod issuer;
mod keys;
mod pages;
mod refresh;
mod sign_in;

use anyhow::Context;
use beeuni_api::{
    Client, Problem, ProjectId, ProjectRole,
    connections::*,
    connectors::{CallAction, CallResult, Owner},
};
use issuer::{CLIENT_ID, CLIENT_SECRET, Issuer};
use serde_json::json;

use super::{ALLOW_ALL, Workspace};
use crate::support::*;

const BEARER: &str = "    auth: { type: bearer }";

fn key(project_id: ProjectId, value: &str) -> SetConnectorCredential {
    let (connector, value) = ("tracker".into(), value.into());
    SetConnectorCredential { project_id, connector, value, username: None, owner: None, label: None, fingerprint: None }
}

/// Where a service sends a browser back to, having approved at once.
async fn approved(sign_in_url: &str) -> TestResult<String> {
    let reply = HTTP.get(sign_in_url).send().await?;
    Ok(reply.headers().get("location").context("the service did not redirect")?.to_str()?.into())
}

/// What the callback's page asks of the API.
fn answer(callback_url: &str) -> FinishConnectorOauth {
    let (path, query) = callback_url.split_once('?').unwrap();
    FinishConnectorOauth { service: path.rsplit('/').next().unwrap().into(), query: query.into() }
}

#[track_caller]
fn assert_refused<T>(result: Result<T, Problem>, status: u16, words: &str) {
    let problem = result.err().expect("the call was not refused");
    assert!(problem.status == status && problem.detail.contains(words), "{problem:?}");
}

impl Workspace {
    fn id(&self) -> ProjectId {
        self.project.project_id
    }

    async fn person(&self, name: &str, role: ProjectRole) -> TestResult<Person> {
        let person = self.server.sign_up(name).await?;
        self.ada.share_project(&self.project, &person, role).await?;
        Ok(person)
    }

    async fn give_key(&self, who: &Client, owner: Owner, label: &str, value: &str) -> Result<Connected, Problem> {
        who.call(SetConnectorCredential { owner: Some(owner), label: Some(label.parse()?), ..key(self.id(), value) })
            .await
    }

    async fn read_as(&self, who: &Client, account: Option<&str>) -> Result<CallResult, Problem> {
        read(who, self.id(), account).await
    }

    async fn options(&self, connector: &str) -> TestResult<ConnectOptions> {
        Ok(self.ada.call(GetConnectOptions { project_id: self.id(), connector: connector.into() }).await?)
    }

    async fn start_sign_in(&self, browser: &Client, connector: &str) -> Result<String, Problem> {
        let (project_id, connector) = (self.id(), connector.into());
        Ok(browser
            .call(StartConnectorOauth {
                project_id,
                connector,
                owner: None,
                label: None,
                fingerprint: None,
                composio_key: None,
            })
            .await?
            .url)
    }

    /// Connects an account of Ada's, at a service that approves without asking.
    pub async fn sign_in_to(&self, connector: &str) -> TestResult<Connected> {
        let browser = self.server.browser(&self.ada).await?;
        let callback_url = approved(&self.start_sign_in(&browser, connector).await?).await?;
        Ok(browser.call(answer(&callback_url)).await?)
    }

    /// Fails if the server has written one of these to its log, its audit log or its files.
    async fn finish_without(self, secrets: &[&str]) -> TestResult {
        let audit = self.ada.call(crate::audit::events_of(self.ada.account_id)).await?;
        let mut written = format!("{}{}", self.server.log(), json!(audit));
        for file in std::fs::read_dir(self.server.path("data"))? {
            written += &String::from_utf8_lossy(&std::fs::read(file?.path()).unwrap_or_default());
        }
        assert_eq!(secrets.iter().find(|secret| written.contains(**secret)), None);
        self.server.finish().await
    }
}

async fn read(who: &Client, project_id: ProjectId, account: Option<&str>) -> Result<CallResult, Problem> {
    let (tool, account) = ("tracker.list_issues".into(), account.map(Into::into));
    who.call(CallAction { project_id, tool, args: None, account, reason: None, select: None }).await
}
