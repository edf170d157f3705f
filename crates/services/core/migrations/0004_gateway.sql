CREATE TABLE providers (
    account_id TEXT NOT NULL REFERENCES accounts,
    name TEXT NOT NULL,
    kind TEXT NOT NULL,
    base_url TEXT NOT NULL,
    sealed_key BLOB,
    -- The operator chose base_url, so it may be a private address.
    is_trusted BOOLEAN NOT NULL,
    created_at BIGINT NOT NULL,
    PRIMARY KEY (account_id, name)
);

CREATE TABLE models (
    account_id TEXT NOT NULL,
    provider TEXT NOT NULL,
    name TEXT NOT NULL,
    -- The order of adding. While none is chosen, the account's default is its first.
    position BIGINT NOT NULL,
    is_chosen BOOLEAN NOT NULL,
    -- Null follows the built-in default, which a later release may improve.
    context_window BIGINT,
    max_output_tokens BIGINT,
    PRIMARY KEY (account_id, provider, name),
    FOREIGN KEY (account_id, provider) REFERENCES providers ON DELETE CASCADE
);

CREATE TABLE project_models (
    project_id TEXT PRIMARY KEY REFERENCES projects ON DELETE CASCADE,
    account_id TEXT NOT NULL,
    provider TEXT NOT NULL,
    name TEXT NOT NULL,
    FOREIGN KEY (account_id, provider, name) REFERENCES models ON DELETE CASCADE
);
CREATE INDEX project_models_by_model ON project_models (account_id, provider, name);
