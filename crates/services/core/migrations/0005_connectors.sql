-- A row lives for as long as its slug stays on the default branch, so a connector that is added again starts anew.
CREATE TABLE connectors (
    connector_id TEXT PRIMARY KEY,
    project_id TEXT NOT NULL REFERENCES projects ON DELETE CASCADE,
    slug TEXT NOT NULL,
    -- Whether it was last added or changed by an app or through MCP, and not by a person.
    is_unreviewed BOOLEAN NOT NULL,
    UNIQUE (project_id, slug)
);

-- How a connector's last sync went.
CREATE TABLE connector_syncs (
    connector_id TEXT PRIMARY KEY REFERENCES connectors ON DELETE CASCADE,
    -- A hash of what was declared. A row with another hash than the default branch's says nothing.
    declared BLOB NOT NULL,
    -- A hash of the stored description, if there is one.
    described BLOB,
    -- Whether the service turned away a caller with no credential.
    needs_credential BOOLEAN NOT NULL,
    error TEXT,
    synced_at BIGINT NOT NULL
) WITHOUT ROWID;

-- A description as its service gave it. Actions are worked out from it, and never stored.
CREATE TABLE connector_descriptions (
    connector_id TEXT PRIMARY KEY REFERENCES connectors ON DELETE CASCADE,
    description BLOB NOT NULL
);
