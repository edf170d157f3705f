//! Personal access tokens.

use crate::{
    CredentialId, Done, Name, Plaintext, ProjectId, Timestamp, can,
    operation::{operation, types},
};

operation! {
    /// List the caller's personal access tokens.
    ListTokens: GET "/v1/accounts/tokens",
    input: {},
    output: TokenList,
    requires: can::ReadSelf,
    credentials: Person,
    audit: "token.list",

    /// Create a personal access token (an API key). It is shown this once.
    CreateToken: POST "/v1/accounts/tokens",
    input: {
        name: Name,
        /// Without it, the token never expires.
        expires_at: Option<Timestamp>,
    },
    output: NewToken,
    requires: can::ManageSelf,
    credentials: Person,
    audit: "token.create",

    /// List the caller's CLI tokens that are limited to one project.
    ListProjectTokens: GET "/v1/projects/{projectId}/cli-tokens",
    input: { project_id: ProjectId },
    output: TokenList,
    requires: can::ReadProject,
    credentials: Person,
    audit: "token.list",

    /// Create a CLI token that acts as the caller in one project only. It is revoked as any personal token is.
    CreateProjectToken: POST "/v1/projects/{projectId}/cli-tokens",
    input: {
        project_id: ProjectId,
        name: Name,
        /// Without it, the token never expires.
        expires_at: Option<Timestamp>,
    },
    output: NewToken,
    requires: can::ReadProject,
    credentials: Person,
    audit: "token.create",

    /// Revoke a personal access token.
    DeleteToken: DELETE "/v1/accounts/tokens/{tokenId}",
    input: { token_id: CredentialId },
    output: Done,
    requires: can::ManageSelf,
    credentials: Person,
    audit: "token.delete",
}

types! {
    Token {
        token_id: CredentialId,
        name: String,
        created_at: Timestamp,
        expires_at: Option<Timestamp>,
        last_used_at: Option<Timestamp>,
        /// For a project CLI token, the one project that it reaches.
        project_ids: Option<Vec<ProjectId>>,
    }
    TokenList { tokens: Vec<Token> }

    NewToken { token_id: CredentialId, name: String, token: Plaintext, expires_at: Option<Timestamp> }
}
