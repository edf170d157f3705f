CREATE TABLE connector_accounts (
    connector_account_id TEXT PRIMARY KEY,
    connector_id TEXT NOT NULL REFERENCES connectors ON DELETE CASCADE,
    -- Null for one that the project shares.
    user_id TEXT REFERENCES users,
    label TEXT NOT NULL,
    is_default BOOLEAN NOT NULL,
    -- Where the default branch stood. A `command` that gets the credential runs on these files.
    connected_commit TEXT NOT NULL,
    -- The id of the account that first had the credential. Those that reuse it agree in every column from here on.
    login_id TEXT NOT NULL,
    -- JSON: who may be sent the credential, and how.
    binding TEXT NOT NULL,
    sealed BLOB NOT NULL,
    -- Goes up at each refresh.
    revision BIGINT NOT NULL,
    -- Shortly before the token expires.
    refresh_at BIGINT,
    -- Why the service no longer takes the credential.
    lapse TEXT
);
CREATE INDEX connector_accounts_by_connector ON connector_accounts (connector_id, user_id);
CREATE INDEX connector_accounts_by_login ON connector_accounts (login_id);
CREATE INDEX connector_accounts_by_user ON connector_accounts (user_id);

-- People who were sent to a service to approve, and have not come back yet.
CREATE TABLE connector_sign_ins (
    state_hash BLOB PRIMARY KEY,
    user_id TEXT NOT NULL REFERENCES users,
    sealed BLOB NOT NULL,
    expires_at BIGINT NOT NULL
);

-- OAuth clients that a person registered with a service.
CREATE TABLE connector_oauth_clients (
    -- Null for the operator's, which serves every project.
    project_id TEXT REFERENCES projects ON DELETE CASCADE,
    token_url TEXT NOT NULL,
    client_id TEXT NOT NULL,
    sealed_secret BLOB
);
CREATE UNIQUE INDEX connector_oauth_clients_by_token_url ON connector_oauth_clients (token_url, coalesce(project_id, ''));
