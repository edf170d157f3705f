CREATE TABLE change_requests (
    project_id TEXT NOT NULL REFERENCES projects ON DELETE CASCADE,
    number BIGINT NOT NULL,
    title TEXT NOT NULL,
    status TEXT NOT NULL,
    changes_requested BOOLEAN NOT NULL DEFAULT FALSE,
    branch TEXT NOT NULL,
    -- While it is open, these follow the branch's ref.
    head_commit TEXT NOT NULL,
    base_commit TEXT NOT NULL,
    merge_commit TEXT,
    -- The session whose branch it is, once that session's owner has asked for the review.
    session_id TEXT,
    author_id TEXT NOT NULL REFERENCES users,
    via TEXT,
    settled_by TEXT REFERENCES users,
    settled_at BIGINT,
    last_event_id BIGINT NOT NULL DEFAULT 0,
    comment_count BIGINT NOT NULL DEFAULT 0,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL,
    description TEXT NOT NULL,
    PRIMARY KEY (project_id, number)
);
CREATE UNIQUE INDEX change_requests_open ON change_requests (project_id, branch) WHERE status = 'open';
CREATE INDEX change_requests_by_status ON change_requests (project_id, status, number);

CREATE TABLE change_events (
    project_id TEXT NOT NULL,
    number BIGINT NOT NULL,
    event_id BIGINT NOT NULL,
    kind TEXT NOT NULL,
    author_id TEXT REFERENCES users,
    via TEXT,
    -- A comment that its author's next request for changes takes along.
    is_pending BOOLEAN NOT NULL,
    head_commit TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    -- JSON, for a comment on a line.
    anchor TEXT,
    text TEXT NOT NULL,
    PRIMARY KEY (project_id, number, event_id),
    FOREIGN KEY (project_id, number) REFERENCES change_requests ON DELETE CASCADE
);

-- The commit that each reviewer last saw. What a model saw for a person does not count as the person's.
CREATE TABLE change_views (
    project_id TEXT NOT NULL,
    number BIGINT NOT NULL,
    user_id TEXT NOT NULL REFERENCES users,
    is_by_person BOOLEAN NOT NULL,
    head_commit TEXT NOT NULL,
    PRIMARY KEY (project_id, number, user_id, is_by_person),
    FOREIGN KEY (project_id, number) REFERENCES change_requests ON DELETE CASCADE
) WITHOUT ROWID;

-- Requests for changes, on their way into a session's queue.
CREATE TABLE review_notes (
    position SERIAL_KEY,
    session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    reviewer_id TEXT NOT NULL REFERENCES users,
    text TEXT NOT NULL
);
CREATE INDEX review_notes_by_session ON review_notes (session_id, position);

-- Someone other than its owner has written to its family, which then has none of the owner's connector accounts.
ALTER TABLE sessions ADD COLUMN has_second_writer BOOLEAN NOT NULL DEFAULT FALSE;
CREATE INDEX sessions_asking ON sessions (owner_id) WHERE question IS NOT NULL;
