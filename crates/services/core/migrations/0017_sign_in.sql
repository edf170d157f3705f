-- An account's OpenID provider.
CREATE TABLE sso_providers (
    account_id TEXT PRIMARY KEY REFERENCES accounts,
    name TEXT NOT NULL UNIQUE,
    -- JSON: what its discovery document said when its issuer was last given.
    discovery TEXT NOT NULL,
    client_id TEXT NOT NULL,
    sealed_secret BLOB,
    -- JSON.
    domains TEXT NOT NULL,
    groups_claim TEXT NOT NULL,
    is_required BOOLEAN NOT NULL,
    is_listed BOOLEAN NOT NULL
) WITHOUT ROWID;

-- Which user a provider's subject is. It outlasts their membership, so that someone who was removed is still known.
CREATE TABLE sso_links (
    account_id TEXT NOT NULL REFERENCES sso_providers ON DELETE CASCADE,
    subject TEXT NOT NULL,
    user_id TEXT NOT NULL REFERENCES users,
    PRIMARY KEY (account_id, subject),
    UNIQUE (account_id, user_id)
) WITHOUT ROWID;

CREATE TABLE sso_group_mappings (
    account_id TEXT NOT NULL REFERENCES sso_providers ON DELETE CASCADE,
    group_id TEXT NOT NULL REFERENCES groups ON DELETE CASCADE,
    provider_group TEXT NOT NULL,
    PRIMARY KEY (account_id, group_id, provider_group)
) WITHOUT ROWID;

-- Made by their first single sign-on, and so not vouched for by a directory.
ALTER TABLE users ADD COLUMN made_at_sign_in BOOLEAN NOT NULL DEFAULT FALSE;

-- The account through whose provider it was got, and the only one that it reaches.
ALTER TABLE credentials ADD COLUMN sso_account_id TEXT;
ALTER TABLE oauth_consents ADD COLUMN sso_account_id TEXT;
ALTER TABLE logins ADD COLUMN sso_account_id TEXT;

CREATE TABLE authenticators (
    user_id TEXT PRIMARY KEY REFERENCES users,
    sealed_secret BLOB NOT NULL,
    -- The time step of the newest code that was taken. Null until a first one has turned it on.
    last_step BIGINT,
    -- Wrong codes in a row.
    failures BIGINT NOT NULL DEFAULT 0,
    paused_until BIGINT
) WITHOUT ROWID;

CREATE TABLE recovery_codes (
    user_id TEXT NOT NULL REFERENCES authenticators ON DELETE CASCADE,
    code_hash BLOB NOT NULL,
    PRIMARY KEY (user_id, code_hash)
) WITHOUT ROWID;
