CREATE TABLE vault_keys (
    key_id BLOB PRIMARY KEY
);

CREATE TABLE accounts (
    account_id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    created_at BIGINT NOT NULL
);

CREATE TABLE users (
    user_id TEXT PRIMARY KEY,
    email TEXT NOT NULL UNIQUE,
    password_hash TEXT NOT NULL,
    -- Their own account, whose audit log takes the calls that name no other.
    account_id TEXT NOT NULL REFERENCES accounts,
    is_operator BOOLEAN NOT NULL,
    created_at BIGINT NOT NULL
) WITHOUT ROWID;

CREATE TABLE account_members (
    user_id TEXT NOT NULL REFERENCES users,
    account_id TEXT NOT NULL REFERENCES accounts,
    role TEXT NOT NULL,
    PRIMARY KEY (user_id, account_id)
) WITHOUT ROWID;
CREATE INDEX account_members_by_account ON account_members (account_id);

CREATE TABLE oauth_clients (
    client_id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    -- JSON.
    redirect_uris TEXT NOT NULL,
    created_at BIGINT NOT NULL
);
CREATE INDEX oauth_clients_by_age ON oauth_clients (created_at);

CREATE TABLE oauth_consents (
    consent_id TEXT PRIMARY KEY,
    user_id TEXT NOT NULL REFERENCES users,
    client_id TEXT NOT NULL REFERENCES oauth_clients,
    -- JSON.
    narrowing TEXT NOT NULL,
    redirect_uri TEXT NOT NULL,
    redirect_host TEXT NOT NULL,
    code_hash BLOB NOT NULL UNIQUE,
    code_challenge TEXT NOT NULL,
    approved_at BIGINT NOT NULL,
    -- When it last bought tokens. Null while its code is unspent.
    renewed_at BIGINT,
    -- That of its code, and then of its newest refresh token.
    expires_at BIGINT NOT NULL
);
CREATE INDEX oauth_consents_by_user ON oauth_consents (user_id);
CREATE INDEX oauth_consents_by_client ON oauth_consents (client_id);

CREATE TABLE oauth_refresh_tokens (
    token_hash BLOB PRIMARY KEY,
    consent_id TEXT NOT NULL REFERENCES oauth_consents ON DELETE CASCADE,
    expires_at BIGINT NOT NULL,
    spent_at BIGINT
);
CREATE INDEX oauth_refresh_tokens_by_consent ON oauth_refresh_tokens (consent_id, expires_at);

-- Every kind of credential, so that one look-up authenticates any request.
CREATE TABLE credentials (
    token_hash BLOB PRIMARY KEY,
    credential_id TEXT NOT NULL UNIQUE,
    kind TEXT NOT NULL,
    user_id TEXT NOT NULL REFERENCES users,
    -- A personal access token's name, or a connected app's.
    name TEXT,
    consent_id TEXT REFERENCES oauth_consents ON DELETE CASCADE,
    session_id TEXT,
    -- JSON. Null for all projects.
    project_ids TEXT,
    read_only BOOLEAN NOT NULL,
    created_at BIGINT NOT NULL,
    expires_at BIGINT,
    last_used_at BIGINT
) WITHOUT ROWID;
CREATE INDEX credentials_by_user ON credentials (user_id, kind);
CREATE INDEX credentials_by_consent ON credentials (consent_id) WHERE consent_id IS NOT NULL;

-- No foreign keys: a record outlives what it names.
CREATE TABLE audit_events (
    event_id SERIAL_KEY,
    account_id TEXT NOT NULL,
    time BIGINT NOT NULL,
    request_id TEXT NOT NULL,
    actor_id TEXT NOT NULL,
    actor TEXT NOT NULL,
    credential_kind TEXT NOT NULL,
    credential_id TEXT,
    app_name TEXT,
    session_id TEXT,
    mcp_tool TEXT,
    action TEXT NOT NULL,
    project_id TEXT,
    target TEXT,
    outcome TEXT NOT NULL
);
CREATE INDEX audit_events_by_account ON audit_events (account_id, event_id);
CREATE INDEX audit_events_by_action ON audit_events (account_id, action, event_id);
CREATE INDEX audit_events_by_actor ON audit_events (account_id, actor_id, event_id);
CREATE INDEX audit_events_by_project ON audit_events (account_id, project_id, event_id) WHERE project_id IS NOT NULL;
CREATE INDEX audit_events_by_outcome ON audit_events (account_id, outcome, event_id) WHERE outcome <> 'ok';
