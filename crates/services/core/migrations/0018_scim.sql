-- Apart from `credentials`, since it acts for no user: no other route can mistake it for one.
CREATE TABLE scim_tokens (
    token_hash BLOB PRIMARY KEY,
    token_id TEXT NOT NULL UNIQUE,
    account_id TEXT NOT NULL REFERENCES accounts,
    name TEXT NOT NULL,
    -- Stands for it in the audit log. No user has this id.
    actor_id TEXT NOT NULL,
    created_by TEXT NOT NULL REFERENCES users,
    -- Only then can it remove an owner.
    is_from_an_owner BOOLEAN NOT NULL,
    created_at BIGINT NOT NULL,
    expires_at BIGINT,
    last_used_at BIGINT
) WITHOUT ROWID;
CREATE INDEX scim_tokens_by_account ON scim_tokens (account_id);

-- What an account's directory says of a person. They are active if they are in `account_members`.
CREATE TABLE scim_users (
    account_id TEXT NOT NULL REFERENCES accounts,
    user_id TEXT NOT NULL REFERENCES users,
    -- JSON.
    profile TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL,
    PRIMARY KEY (account_id, user_id)
);
CREATE INDEX scim_users_by_user ON scim_users (user_id);

-- What a directory looks a person up by, in lower case: their userName, externalId and addresses.
CREATE TABLE scim_user_keys (
    account_id TEXT NOT NULL,
    folded TEXT NOT NULL,
    user_id TEXT NOT NULL,
    PRIMARY KEY (account_id, folded, user_id),
    FOREIGN KEY (account_id, user_id) REFERENCES scim_users ON DELETE CASCADE
) WITHOUT ROWID;
CREATE INDEX scim_user_keys_by_user ON scim_user_keys (account_id, user_id);

-- The groups of people who are deactivated. They give nothing, and come back with the person.
CREATE TABLE scim_dormant_members (
    account_id TEXT NOT NULL,
    user_id TEXT NOT NULL,
    group_id TEXT NOT NULL REFERENCES groups ON DELETE CASCADE,
    PRIMARY KEY (account_id, user_id, group_id),
    FOREIGN KEY (account_id, user_id) REFERENCES scim_users ON DELETE CASCADE
) WITHOUT ROWID;
CREATE INDEX scim_dormant_members_by_group ON scim_dormant_members (group_id);
