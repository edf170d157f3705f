CREATE TABLE invitations (
    invitation_id TEXT PRIMARY KEY,
    account_id TEXT NOT NULL REFERENCES accounts,
    email TEXT NOT NULL,
    role TEXT NOT NULL,
    token_hash BLOB NOT NULL UNIQUE,
    -- Otherwise the inviter saw the link, and holding it proves nothing about the address.
    is_mailed BOOLEAN NOT NULL,
    invited_by TEXT NOT NULL REFERENCES users,
    created_at BIGINT NOT NULL,
    expires_at BIGINT NOT NULL,
    UNIQUE (account_id, email)
);

-- A user with rows here was made from a link that an inviter saw. Only these accounts take their address on trust.
CREATE TABLE unproven_addresses (
    user_id TEXT NOT NULL REFERENCES users,
    account_id TEXT NOT NULL REFERENCES accounts,
    PRIMARY KEY (user_id, account_id)
) WITHOUT ROWID;

CREATE TABLE password_resets (
    user_id TEXT PRIMARY KEY REFERENCES users,
    -- Where the link was sent. It works only while that is the user's address.
    email TEXT NOT NULL,
    token_hash BLOB NOT NULL UNIQUE,
    created_at BIGINT NOT NULL
) WITHOUT ROWID;
