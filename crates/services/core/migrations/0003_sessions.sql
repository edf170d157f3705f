CREATE TABLE sessions (
    session_id TEXT PRIMARY KEY,
    project_id TEXT NOT NULL REFERENCES projects,
    owner_id TEXT NOT NULL REFERENCES users,
    parent_id TEXT,
    deleted_at BIGINT
);
