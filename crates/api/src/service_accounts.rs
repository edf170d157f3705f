//! Service accounts: users that are no person, for programs.

use crate::{
    AccountId, CredentialId, Done, Handle, Name, Timestamp, UserId, can,
    operation::{operation, types},
    tokens::{NewToken, TokenList},
};

operation! {
    /// List an account's service accounts.
    ListServiceAccounts: GET "/v1/accounts/{accountId}/service-accounts",
    input: {
        account_id: AccountId,
        /// Only those with this in their name.
        search: Option<String>,
        /// 1000 by default, and at most.
        limit: Option<u32>,
        /// The `next_cursor` of the page before.
        cursor: Option<String>,
    },
    output: ServiceAccountList,
    requires: can::ManageServiceAccounts,
    credentials: Person,
    audit: "service_account.list",

    /// Create a service account (a bot). It has no access until `service:<name>` is given a role.
    CreateServiceAccount: POST "/v1/accounts/{accountId}/service-accounts",
    input: { account_id: AccountId, name: Handle, description: Option<String> },
    output: ServiceAccount,
    requires: can::ManageServiceAccounts,
    credentials: Person,
    audit: "service_account.create",

    /// Delete a service account, with its tokens and roles. Its sessions stop.
    DeleteServiceAccount: DELETE "/v1/accounts/{accountId}/service-accounts/{serviceAccount}",
    input: { account_id: AccountId, service_account: Handle },
    output: Done,
    requires: can::ManageServiceAccounts,
    credentials: Person,
    audit: "service_account.delete",

    /// List a service account's tokens.
    ListServiceTokens: GET "/v1/accounts/{accountId}/service-accounts/{serviceAccount}/tokens",
    input: { account_id: AccountId, service_account: Handle },
    output: TokenList,
    requires: can::ManageServiceAccounts,
    credentials: Person,
    audit: "service_token.list",

    /// Issue a token for a service account. It is shown this once. The caller must hold all that it will.
    CreateServiceToken: POST "/v1/accounts/{accountId}/service-accounts/{serviceAccount}/tokens",
    input: {
        account_id: AccountId,
        service_account: Handle,
        name: Name,
        /// Without it, the token never expires.
        expires_at: Option<Timestamp>,
    },
    output: NewToken,
    requires: can::ManageServiceAccounts,
    credentials: Person,
    audit: "service_token.create",

    /// Revoke a service account's token.
    DeleteServiceToken: DELETE "/v1/accounts/{accountId}/service-accounts/{serviceAccount}/tokens/{tokenId}",
    input: { account_id: AccountId, service_account: Handle, token_id: CredentialId },
    output: Done,
    requires: can::ManageServiceAccounts,
    credentials: Person,
    audit: "service_token.delete",
}

types! {
    ServiceAccount {
        user_id: UserId,
        name: String,
        description: String,
        token_count: u32,
        last_used_at: Option<Timestamp>,
        created_at: Timestamp,
    }
    ServiceAccountList { service_accounts: Vec<ServiceAccount>, next_cursor: Option<String> }
}
