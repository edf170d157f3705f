//! SCIM 2.0, by which a company's directory keeps an account's people and groups in step, and the tokens for it.

use crate::{
    AccountId, Anyone, CredentialId, Done, Name, Raw, Timestamp, can,
    operation::{operation, types},
    tokens::NewToken,
};

/// What follows the public URL in the address that a directory is given.
pub const BASE_PATH: &str = "/scim/v2";

operation! {
    /// List an account's SCIM tokens.
    ListScimTokens: GET "/v1/accounts/{accountId}/scim-tokens",
    input: { account_id: AccountId },
    output: ScimTokenList,
    requires: can::ManageDirectory,
    credentials: Person,
    audit: "scim_token.list",

    /// Create a SCIM token, for a directory such as Okta or Entra. It is shown this once.
    CreateScimToken: POST "/v1/accounts/{accountId}/scim-tokens",
    input: {
        account_id: AccountId,
        name: Name,
        /// Without it, the token never expires.
        expires_at: Option<Timestamp>,
    },
    output: NewScimToken,
    requires: can::ManageDirectory,
    credentials: Person,
    audit: "scim_token.create",

    /// Revoke a SCIM token. The people and groups that it brought stay.
    DeleteScimToken: DELETE "/v1/accounts/{accountId}/scim-tokens/{tokenId}",
    input: { account_id: AccountId, token_id: CredentialId },
    output: Done,
    requires: can::ManageDirectory,
    credentials: Person,
    audit: "scim_token.delete",
}

/// These take a SCIM token, which their handlers check, and no other credential.
macro_rules! endpoints {
    ($($name:ident $({ $id:ident })?: $($method:ident)|+ $($path:literal)|+, $audit:literal, $help:literal;)+) => {
        operation! {$(
            #[doc = $help]
            $name: $($method)|+ $($path)|+,
            input: { $($id: String)? },
            output: Raw,
            requires: Anyone,
            credentials: Direct,
            audit: $audit,
        )+}
    };
}

endpoints! {
    DescribeScim: GET "/scim/v2/ServiceProviderConfig" | "/scim/v2/Schemas" | "/scim/v2/Schemas/{urn}"
        | "/scim/v2/ResourceTypes" | "/scim/v2/ResourceTypes/{type}",
        "scim.describe", "SCIM: say what is supported, as /Schemas and /ResourceTypes also do.";
    SearchScim: POST "/scim/v2/.search" | "/scim/v2/Users/.search" | "/scim/v2/Groups/.search",
        "scim.search", "SCIM: query resources, with the parameters in the body.";
    RefuseScim: GET | ANY "/scim/v2" | "/scim/v2/" | "/scim/v2/{*rest}",
        "scim.unknown", "SCIM: answer that a path is no endpoint.";

    ListScimUsers: GET "/scim/v2/Users", "scim.user.list", "SCIM: query User resources.";
    CreateScimUser: POST "/scim/v2/Users", "scim.user.create", "SCIM: provision a User resource.";
    GetScimUser { id }: GET "/scim/v2/Users/{id}", "scim.user.read", "SCIM: retrieve a User resource.";
    ReplaceScimUser { id }: PUT "/scim/v2/Users/{id}", "scim.user.update", "SCIM: replace a User resource.";
    PatchScimUser { id }: PATCH "/scim/v2/Users/{id}", "scim.user.update", "SCIM: patch a User resource.";
    DeleteScimUser { id }: DELETE "/scim/v2/Users/{id}", "scim.user.delete", "SCIM: deprovision a User resource.";

    ListScimGroups: GET "/scim/v2/Groups", "scim.group.list", "SCIM: query Group resources.";
    CreateScimGroup: POST "/scim/v2/Groups", "scim.group.create", "SCIM: provision a Group resource.";
    GetScimGroup { id }: GET "/scim/v2/Groups/{id}", "scim.group.read", "SCIM: retrieve a Group resource.";
    ReplaceScimGroup { id }: PUT "/scim/v2/Groups/{id}", "scim.group.update", "SCIM: replace a Group resource.";
    PatchScimGroup { id }: PATCH "/scim/v2/Groups/{id}", "scim.group.update", "SCIM: patch a Group resource.";
    DeleteScimGroup { id }: DELETE "/scim/v2/Groups/{id}", "scim.group.delete", "SCIM: deprovision a Group resource.";
}

types! {
    ScimToken {
        token_id: CredentialId,
        name: String,
        /// The address of whoever made it. It goes on working after they leave.
        created_by: String,
        /// Whether they are still in the account. If not, replace it: they may have kept a copy.
        is_creator_a_member: bool,
        created_at: Timestamp,
        expires_at: Option<Timestamp>,
        last_used_at: Option<Timestamp>,
    }
    ScimTokenList {
        /// The address to give the directory.
        base_url: String,
        tokens: Vec<ScimToken>,
    }

    NewScimToken {
        /// The address to give the directory.
        base_url: String,
        #[serde(flatten)]
        token: NewToken,
    }
}
