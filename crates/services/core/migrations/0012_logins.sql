-- Runs of `beeuni login` that have not collected their token.
CREATE TABLE logins (
    login_number SERIAL_KEY,
    user_code TEXT NOT NULL UNIQUE,
    device_code_hash BLOB NOT NULL UNIQUE,
    machine TEXT NOT NULL,
    callback_port BIGINT,
    created_at BIGINT NOT NULL,
    -- Null until a person answers.
    answered_by TEXT REFERENCES users,
    is_approved BOOLEAN,
    callback_code_hash BLOB
);
CREATE INDEX logins_by_age ON logins (created_at);
