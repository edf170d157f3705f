//! SCIM, as directories speak it.

mod bounds;
mod queries;
mod vendors;

use anyhow::{Context, ensure};
use beeuni_api::{AccountId, CredentialId, accounts::ListMembers, scim::CreateScimToken};
use serde_json::{Value, json};
use tokio::process::Command;

use crate::support::*;

const USER: &str = "urn:ietf:params:scim:schemas:core:2.0:User";
const GROUP: &str = "urn:ietf:params:scim:schemas:core:2.0:Group";

/// A company's directory, with a SCIM token of one account.
pub struct Directory {
    base_url: String,
    token: String,
    token_id: CredentialId,
}

impl Directory {
    pub async fn of(admin: &Person, account_id: AccountId) -> TestResult<Self> {
        let new = admin.call(CreateScimToken { account_id, name: "Okta".parse()?, expires_at: None }).await?;
        Ok(Self { base_url: new.base_url, token: new.token.token.expose().into(), token_id: new.token.token_id })
    }

    async fn send(&self, method: &str, target: &str, body: Value) -> TestResult<(u16, Value)> {
        let mut request = HTTP.request(method.parse()?, format!("{}{target}", self.base_url)).bearer_auth(&self.token);
        if !body.is_null() {
            request = request.header("content-type", "application/scim+json; charset=utf-8").body(body.to_string());
        }
        let response = request.send().await?;
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        ensure!(headers["content-type"] == "application/scim+json");
        let answer: Value = if status == 204 { Value::Null } else { response.json().await? };
        ensure!(status != 201 || headers["location"].to_str()? == answer["meta"]["location"]);
        ensure!(status < 400 || answer["status"].as_str() == Some(&*status.to_string()), "{answer}");
        Ok((status, answer))
    }

    async fn expect(&self, wanted: u16, method: &str, target: &str, body: Value) -> TestResult<Value> {
        let (status, answer) = self.send(method, target, body).await?;
        ensure!(status == wanted, "{method} {target} gave {status}: {answer}");
        Ok(answer)
    }

    async fn get(&self, target: &str) -> TestResult<Value> {
        self.expect(200, "GET", target, Value::Null).await
    }

    async fn patch(&self, wanted: u16, target: &str, operations: Value) -> TestResult<Value> {
        let schemas = ["urn:ietf:params:scim:api:messages:2.0:PatchOp"];
        self.expect(wanted, "PATCH", target, json!({ "schemas": schemas, "Operations": operations })).await
    }

    /// Returns its id.
    async fn create(&self, endpoint: &str, resource: Value) -> TestResult<String> {
        Ok(self.expect(201, "POST", endpoint, resource).await?["id"].as_str().context("no id")?.into())
    }

    pub async fn add_user(&self, email: &str) -> TestResult<String> {
        self.create("/Users", json!({ "schemas": [USER], "userName": email })).await
    }

    async fn add_group(&self, name: &str, members: &[&str]) -> TestResult<String> {
        let members: Vec<_> = members.iter().map(|id| json!({ "value": id })).collect();
        self.create("/Groups", json!({ "schemas": [GROUP], "displayName": name, "members": members })).await
    }

    pub async fn set_active(&self, wanted: u16, id: &str, active: bool) -> TestResult<Value> {
        self.patch(wanted, &format!("/Users/{id}"), json!([{ "op": "replace", "value": { "active": active } }])).await
    }

    /// The ids of what a list holds.
    async fn ids(&self, target: &str) -> TestResult<Vec<String>> {
        Ok(texts(&self.get(target).await?["Resources"], "id"))
    }

    async fn find(&self, endpoint: &str, filter: &str) -> TestResult<Vec<String>> {
        let filter: String = url::form_urlencoded::byte_serialize(filter.as_bytes()).collect();
        self.ids(&format!("{endpoint}?filter={filter}&startIndex=1&count=100")).await
    }

    async fn members(&self, group_id: &str) -> TestResult<Vec<String>> {
        Ok(texts(&self.get(&format!("/Groups/{group_id}")).await?["members"], "value"))
    }
}

fn texts(items: &Value, name: &str) -> Vec<String> {
    items.as_array().unwrap().iter().map(|item| item[name].as_str().unwrap().into()).collect()
}

/// The addresses of those in a person's own account, as the API gives them.
async fn addresses(owner: &Person) -> TestResult<Vec<String>> {
    Ok(owner.call(ListMembers::of(owner.account_id)).await?.members.into_iter().map(|member| member.email).collect())
}

#[tokio::test]
async fn an_independent_checker_finds_no_fault_and_skips_nothing() -> TestResult {
    let server = TestServer::start().await?;
    let mira = server.sign_up("mira").await?;
    let Directory { base_url, token, .. } = Directory::of(&mira, mira.account_id).await?;
    let mut python = Command::new(test_tool("scim/bin/python"));
    let output = python.args(["-c", include_str!("checker.py"), &base_url, &token]).output().await?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));

    let (passed, others): (Vec<_>, Vec<_>) = serde_json::from_slice::<Vec<(String, String)>>(&output.stdout)?
        .into_iter()
        .partition(|(status, _)| status == "SUCCESS");
    assert_eq!(others, []);
    assert!(passed.len() > 200, "only {} checks ran", passed.len());
    server.finish().await
}

#[tokio::test]
async fn an_admin_sets_up_directory_sync_in_the_browser() -> TestResult {
    let server = TestServer::start().await?;
    server.sign_up("mira").await?;
    crate::web::browser::walk("directory", &server, json!({})).await?;
    server.finish().await
}
