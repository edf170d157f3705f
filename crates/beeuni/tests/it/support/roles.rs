//! Roles, groups and service accounts, in the account of whoever calls.

use std::fmt::Display;

use beeuni_api::{
    AccountRole, GroupId, Permission, Principal, Problem, ProjectId, ProjectRole, Timestamp,
    accounts::SetMember,
    assignments::{GrantAccess, GrantAccountAccess, RevokeAccess},
    groups::{AddToGroup, CreateGroup},
    roles::CreateRole,
    service_accounts::{CreateServiceAccount, CreateServiceToken},
};

use super::{Person, TestResult, TestServer};

pub fn granting(
    project_id: ProjectId,
    to: impl Into<Principal>,
    role: impl Display,
    expires_at: Option<Timestamp>,
) -> GrantAccess {
    GrantAccess { project_id, principal: to.into(), role: role.to_string().parse().unwrap(), expires_at }
}

impl Person {
    pub async fn grant(&self, project_id: ProjectId, to: &Person, role: ProjectRole) -> Result<(), Problem> {
        self.call(granting(project_id, to.user_id, role, None)).await.map(drop)
    }

    pub async fn revoke(&self, project_id: ProjectId, from: &Person) -> Result<(), Problem> {
        self.call(RevokeAccess { project_id, principal: from.user_id.into(), role: None }).await.map(drop)
    }

    pub async fn grant_account_wide(
        &self,
        to: impl Into<Principal>,
        role: &str,
        until: Option<Timestamp>,
    ) -> TestResult {
        let (account_id, principal) = (self.account_id, to.into());
        self.call(GrantAccountAccess { account_id, principal, role: role.parse()?, expires_at: until }).await?;
        Ok(())
    }

    /// Signs someone up, and adds them as a member.
    pub async fn hire(&self, server: &TestServer, name: &str) -> TestResult<Person> {
        let person = server.sign_up(name).await?;
        let (account_id, email) = (self.account_id, person.email.clone());
        self.call(SetMember { account_id, email, role: AccountRole::Member }).await?;
        Ok(person)
    }

    pub async fn create_group(&self, name: &str, members: &[&Person]) -> TestResult<GroupId> {
        let account_id = self.account_id;
        let group_id = self.call(CreateGroup { account_id, name: name.parse()? }).await?.group_id;
        for member in members {
            self.call(AddToGroup { account_id, group_id, members: vec![member.user_id.into()] }).await?;
        }
        Ok(group_id)
    }

    pub async fn create_role(&self, name: &str, permissions: &[Permission]) -> TestResult {
        let (account_id, permissions) = (self.account_id, permissions.to_vec());
        self.call(CreateRole { account_id, name: name.parse()?, description: None, permissions }).await?;
        Ok(())
    }

    /// Returns its name as a principal, and a token.
    pub async fn create_service_account(&self, name: &str) -> TestResult<(Principal, String)> {
        let (account_id, service_account) = (self.account_id, name.parse()?);
        let principal = Principal::service(&service_account);
        self.call(CreateServiceAccount { account_id, name: name.parse()?, description: None }).await?;
        let token = CreateServiceToken { account_id, service_account, name: "test".parse()?, expires_at: None };
        Ok((principal, self.call(token).await?.token.expose().to_owned()))
    }
}
