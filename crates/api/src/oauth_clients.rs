//! OAuth clients that an account's admin registers.

use crate::{
    AccountId, ClientId, Done, Name, Plaintext, Timestamp, can,
    operation::{operation, types},
};

operation! {
    /// List the OAuth clients that an account has registered.
    ListOauthClients: GET "/v1/accounts/{accountId}/oauth-clients",
    input: { account_id: AccountId },
    output: OauthClientList,
    requires: can::ManageOauthClients,
    credentials: Person,
    audit: "oauth_client.list",

    /// Register an OAuth client of the account's own. Only its people can approve it, and it reaches nothing else.
    CreateOauthClient: POST "/v1/accounts/{accountId}/oauth-clients",
    input: {
        account_id: AccountId,
        /// What people see when they are asked to approve it.
        name: Name,
        redirect_uris: Vec<String>,
        /// Gives it a secret, for an app that runs on a server.
        #[serde(default)]
        has_secret: bool,
    },
    output: NewOauthClient,
    requires: can::ManageOauthClients,
    credentials: Person,
    audit: "oauth_client.create",

    /// Replace an OAuth client's secret. The old one stops at once, and people's approvals stay.
    RotateOauthClientSecret: POST "/v1/accounts/{accountId}/oauth-clients/{clientId}/rotate-secret",
    input: { account_id: AccountId, client_id: ClientId },
    output: NewOauthClient,
    requires: can::ManageOauthClients,
    credentials: Person,
    audit: "oauth_client.rotate",

    /// Delete an OAuth client, with every approval and token that it has.
    DeleteOauthClient: DELETE "/v1/accounts/{accountId}/oauth-clients/{clientId}",
    input: { account_id: AccountId, client_id: ClientId },
    output: Done,
    requires: can::ManageOauthClients,
    credentials: Person,
    audit: "oauth_client.delete",
}

types! {
    OauthClient {
        client_id: ClientId,
        name: String,
        redirect_uris: Vec<String>,
        has_secret: bool,
        /// How many people have it connected.
        people: u32,
        created_at: Timestamp,
    }
    OauthClientList { clients: Vec<OauthClient> }

    NewOauthClient {
        client_id: ClientId,
        name: String,
        /// Shown this once. Absent for a public client.
        client_secret: Option<Plaintext>,
    }
}
