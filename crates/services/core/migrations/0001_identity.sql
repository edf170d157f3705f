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

-- Every kind of credential, so that one look-up authenticates any request.
CREATE TABLE credentials (
    token_hash BLOB PRIMARY KEY,
    credential_id TEXT NOT NULL UNIQUE,
    kind TEXT NOT NULL,
    user_id TEXT NOT NULL REFERENCES users,
    -- A personal access token's name, or a connected app's.
    name TEXT,
    session_id TEXT,
    -- JSON. Null for all projects.
    project_ids TEXT,
    read_only BOOLEAN NOT NULL,
    created_at BIGINT NOT NULL,
    expires_at BIGINT,
    last_used_at BIGINT
) WITHOUT ROWID;
CREATE INDEX credentials_by_user ON credentials (user_id, kind);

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
