-- A personal token that was made through MCP, or with another such token. A model has seen it.
ALTER TABLE credentials ADD COLUMN is_model_made BOOLEAN NOT NULL DEFAULT FALSE;
