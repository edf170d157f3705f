-- A connector call that policy holds for a person. It names no connector's row, so that it outlives one.
CREATE TABLE approvals (
    approval_id TEXT PRIMARY KEY,
    project_id TEXT NOT NULL REFERENCES projects ON DELETE CASCADE,
    -- The person on whose behalf the call was made.
    user_id TEXT NOT NULL REFERENCES users,
    via TEXT,
    session_id TEXT,
    -- Whether that session has yet to learn the answer.
    is_awaited BOOLEAN NOT NULL,
    -- A hash of all that it covers: the caller, the action, the account, the arguments and the request.
    fingerprint BLOB NOT NULL,
    tool TEXT NOT NULL,
    needs_second_person BOOLEAN NOT NULL,
    status TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    -- The end of the wait for an answer, and then of the time in which the answer counts.
    expires_at BIGINT NOT NULL,
    answered_by TEXT REFERENCES users,
    answered_at BIGINT,
    note TEXT,
    outcome TEXT,
    -- The start of its arguments, for lists.
    gist TEXT NOT NULL,
    -- JSON: what the person is shown. The long columns come last, where SQLite need not read through them.
    shown TEXT NOT NULL,
    -- Sealed JSON, kept until `expires_at`: the arguments as they came, and the result of the run.
    args BLOB,
    result BLOB
);
CREATE INDEX approvals_by_fingerprint ON approvals (fingerprint, expires_at);
CREATE INDEX approvals_by_project ON approvals (project_id, status, approval_id);
CREATE INDEX approvals_by_user ON approvals (user_id, expires_at);
CREATE INDEX approvals_awaited ON approvals (session_id) WHERE is_awaited;

CREATE TABLE attachments (
    attachment_id TEXT PRIMARY KEY,
    -- No foreign key: the file is gone within a day, whatever becomes of its connector.
    connector_id TEXT NOT NULL,
    user_id TEXT NOT NULL REFERENCES users,
    filename TEXT NOT NULL,
    content_type TEXT NOT NULL,
    bytes BIGINT NOT NULL,
    sha256 TEXT NOT NULL,
    expires_at BIGINT NOT NULL,
    content BLOB NOT NULL
);
CREATE INDEX attachments_by_user ON attachments (user_id, expires_at);
