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
    project_id TEXT NOT NULL,
    owner_id TEXT NOT NULL REFERENCES users,
    parent_id TEXT,
    agents TEXT NOT NULL,
    deleted_at BIGINT
);
