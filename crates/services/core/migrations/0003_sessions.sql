CREATE TABLE jobs (
    kind TEXT NOT NULL,
    key TEXT NOT NULL,
    -- When it was last asked to run. A claim clears it, so a job that ends with it set was asked for again.
    run_at BIGINT,
    -- When a server may next claim it: its time, the end of a backoff, or the end of a lease.
    due_at BIGINT NOT NULL,
    attempt BIGINT NOT NULL,
    holder TEXT,
    lease TEXT,
    PRIMARY KEY (kind, key)
) WITHOUT ROWID;
CREATE INDEX jobs_by_due ON jobs (kind, due_at);

CREATE TABLE sessions (
    session_id TEXT PRIMARY KEY,
    -- No foreign key: a purged project's sessions are purged after it, by a job.
    project_id TEXT NOT NULL,
    owner_id TEXT NOT NULL REFERENCES users,
    parent_id TEXT REFERENCES sessions ON DELETE SET NULL,
    -- The session that a person started, and from which this one descends. Often itself.
    root_id TEXT NOT NULL,
    -- JSON: its agent's name, then those of its ancestors. It gets only what all of them allow.
    agents TEXT NOT NULL,
    model TEXT,
    base_commit TEXT NOT NULL,
    credential_id TEXT NOT NULL,
    sealed_token BLOB NOT NULL,
    title TEXT,
    phase TEXT NOT NULL DEFAULT 'idle',
    -- Set while the running turn has been asked to end.
    halt TEXT,
    -- JSON, while the agent waits for an answer.
    question TEXT,
    last_turn_error TEXT,
    last_seq BIGINT NOT NULL DEFAULT 0,
    message_count BIGINT NOT NULL DEFAULT 0,
    -- The `seq` of the last compaction. The model is sent nothing older.
    history_from BIGINT NOT NULL DEFAULT 0,
    -- On a root: what its whole family has used since a person last wrote to any of them.
    unattended_tokens BIGINT NOT NULL DEFAULT 0,
    unattended_children BIGINT NOT NULL DEFAULT 0,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL,
    deleted_at BIGINT
);
CREATE INDEX sessions_by_owner ON sessions (project_id, owner_id, session_id);
CREATE INDEX sessions_deleted ON sessions (project_id, owner_id, session_id) WHERE deleted_at IS NOT NULL;
CREATE INDEX sessions_by_parent ON sessions (parent_id) WHERE parent_id IS NOT NULL;
CREATE INDEX sessions_by_root ON sessions (root_id);

-- The transcript. `seq` is taken under the session's row lock, so it follows the order of commits.
CREATE TABLE session_entries (
    session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    seq BIGINT NOT NULL,
    -- How many messages came before it. A tool result is not a message.
    messages_before BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    -- JSON, with secrets masked.
    record TEXT NOT NULL,
    PRIMARY KEY (session_id, seq)
);

CREATE TABLE queued_messages (
    position SERIAL_KEY,
    session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    text TEXT NOT NULL,
    created_at BIGINT NOT NULL
);
CREATE INDEX queued_messages_by_session ON queued_messages (session_id, position);

CREATE TABLE idempotency_keys (
    -- Of the key, its sender, and the project or session that it was sent to.
    key_hash BLOB PRIMARY KEY,
    input_hash BLOB NOT NULL,
    session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE
) WITHOUT ROWID;
CREATE INDEX idempotency_keys_by_session ON idempotency_keys (session_id);
