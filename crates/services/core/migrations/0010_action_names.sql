-- The names that a connector's last good sync gave to its actions, as JSON. Later syncs keep them.
CREATE TABLE action_names (
    connector_id TEXT PRIMARY KEY REFERENCES connectors ON DELETE CASCADE,
    names BLOB NOT NULL
);
