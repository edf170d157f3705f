-- The meaning of each of a connector's actions. Rows can always be made again, which takes minutes for a large API.
CREATE TABLE connector_embeddings (
    connector_id TEXT NOT NULL REFERENCES connectors ON DELETE CASCADE,
    model TEXT NOT NULL,
    -- A hash of the text that was embedded, so that a sync embeds only what changed.
    digest BLOB NOT NULL,
    vector BLOB NOT NULL,
    PRIMARY KEY (connector_id, model, digest)
);
