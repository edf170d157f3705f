CREATE TABLE groups (
    group_id TEXT PRIMARY KEY,
    account_id TEXT NOT NULL REFERENCES accounts,
    name TEXT NOT NULL,
    -- The name in lower case, which the two engines would not agree on.
    folded_name TEXT NOT NULL,
    -- Its id in the account's directory, if SCIM gave one.
    external_id TEXT,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL,
    UNIQUE (account_id, folded_name)
) WITHOUT ROWID;

CREATE TABLE group_members (
    user_id TEXT NOT NULL REFERENCES users,
    group_id TEXT NOT NULL REFERENCES groups ON DELETE CASCADE,
    PRIMARY KEY (user_id, group_id)
) WITHOUT ROWID;
CREATE INDEX group_members_by_group ON group_members (group_id, user_id);

-- The account whose directory or sign-in provider made this user.
ALTER TABLE users ADD COLUMN provisioned_by TEXT REFERENCES accounts;
